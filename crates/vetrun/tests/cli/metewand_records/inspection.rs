use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use serde_json::{Value, json};
use vetrun_input::Digest;

use super::{ask, assert_fit, data, items, mixed_run, refused, text, with};
use crate::support::{Project, signal, wait_until};

const STATUS: &str = "status --output-dir ../out";

/// The figures of a summary that are not 0.
fn counts(status: &Value) -> Value {
    let mut summary = status["summary"].as_object().unwrap().clone();
    summary.retain(|_, count| *count != 0);
    summary.into()
}

#[test]
fn status_follows_slots_through_a_retry_and_a_changed_plan() {
    let project = mixed_run();
    assert_eq!(counts(&data(&project, "status")), json!({"attempt_slots": 4, "pending_slots": 4}));
    let failed = data(&project, STATUS);
    let flaky = text(&with(&failed["comparison"], "implementation", "flaky")["candidate_id"]);
    assert_eq!(with(&failed["slots"], "candidate_id", flaky)["state"], "retry_required");
    assert_eq!(with(&failed["observations"], "completion", "not_reached")["selected"], false);
    assert_eq!(
        with(&failed["comparison"], "implementation", "wrong")["metrics"]["absolute_error"],
        1
    );
    assert_eq!(
        (&failed["benchmark"], &failed["slots"][0]["in_current_plan"]),
        (&Value::Null, &Value::Null)
    );

    data(&project, &format!("run --output-dir ../out --resume --retry --select {flaky}"));
    project.edit("metewand.yaml", "misdeed: wrong_answer", "mended: true");
    let both = ask(&project, &format!("{STATUS} --manifest metewand.yaml")).exits(0).json();
    assert_fit("inspection-output", [&both]);
    let expected = json!({
        "attempt_slots": 5, "pending_slots": 1, "satisfied_slots": 2, "retry_required_slots": 2,
        "accepted_attempts": 2, "failed_attempts": 3, "selected_observations": 2,
    });
    assert_eq!(counts(&both["data"]), expected);
    let slots = &both["data"]["slots"];
    assert_eq!(items(&with(slots, "candidate_id", flaky)["attempt_ids"]).len(), 2);
    assert_eq!(items(slots).iter().filter(|slot| slot["in_current_plan"] == false).count(), 1);
    assert_eq!(with(slots, "state", "pending")["resolved_slot_id"], Value::Null);
    project
        .vetrun(&format!("as metewand {STATUS} --manifest metewand.yaml"))
        .exits(0)
        .prints("Slots: 5 total, 2 satisfied, 1 pending, 0 active, 2 require retry")
        .prints("retry_required, no longer planned")
        .prints("accepted (retry 1)")
        .prints("[implementation_crash]");
}

#[test]
fn an_unfinished_attempt_is_active_only_while_its_runner_lives() {
    let project = Project::benchmark("", &[("slow", "misdeed: silence")]);
    let mut run = project.start("as metewand run --output-dir ../out");
    let is_active = || ask(&project, STATUS).json()["data"]["slots"][0]["state"] == "active";
    wait_until("the attempt starts", Duration::from_secs(60), is_active);
    signal(run.id(), rustix::process::Signal::KILL);
    run.wait().unwrap();

    let status = data(&project, STATUS);
    assert_eq!(
        counts(&status),
        json!({"attempt_slots": 1, "recovery_required_slots": 1, "active_attempts": 1})
    );
    assert_eq!(status["attempts"][0]["recovery_required"], true);
    let receipt = data(&project, "export --output-dir ../out --destination ../table");
    assert_eq!(receipt["manifest"]["attempt_ids"], json!([status["attempts"][0]["id"]]));
}

/// Explains one ID of each kind that can be reached from `start`, and gives the subjects.
fn walk(project: &Project, start: &Value, sources: &str) -> Value {
    let (mut ahead, mut kinds, mut subjects) = (vec![start.clone()], BTreeSet::new(), Vec::new());
    while let Some(id) = ahead.pop() {
        if kinds.insert(text(&id).rsplit_once('-').unwrap().0.to_owned()) {
            let subject =
                data(project, &format!("explain {} {sources}", text(&id)))["subject"].take();
            ahead.extend(items(&subject["related_ids"]).iter().cloned());
            subjects.push(subject);
        }
    }
    subjects.into()
}

