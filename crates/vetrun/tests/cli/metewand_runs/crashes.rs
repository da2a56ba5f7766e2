//! A runner that is killed, interrupted or not alone.

use std::process::Child;
use std::time::Duration;

use rustix::process::Signal;

use super::*;
use crate::support::{signal, wait_until};

const PATIENCE: Duration = Duration::from_secs(60);

/// A run whose one attempt has begun, and hangs.
fn hanging() -> (Project, Child) {
    let project = Project::benchmark("", &[("a", "misdeed: silence, once: true")]);
    let child = project.start(RUN);
    wait_until("the solver hangs", PATIENCE, || project.path("../traces/once").exists());
    (project, child)
}

#[test]
fn a_busy_folder_is_refused_and_a_dead_runners_attempt_is_made_up() {
    let (project, mut child) = hanging();
    assert_eq!(column(&status(&project)["slots"], "/state"), "active");
    assert_eq!(run(&project, "--resume --retry", 74)["code"], "run_store_failed");
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(column(&status(&project)["slots"], "/state"), "recovery_required");

    assert_eq!(column(&run(&project, "--resume", 0)["comparison"], "/retry_index"), "1");
    assert_eq!(column(&status(&project)["attempts"], "/state"), "failed accepted");
}

#[test]
fn an_interrupt_publishes_nothing_of_its_attempt() {
    let (project, child) = hanging();
    signal(child.id(), Signal::INT);
    Ran::of(child).exits(130).tells("--resume");
    assert_eq!((names_in(&project, "out/artifacts").len(), project.survivors()), (0, vec![]));
    assert_eq!(column(&run(&project, "--resume", 0)["attempts"], "/status"), "accepted");
}

#[test]
fn what_was_published_and_never_committed_does_not_count() {
    let project = Project::benchmark("", &[("a", "")]).measuring(2);
    run(&project, "--max-attempts 1", 0);
    let before = fs::read(project.path("out/run.sqlite3")).unwrap();
    let lost = run(&project, "--resume", 0)["attempts"][0].take();
    project.write("out/run.sqlite3", before);
    project.write("out/artifacts/.staging-killed/attempt.json", "{");
    assert_eq!(status(&project)["summary"]["accepted_attempts"], 1);

    let again = run(&project, "--resume", 0)["attempts"][0].take();
    assert_eq!(again["attempt_id"], lost["attempt_id"]);
    assert_eq!(
        (names_in(&project, "out/artifacts").len(), names_in(&project, "out/orphans").len()),
        (4, 2)
    );
}

/// Each runner is killed a seeded moment after it has staged or published something new.
#[test]
fn a_run_that_is_killed_again_and_again_accepts_each_slot_once() {
    const SLOTS: usize = 12;
    let project = Project::benchmark(WARM, &[("a", "")]).measuring(SLOTS as u32);
    let (mut random, mut told) = (fastrand::Rng::with_seed(9), BTreeSet::new());
    for round in 0..8 {
        let before = names_in(&project, "out/artifacts");
        let resume = if project.path("out").exists() { "--resume" } else { "" };
        let mut child = project.start(&format!("{RUN} --output jsonl {resume}"));
        let sign = [".staging-", "observation-"][round % 2];
        wait_until("something is written", PATIENCE, || {
            let now = names_in(&project, "out/artifacts");
            now.difference(&before).any(|it| it.starts_with(sign))
                || child.try_wait().unwrap().is_some()
        });
        std::thread::sleep(Duration::from_micros(random.u64(..10_000)));
        child.kill().unwrap();
        let ran = Ran::of(child);
        let events = ran.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        for id in events
            .filter_map(|it| Some(it["data"]["attempt"]["observation_id"].as_str()?.to_owned()))
        {
            told.insert(id);
        }
        // It verifies every folder that the run file names.
        status(&project);
    }
    run(&project, "--resume", 0);
    let status = status(&project);
    for key in ["satisfied_slots", "accepted_attempts", "selected_observations"] {
        assert_eq!(status["summary"][key], SLOTS, "{key}");
    }
    let kept = column(&status["observations"], "/id");
    assert!(told.iter().all(|id| kept.contains(id)));
    assert_eq!(names_in(&project, "out/artifacts").len(), 2 * SLOTS);
}
