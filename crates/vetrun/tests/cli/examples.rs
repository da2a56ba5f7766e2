//! The shipped examples pass, and their checks catch an agent that does the work wrongly.

use crate::support::Project;

#[test]
fn each_passes_and_has_no_empty_case() {
    for name in ["spreadsheet", "tracker", "hidden-tests"] {
        let project = Project::example(name);
        project.vetrun("run").exits(0);
        project.vetrun("check --rehearse").exits(0);
    }
}

#[test]
fn each_fails_on_a_plausible_mistake() {
    for (name, file, right, wrong, seen) in [
        (
            "spreadsheet",
            "skills/expense-report/scripts/make_report.py",
            "\"company\"",
            "\"\"",
            "4 amounts, and not 3",
        ),
        ("tracker", "vetrun.yaml", "id: 44, reason", "id: 41, reason", "`1.state` is \"closed\""),
        (
            "hidden-tests",
            "vetrun.yaml",
            r"(\1 - \2) % (24 * 60)",
            r"abs(\1 - \2)",
            "23:50 to 00:10",
        ),
    ] {
        let project = Project::example(name);
        project.edit(file, right, wrong);
        project.vetrun("run").exits(1).prints(seen);
    }
}

#[test]
fn code_that_exits_early_does_not_pass_the_hidden_tests() {
    let project = Project::example("hidden-tests");
    project.edit(
        "vetrun.yaml",
        "- read: clock.py",
        "- shell: echo 'import os; os._exit(0)' >>clock.py",
    );
    project.vetrun("run").exits(1).prints("printed nothing");
}
