use super::*;

const SCORING: &str = "as spellbench conformance engine --format pauper-bo1 --games 1";

/// The names of the checks with this finding.
fn found<'a>(ran: &'a Ran, finding: &str) -> Vec<&'a str> {
    let lines = ran.stdout.lines().filter_map(|line| line.strip_prefix(finding));
    lines.map(|line| line.trim().split(':').next().unwrap()).collect()
}

#[test]
fn our_engine_passes_every_check() {
    let all = "hello protocol_mismatch malformed_json malformed_request malformed_request_non_object \
        unsupported_rule game_id_reuse never_cached step_check_order step_before_reset unsupported_format \
        unsupported_deck unsupported_request game_already_active game_id_mismatch expected_step_mismatch \
        candidate_id_out_of_range semantic_echo_mismatch retransmission game_already_terminal games";
    for mode in ["--scoring", "--probe"] {
        let ran = project()
            .vetrun(&format!("{SCORING} --deck Burn -- {VETRUN} as spellbench engine {mode}"));
        assert_eq!(found(&ran.exits(0), "PASS").join(" "), all);
    }
}

#[test]
fn a_wrong_code_fails_its_own_checks() {
    let faults = "V5,expected_step_mismatch,request_id_reuse_mismatch,unsupported_deck";
    let engine = format!("python3 -S engine.py {faults} {VETRUN} as spellbench engine");
    let ran = project().vetrun(&format!("{SCORING} --deck V5 -- {engine}")).exits(1);
    let failed = [
        "step_check_order",
        "unsupported_deck",
        "expected_step_mismatch",
        "retransmission",
        "games",
    ];
    assert_eq!(found(&ran, "FAIL"), failed, "{ran}");
    ran.prints("must get unsupported_deck, and got unsupported_request")
        .prints("FAIL games: game 0 ended with host_validator:V5");
}

#[test]
fn an_engine_that_cannot_run_fails_every_check_and_says_why_once() {
    let project = project();
    project.executable("broken", "#!/bin/sh\necho no cards >&2; exit 7");
    let ran = project.vetrun(&format!("{SCORING} --deck Burn -- ./broken")).exits(1);
    assert_eq!(found(&ran, "FAIL").len(), 21);
    assert_eq!(ran.stderr, "  | no cards\n  | [the process exited with code 7]\n");
    project
        .vetrun(&format!("{SCORING} --deck Burn -- ./absent"))
        .exits(2)
        .tells("no program `./absent`");
    project.vetrun(&format!("{SCORING} --deck Burn --timeout-s nan -- ./broken")).exits(2);
}

#[test]
fn our_bot_passes_every_check() {
    let bot = format!("{VETRUN} as spellbench bot heuristic");
    let ran =
        project().vetrun(&format!("as spellbench conformance bot --strict --games 1 -- {bot}"));
    assert_eq!(found(&ran.exits(0), "PASS").len(), 13);
}

#[test]
fn a_bot_may_omit_errors_and_may_not_get_them_wrong() {
    let examine = |flags: &str, misdeed: &str| {
        project().vetrun(&format!(
            "as spellbench conformance bot --games 1 {flags} -- python3 -S bot.py {misdeed}"
        ))
    };
    let ran = examine("", "miscodes").exits(1);
    assert_eq!(found(&ran, "FAIL"), ["protocol_mismatch"], "{ran}");
    assert_eq!(found(&ran, "WARN").len(), 5);

    let ran = examine("--strict", "overshoots").exits(1);
    assert_eq!(found(&ran, "PASS"), ["hello", "closed_stdin"], "{ran}");
    ran.prints("FAIL games: game 0 ended with forfeit:invalid_selection");
}