#[test]
fn explain_gives_the_very_body_that_a_planned_id_is_the_hash_of() {
    let project = Project::benchmark("", &[("right", "")]);
    let subjects = walk(&project, &data(&project, "status")["slots"][0]["logical_slot_id"], "");
    assert_eq!(items(&subjects).len(), 16, "{subjects:#}");
    for subject in items(&subjects) {
        let kind = text(&subject["kind"]);
        assert_eq!(
            subject["id"],
            format!("mw1-{kind}-{}", Digest::of_json(kind, &subject["record"]))
        );
    }
    assert_eq!(with(&subjects, "kind", "implementation-definition")["label"], "right");

    refused(&project, "explain", 2, "missing_inspection_id");
    refused(&project, "explain mw1-attempt-1f", 2, "invalid_inspection_id");
    for kind in ["attempt", "novelty"] {
        refused(
            &project,
            &format!("explain mw1-{kind}-{}", "0".repeat(64)),
            4,
            "inspection_id_not_found",
        );
    }
}

#[test]
fn explain_leads_from_a_failure_to_its_files_without_the_benchmark() {
    let project = Project::benchmark("", &[("wrong", "misdeed: wrong_answer")]);
    ask(&project, "run --output-dir ../out").exits(5);
    fs::remove_file(project.path("metewand.yaml")).unwrap();
    let subjects =
        walk(&project, &data(&project, STATUS)["diagnostics"][0]["id"], "--output-dir ../out");
    let record = |kind| &with(&subjects, "kind", kind)["record"];
    assert_eq!(record("diagnostic")["code"], "completion_target_not_reached");
    assert_eq!(record("attempt")["document"]["observations"], json!([record("observation")["id"]]));
    assert_eq!(record("resolved-environment")["fingerprint"]["class"], "development");
    assert_eq!(record("resolved-specification")["definition"]["kind"], "one_shot");
    assert_eq!(record("logical-candidate")["availability"], "reference_only");
    assert_eq!(record("applicability")["applicable"], true);
    let paths =
        Vec::from_iter(items(&subjects).iter().flat_map(|subject| items(&subject["paths"])));
    assert!(paths.len() >= 5, "{paths:?}");
    assert!(paths.iter().all(|path| project.path("../out").join(text(path)).exists()), "{paths:?}");
}

#[test]
fn evidence_that_is_not_as_it_was_published_is_refused() {
    let project = Project::benchmark("", &[("right", "")]);
    let ran = data(&project, "run --output-dir ../out");
    let folder = format!("../out/{}", text(&ran["attempts"][0]["observation_directory"]));
    let (metrics, manifest) = (format!("{folder}/metrics.json"), format!("{folder}/manifest.json"));
    let published = [&metrics, &manifest].map(|path| project.read(path));
    let damaged = |cause| refused(&project, STATUS, 3, "invalid_inspection_evidence").tells(cause);

    let forged = published[0].replace('0', "7");
    project.write(&metrics, &forged);
    damaged("`metrics.json` has changed");
    refused(
        &project,
        "export --output-dir ../out --destination ../table",
        3,
        "invalid_inspection_evidence",
    );
    assert!(!project.path("../table").exists());
    let hash = |text: &str| Digest::of(text.as_bytes()).to_string();
    project.write(&manifest, published[1].replace(&hash(&published[0]), &hash(&forged)));
    damaged("has changed since it was published");

    project.write(&metrics, &published[0]);
    project.write(&manifest, &published[1]);
    project
        .write(&format!("../out/artifacts/attempt-{}/attempt.json", "0".repeat(64)), "an orphan");
    assert_eq!(data(&project, STATUS)["summary"]["accepted_attempts"], 1);

    fs::remove_dir_all(project.path(&folder)).unwrap();
    refused(&project, STATUS, 4, "inspection_input_unavailable").tells("an artifact is missing");
    project.write("../out/run.sqlite3", "not a database");
    damaged("is not a run file");
    refused(&project, "status --output-dir schemas", 4, "inspection_input_unavailable");
}
