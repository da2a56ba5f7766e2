//! However an attempt ends, only a clean finish can pass, and an outage is never a fail.

use crate::support::{Project, cases};

/// Runs one prompt under a check that an agent which did nothing would pass.
fn outcome_of(prompt: &str, exit: i32) -> String {
    let project = Project::with_stand_in(&format!(
        "timeout: 2s\n{}",
        cases(&[("a", prompt, "not_called: web")])
    ));
    project.vetrun("run").exits(exit);
    project.outcomes().concat().replace("a/1 ", "")
}

#[test]
fn a_clean_finish_passes() {
    assert_eq!(outcome_of("init; answer hi", 0), "passed");
}

#[test]
fn a_crash_is_errored() {
    assert_eq!(outcome_of("true", 3), "errored start-up error");
    assert_eq!(outcome_of("init; say hi", 3), "errored start-up error");
    assert_eq!(outcome_of("init; answer hi; exit 3", 3), "errored start-up error");
    assert_eq!(outcome_of("init; call Bash; kill -9 $$", 3), "errored crash at work");
    assert_eq!(outcome_of("init; answer hi; call Bash", 3), "errored crash at work");
}

#[test]
fn a_providers_trouble_is_errored_with_its_cause() {
    let causes = [
        (401, "key refused"),
        (402, "quota spent"),
        (404, "model not found"),
        (400, "request refused"),
        (529, "provider error"),
    ];
    for (status, cause) in causes {
        assert_eq!(outcome_of(&format!("init; http {status}"), 3), format!("errored {cause}"));
    }
}

#[test]
fn overrunning_a_limit_is_a_fail() {
    assert_eq!(outcome_of("init; sleep 600", 1), "failed");
    assert_eq!(
        outcome_of(r#"init; echo '{"type":"result","subtype":"error_max_turns"}'; exit 1"#, 1),
        "failed"
    );
}

#[test]
fn a_timeout_during_the_providers_retries_is_errored() {
    assert_eq!(outcome_of("init; retry 529; sleep 600", 3), "errored provider error");
    assert_eq!(outcome_of("init; retry 529; say back; sleep 600", 1), "failed");
}

#[test]
fn nine_crashes_beside_a_pass_are_no_pass() {
    let prompt = "init; first try || exit 1; answer hi";
    let project = Project::with_stand_in(&format!(
        "trials: 10\n{}",
        cases(&[("a", prompt, "not_called: web")])
    ));
    let run = project.vetrun("run --format json").exits(3).json();
    assert_eq!((&run["trials"]["passed"], &run["trials"]["errored"]), (&1.into(), &9.into()));
    assert!(run.get("pass_rate").is_none());
}

#[test]
fn one_pass_and_two_timeouts_are_one_of_three() {
    let prompt = "init; first try || sleep 600; answer hi";
    let project = Project::with_stand_in(&format!(
        "trials: 3\ntimeout: 2s\n{}",
        cases(&[("a", prompt, "not_called: web")])
    ));
    project.vetrun("run").exits(1).prints("1/3").prints("timeout: 2s");
}

#[test]
fn only_provider_and_start_up_errors_are_retried() {
    let project = Project::with_stand_in(&format!(
        "retries: 1\n{}",
        cases(&[
            ("outage", "init; call Bash; first a && http 503; answer hi", "answer_contains: hi"),
            ("start", "first b && exit 1; init; answer hi", "answer_contains: hi"),
            ("lasting", "init; http 503", "answer_contains: hi"),
            ("crash", "init; call Bash; exit 1", "answer_contains: hi"),
            ("wrong", "init; answer no", "answer_contains: hi"),
        ])
    ));
    project.vetrun("run").exits(1).tells("retrying outage/1").prints("1 × crash at work");
    let attempts: Vec<_> =
        project.trials().iter().map(|trial| trial["attempts"].as_u64().unwrap()).collect();
    assert_eq!(attempts, [2, 2, 2, 1, 1]);
}

#[test]
fn a_refused_key_stops_the_run_without_waiting_for_the_agents_retries() {
    let prompt = "init; retry 401; retry 401; sleep 600";
    let project = Project::with_stand_in(&format!(
        "trials: 100\nretries: 2\n{}",
        cases(&[("a", prompt, "not_called: web")])
    ));
    project.vetrun("run --jobs 2").exits(3).prints("98 skipped").prints("ANTHROPIC_API_KEY");
    assert_eq!(project.starts().len(), 2);
}

#[test]
fn a_skill_or_server_that_did_not_load_is_errored() {
    let project = Project::with_stand_in(&format!(
        "skills: [skill]\n{}",
        cases(&[
            ("skill", r#"init ',"skills":[]'; answer hi"#, "not_called: web"),
            (
                "server",
                r#"init ',"mcp_servers":[{"name":"x","status":"failed"}]'; answer hi"#,
                "not_called: web"
            ),
        ])
    ));
    project.skill("skill", "notes");
    project.vetrun("run").exits(3);
    assert_eq!(
        project.outcomes(),
        ["skill/1 errored skill did not load", "server/1 errored server did not load"]
    );
}

#[test]
fn a_huge_line_and_invalid_utf8_cost_nothing() {
    let fifty_megabytes = "head -c 50000000 /dev/zero | tr '\\0' x";
    let in_event = format!(
        r#"init; printf '{{"type":"other","text":"'; {fifty_megabytes}; echo '"}}'; answer hi"#
    );
    let project = Project::with_stand_in(&cases(&[
        (
            "noise",
            &format!("init; {fifty_megabytes}; echo; {fifty_megabytes} >&2; answer hi"),
            "not_called: web",
        ),
        ("event", &in_event, "not_called: web"),
        (
            "bytes",
            r#"init; printf '\377\376\n'; answer "$(printf 'caf\351 hi')""#,
            "answer_contains: hi, not_called: web",
        ),
    ]));
    project.vetrun("run").exits(0);
}

#[test]
fn endless_output_is_cut_off() {
    let project =
        Project::with_stand_in(&cases(&[("a", "init; cat /dev/zero", "not_called: web")]));
    project.vetrun("run").exits(3).prints("printed over 256 MiB");
}
