//! From outcomes to the exit code.

use crate::support::{Project, cases};

fn half_passing(gate: &str) -> Project {
    let both = cases(&[
        ("good", "init; answer hi", "answer_contains: hi"),
        ("bad", "init; answer no", "answer_contains: hi"),
    ]);
    Project::with_stand_in(&format!("{gate}\n{both}"))
}

#[test]
fn the_gate_decides_the_exit_code() {
    half_passing("").vetrun("run").exits(1).prints("fail: 1 of 2 passed; every trial must pass");
    half_passing("gate: {pass_rate: 50%}").vetrun("run").exits(0);
    half_passing("gate: {pass_rate: 0.51}").vetrun("run").exits(1);
    half_passing("gate: none").vetrun("run").exits(0);
}

#[test]
fn filters_and_flags_shape_the_plan() {
    let project = half_passing("arms: {one: {}, two: {trials: 2}}");
    project.vetrun("run --case g*").exits(0);
    assert_eq!(project.outcomes(), ["good/one/1 passed", "good/two/1 passed", "good/two/2 passed"]);
    project.vetrun("run --case good --arm one --trials 5").exits(0);
    assert_eq!(project.starts().len(), 3 + 5, "every repetition is executed");
}

#[test]
fn a_seed_fixes_the_order() {
    let ids: Vec<String> = (0..8).map(|id| format!("c{id}")).collect();
    let prompts: Vec<String> = ids.iter().map(|id| format!("init; answer {id}")).collect();
    let list: Vec<_> = ids
        .iter()
        .zip(&prompts)
        .map(|(id, prompt)| (&**id, &**prompt, "not_called: web"))
        .collect();
    let project = Project::with_stand_in(&cases(&list));
    for seed in [1, 1, 2] {
        project.vetrun(&format!("run --jobs 1 --seed {seed}")).exits(0);
    }
    let starts = project.starts();
    assert_eq!(starts[..8], starts[8..16]);
    assert_ne!(starts[..8], starts[16..]);
}

#[test]
fn a_baseline_is_not_gated_and_is_spared_checks_on_skills_that_it_lacks() {
    let prompt = r#"init; [ -d ~/.claude/skills/notes ] || { answer no; exit; }; call Skill '{"skill":"notes"}'; answer hi"#;
    let arms = "skills: [skill]\narms: {with: {}, without: {skills: [], baseline: true}}";
    let project = Project::with_stand_in(&format!(
        "{arms}\n{}",
        cases(&[("a", prompt, "skill_used: notes, answer_contains: hi")])
    ));
    project.skill("skill", "notes");
    project.vetrun("run").exits(0).prints("failed a/without/1 (baseline)");
    let checks: Vec<_> =
        project.trials().iter().map(|trial| trial["checks"].as_array().unwrap().len()).collect();
    assert_eq!(checks, [2, 1]);
    project.vetrun("run --arm without").exits(3).prints("only a baseline");
}
