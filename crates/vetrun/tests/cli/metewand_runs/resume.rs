//! Several invocations in one folder.

use super::*;

#[test]
fn a_resume_fills_what_is_untried_and_only_retry_takes_up_a_failure() {
    let solvers =
        [("flaky", "misdeed: crash, once: true"), ("near", "misdeed: wrong_answer"), ("good", "")];
    let project = Project::benchmark("", &solvers);
    let tried = |flags: &str, code| {
        let rows = &run(&project, flags, code)["comparison"];
        ["/implementation", "/retry_index", "/status"].map(|key| column(rows, key)).join("; ")
    };
    assert_eq!(tried("--max-attempts 2", 5), "flaky near; 0 0; failed failed");
    assert_eq!(tried("--resume", 0), "good; 0; accepted");
    assert_eq!(
        column(&run(&project, "--resume", 0)["events"], "/event"),
        "run_started run_finished"
    );
    assert_eq!(tried("--resume --retry", 5), "flaky near; 1 1; accepted failed");
    assert_eq!(tried("--resume --retry", 5), "near; 2; failed");

    let summary = &status(&project)["summary"];
    let counts =
        ["satisfied_slots", "retry_required_slots", "failed_attempts"].map(|key| &summary[key]);
    assert_eq!((counts, executions(&project)), ([2, 1, 4].map(Value::from).each_ref(), 6));
}

#[test]
fn identities_select_slots() {
    let project = Project::benchmark("", &[("a", ""), ("b", "misdeed: crash")]).measuring(2);
    let planned = data(project.vetrun("as metewand status --output json").exits(0));
    let slot = &planned["slots"][0];
    let select = |id: &Value| format!("--select {}", id.as_str().unwrap());
    let first =
        data(project.vetrun(&format!("{RUN} --output json {}", select(&slot["logical_slot_id"]))));
    assert_eq!(column(&first["attempts"], "/logical_slot_id"), slot["logical_slot_id"]);

    let rest = data(project.vetrun(&format!("{RUN} --output json --resume")).exits(5));
    assert_eq!(rest["summary"]["attempt_slots"], 3);
    let failed = list(&rest["attempts"]).iter().find(|it| it["status"] == "failed").unwrap();
    for key in ["attempt_id", "resolved_slot_id"] {
        let again = run(&project, &format!("--resume --retry {}", select(&failed[key])), 5);
        assert_eq!(column(&again["attempts"], "/resolved_slot_id"), failed["resolved_slot_id"]);
    }
    let good = list(&rest["comparison"]).iter().find(|row| row["status"] == "accepted").unwrap();
    run(&project, &format!("--resume {}", select(&good["candidate_id"])), 0);
    project.vetrun("show out/run.sqlite3").exits(0).prints("2 passed, 2 errored");

    let both = list(&rest["comparison"]).iter().map(|row| select(&row["candidate_id"]));
    let again = run(&project, &format!("--resume --retry {}", Vec::from_iter(both).join(" ")), 5);
    assert_eq!(column(&again["comparison"], "/implementation"), "b b");
}

#[test]
fn changed_inputs_add_slots_beside_the_old_ones_which_still_count() {
    let project = Project::benchmark(WARM, &[("a", "")]);
    project.edit("metewand.yaml", "implementation-repetitions: 1", "implementation-repetitions: 2");
    run(&project, "", 0);

    let project = project.measuring(2);
    let more = &run(&project, "--resume", 0)["comparison"];
    assert_eq!(
        ["/implementation_repetition", "/measurement_index"].map(|it| column(more, it)),
        ["0 1", "1 1"]
    );

    project.edit("data.json", "3", "4");
    let changed = run(&project, "--resume --max-attempts 1", 0);
    assert_eq!(column(&changed["attempts"], "/result/answer"), "9");
    project.edit("data.json", "4", "3");
    assert_eq!(run(&project, "--resume --retry", 0)["summary"]["attempt_slots"], 0);

    let summary = &status(&project)["summary"];
    assert_eq!((&summary["satisfied_slots"], executions(&project)), (&5.into(), 5));
    project.vetrun("show out/run.sqlite3").exits(0).prints("4 trials: 4 passed");
}
