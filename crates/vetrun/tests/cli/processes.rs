//! Nothing is left running.

use std::time::Duration;

use rustix::process::Signal;

use crate::support::{Project, Ran, cases, signal, wait_until};

const ESCAPEES: &str = "sleep 600 & setsid sleep 600 & (setsid sh -c 'trap \"\" TERM; while :; do sleep 600 & sleep 0.01; done' &)";

#[test]
fn a_timeout_ends_every_descendant() {
    for sandbox in ["sandbox: false", ""] {
        let prompt = format!("init; trap '' TERM; {ESCAPEES}; sleep 600");
        let project = Project::with_stand_in(&format!(
            "{sandbox}\ntimeout: 1s\n{}",
            cases(&[("a", &prompt, "not_called: web")])
        ));
        project.vetrun("run").exits(1);
        assert_eq!(project.survivors(), []);
    }
}

#[test]
fn an_attempt_ends_with_its_agent_though_a_grandchild_holds_stdout() {
    let project = Project::with_stand_in(&cases(&[(
        "a",
        &format!("init; {ESCAPEES}; answer hi"),
        "not_called: web",
    )]));
    project.vetrun("run").exits(0);
    assert_eq!(project.survivors(), []);
}

#[test]
fn a_killed_keeper_costs_one_attempt_and_leaks_nothing() {
    let prompt = format!(
        "init; first a || {{ answer hi; exit; }}; {ESCAPEES}; echo $PPID >$TRACES/keeper; sleep 600"
    );
    let project = Project::with_stand_in(&format!(
        "trials: 2\n{}",
        cases(&[("a", &prompt, "not_called: web")])
    ));
    let runner = project.start("run --jobs 1");
    wait_until("the agent names its keeper", Duration::from_secs(60), || {
        project.read("../traces/keeper").ends_with('\n')
    });
    signal(project.read("../traces/keeper").trim().parse::<i32>().unwrap(), Signal::KILL);
    Ran::of(runner).exits(3).prints("lost its keeper").prints("1 passed, 1 errored");
    assert_eq!(project.survivors(), []);
}

#[test]
fn an_agent_that_never_reads_a_long_prompt_blocks_nothing() {
    let project =
        Project::with_stand_in(&cases(&[("a", &"word ".repeat(100_000), "not_called: web")]));
    project.executable(
        "bin/claude",
        "#!/bin/sh\necho '{\"type\":\"result\",\"subtype\":\"success\"}'\n",
    );
    project.vetrun("run").exits(0);
}
