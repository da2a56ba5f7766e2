//! Any program as an agent: prompt in, answer out.

use crate::support::{Project, cases};

fn shell(prompt: &str, checks: &str) -> Project {
    let project = Project::new();
    let agent = "agent: {name: command, binary: sh}\nargs: [-s, an argument]\nmodel: small";
    project.write("vetrun.yaml", format!("{agent}\n{}", cases(&[("a", prompt, checks)])));
    project
}

#[test]
fn its_stdout_is_the_answer() {
    shell(
        "touch made; echo $1 $VETRUN_MODEL >/dev/stdout",
        "answer_matches: ^an argument small$, file_exists: made",
    )
    .vetrun("run")
    .exits(0);
}

#[test]
fn what_it_does_not_show_is_unknown() {
    shell("echo hi", "not_called: shell").vetrun("run").exits(3).prints("does not show its calls");
}

#[test]
fn its_failure_is_an_error_and_is_not_retried() {
    shell("echo hi; exit 3", "answer_contains: hi")
        .vetrun("run")
        .exits(3)
        .prints("1 attempt (1 × crash at work)");
}
