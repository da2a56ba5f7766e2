//! The shipped examples on real agents.

use crate::given;
use crate::support::Project;

fn pass_on(agent: &str) {
    for name in ["spreadsheet", "tracker", "hidden-tests"] {
        // Of the system's programs only Python joins the PATH, so that no other agent can be found.
        let project = Project::example(name);
        let mut path = given("INTEROP_PATH").into_os_string();
        path.push(format!(":{}", project.path("bin").display()));
        std::fs::remove_file(project.path("bin/claude")).unwrap();
        std::os::unix::fs::symlink("/usr/bin/python3", project.path("bin/python3")).unwrap();
        project.env("PATH", path).vetrun(&format!("run --agent {agent}")).exits(0);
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
