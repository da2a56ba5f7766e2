//! What this machine is ready for. No model is called, so a key is found and not tried.

use std::io;
use std::time::Duration;

use serde::Serialize;
use vetrun_process::{Enforced, Environment, Supervisor};

use crate::AgentName;
use crate::confine::Confinement;
use crate::installed::Installed;
use crate::suite::Hidden;

#[derive(Serialize)]
pub struct Checkup {
    schema_version: u32,
    pub agents: Vec<AgentHealth>,
    /// What held for a child that was started to find out.
    pub enforced: Enforced,
}

#[derive(Serialize)]
pub struct AgentHealth {
    pub agent: AgentName,
    /// Absent if it is not on the PATH, or does not start in the sandbox.
    pub version: Option<String>,
    /// The version that vetrun's tests run.
    pub tested_version: Option<&'static str>,
    /// The names of its credentials that are set.
    pub signed_in_by: Vec<&'static str>,
    pub has_subagents: bool,
    pub reports_cost: bool,
    /// What stands between it and a run.
    pub next_step: Option<String>,
}

impl Checkup {
    pub fn make(supervisor: &Supervisor) -> io::Result<Self> {
        let confinement = Confinement::plain(&Hidden::default(), &[], supervisor);
        let trivial = confinement.run_script(
            "true",
            &Environment::new(),
            &supervisor.folders()?,
            Duration::from_secs(60),
            supervisor,
        )?;
        let agents = AgentName::ALL.into_iter().filter(|agent| *agent != AgentName::Command);
        let agents = agents.map(|agent| AgentHealth::of(agent, supervisor)).collect();
        Ok(Self { schema_version: 1, agents, enforced: trivial.enforced.unwrap_or_default() })
    }
}

impl AgentHealth {
    fn of(agent: AgentName, supervisor: &Supervisor) -> Self {
        let profile = agent.profile();
        let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let signed_in_by: Vec<_> = profile.credentials.iter().copied().filter(is_set).collect();
        let installed = agent.find().map(|program| {
            let confinement = Confinement::plain(&Hidden::default(), &[&program], supervisor);
            Installed::probe(agent, &program, &confinement, supervisor)
        });
        let next_step = match &installed {
            None => profile.package.map(|(package, _)| format!("npm install -g {package}")),
            Some(Err(unready)) => Some(unready.cause.clone()),
            Some(Ok(_)) if signed_in_by.is_empty() => {
                profile.credentials.first().map(|name| format!("set {name}, or see docs/agents.md"))
            }
            Some(Ok(_)) => None,
        };
        let version = installed.and_then(Result::ok).map(|installed| installed.version);
        Self {
            agent,
            version,
            tested_version: profile.package.map(|(_, version)| version),
            signed_in_by,
            has_subagents: profile.abilities.subagents,
            reports_cost: profile.abilities.reports_cost,
            next_step,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trajectory::ToolKind;

    /// The interop tier holds the real agents to the same table.
    #[test]
    fn the_manuals_table_is_what_the_adapters_declare() {
        let manual =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/agents.md"))
                .unwrap();
        for agent in AgentName::ALL {
            let (profile, can) = (agent.profile(), agent.profile().abilities);
            let answers = [can.tools, can.subagents, can.plugins, can.reports_cost]
                .map(|can| if can { "yes" } else { "no" });
            let deniable = match can.deniable.len() {
                0 => "none".to_owned(),
                count if count == ToolKind::ALL.len() => "all".to_owned(),
                _ => Vec::from_iter(can.deniable.iter().map(|kind| kind.name())).join(", "),
            };
            let version = profile.package.map_or("–", |(_, version)| version);
            let row = format!("| `{agent}` | {version} | {} | {deniable} |", answers.join(" | "));
            assert!(manual.contains(&row), "docs/agents.md lacks: {row}");
        }
    }
}
