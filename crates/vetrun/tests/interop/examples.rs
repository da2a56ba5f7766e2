//! The shipped examples on real agents.

use crate::support::Project;
use crate::with_pinned_agents;

fn pass_on(agent: &str) {
    for name in ["spreadsheet", "tracker", "hidden-tests"] {
        with_pinned_agents(Project::example(name)).vetrun(&format!("run --agent {agent}")).exits(0);
    }
}

#[test]
fn pass_on_claude() {
    pass_on("claude");
}

#[test]
fn pass_on_codex() {
    pass_on("codex");
}
