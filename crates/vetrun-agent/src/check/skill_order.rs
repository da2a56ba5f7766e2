//! The order in which an agent loaded skills.

use vetrun_input::Located;

use super::finding::{Finding, Truth};
use crate::grader::Scene;
use crate::trajectory::{Call, Status, ToolKind, Trajectory};

pub(super) fn put_to(wanted: &[Located<String>], scene: &Scene<'_>) -> Finding {
    let loaded = skills_loaded(&scene.trajectory);
    let names = Vec::from_iter(wanted.iter().map(|skill| skill.as_str()));
    let expected = format!("the agent loads {}", names.join(", then "));
    let seen = if loaded.is_empty() { "no skill".to_owned() } else { loaded.join(", then ") };
    let mut rest = loaded.iter();
    let holds = names.iter().all(|name| rest.any(|skill| skill == name));
    match scene.trajectory.blind_spots.first().filter(|_| !holds) {
        Some(reason) => Finding::new(Truth::Unknown, expected, format!("{seen}, but {reason}")),
        None => Finding::new(holds, expected, seen),
    }
}

/// One for each use of the skill tool. A skill that was loaded in another way counts once: where
/// its file was read, or at the start if the prompt invoked it.
pub fn skills_loaded(trajectory: &Trajectory) -> Vec<&str> {
    let Trajectory { calls, skills_used, .. } = trajectory;
    let by_tool = calls.iter().enumerate().filter_map(|(at, call)| Some((Some(at), named(call)?)));
    let mut loads = Vec::from_iter(by_tool);
    for skill in skills_used {
        if loads.iter().all(|(_, name)| name != skill) {
            let folder = format!("skills/{skill}");
            loads.push((calls.iter().position(|it| it.args.to_string().contains(&folder)), skill));
        }
    }
    loads.sort_by_key(|(at, _)| *at);
    loads.into_iter().map(|(_, skill)| skill).collect()
}

fn named(call: &Call) -> Option<&str> {
    let is_load = call.kind == Some(ToolKind::Skill) && call.status == Status::Succeeded;
    let name = ["skill", "name"].into_iter().find_map(|key| call.args[key].as_str());
    name.filter(|_| is_load).map(|name| name.trim_start_matches('/'))
}
