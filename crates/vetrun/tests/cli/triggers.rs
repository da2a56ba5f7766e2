//! Whether a skill is brought in when it should be.

use serde_json::json;

use crate::support::Project;

#[test]
fn triggers_report_precision_and_recall_and_stop_once_the_skill_is_loaded() {
    // Only a trial that is stopped at its skill ends before the timeout.
    let loads = json!(r#"init; call Skill '{"skill":"notes"}'; sleep 600"#);
    let lists = format!(
        "should: [{loads}, {loads}, {loads}, init; answer no], should_not: [{loads}, {loads}, init; answer no]"
    );
    let arms = "arms: {with: {skills: [skill]}, without: {baseline: true}}";
    let project =
        Project::with_stand_in(&format!("timeout: 1m\n{arms}\ntriggers: {{notes: {{{lists}}}}}"));
    project.skill("skill", "notes");
    project
        .vetrun("run")
        .exits(1)
        .prints("60% (23–88%)")
        .prints("failed notes-should-not-1/with/1");
    let run = project.vetrun("show --format json").json();
    let found = &run["triggers"][0];
    assert_eq!(
        json!([found["precision"]["rate"], found["recall"]["rate"], run["attempts"]]),
        json!([0.6, 0.75, 7])
    );
}

#[test]
fn a_rehearsal_of_triggers_needs_no_script() {
    let project = Project::new();
    project.write("vetrun.yaml", "agent: builtin\nmodel: scripted\nskills: [skill]\ntriggers: {notes: {should: [Take notes.], should_not: [Hi.]}}");
    project.skill("skill", "notes");
    project.vetrun("run").exits(0).prints("2 of 2 passed");
    let request = project.vetrun("show notes-should-1 --part request").stdout;
    assert!(
        request.contains("For tests.") && !request.contains("Say ahoy."),
        "the skill is offered, and not pasted in"
    );
}
