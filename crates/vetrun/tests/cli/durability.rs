//! The run file outlives whatever happens to the runner.

use std::collections::HashMap;
use std::fs;
use std::time::Duration;

use rustix::process::Signal;

use crate::support::{Project, Ran, cases, signal, wait_until};

const PATIENCE: Duration = Duration::from_secs(60);

#[test]
fn kill_9_at_any_moment_loses_nothing_and_leaves_nothing() {
    let ids: Vec<String> = (0..1500).map(|id| format!("c{id}")).collect();
    let prompt =
        |id| format!("init; setsid sleep 600 & (setsid sleep 600 &); sleep 0.02; answer {id}");
    let prompts: Vec<String> = ids.iter().map(prompt).collect();
    let list: Vec<_> = ids
        .iter()
        .zip(&prompts)
        .map(|(id, prompt)| (&**id, &**prompt, "answer_contains: c"))
        .collect();
    let project = Project::with_stand_in(&cases(&list));
    let starts_of = |starts: &[String], id: &str| {
        starts.iter().filter(|start| start.ends_with(&format!(" {id}"))).count()
    };

    let mut random = fastrand::Rng::with_seed(9);
    // Each trial that was reported, and how often it had been started by then.
    let mut reported = HashMap::new();
    for round in 0..50 {
        let starts_before = project.starts().len();
        let runner = project.start(if project.run_files().is_empty() {
            "run -j 2"
        } else {
            "run -j 2 --resume"
        });
        // Most kills are aimed at a run in full swing, however slow this machine is.
        if round % 5 != 0 {
            wait_until("an attempt starts", PATIENCE, || project.starts().len() > starts_before);
        }
        std::thread::sleep(Duration::from_millis(random.u64(..250)));
        signal(runner.id(), Signal::KILL);
        let ran = Ran::of(runner);
        assert_eq!(ran.code, None, "{ran}");
        wait_until("no descendant lives", Duration::from_secs(2), || {
            project.survivors().is_empty()
        });

        let starts = project.starts();
        for trial in
            ran.stderr.lines().filter_map(|line| line.split_once("] passed  ")?.1.split_once("/1"))
        {
            assert_eq!(reported.insert(trial.0.to_owned(), starts_of(&starts, trial.0)), None);
        }
        let Some(file) = project.run_files().pop() else { continue };
        project.vetrun("runs verify").exits(0);
        assert!(!file.with_extension("sqlite-journal").exists());
        fs::copy(file, project.path("alone.sqlite")).unwrap();
        let run = project.vetrun("show alone.sqlite --format json").exits(0).json();
        let cells = run["cells"].as_array().unwrap();
        assert!(
            reported
                .keys()
                .all(|id| cells[id[1..].parse::<usize>().unwrap()]["trials"]["passed"] == 1)
        );
    }
    let starts = project.starts();
    assert!(reported.len() > 20, "too few trials finished to show anything");
    assert!(
        reported.iter().all(|(id, count)| starts_of(&starts, id) == *count),
        "a reported trial ran again"
    );
}

fn waiting_for_go() -> Project {
    let prompt = "init; first a || [ -e $TRACES/go ] || { touch $TRACES/waiting; setsid sleep 600 & sleep 600; }; answer hi";
    Project::with_stand_in(&format!(
        "trials: 3\n{}",
        cases(&[("a", prompt, "answer_contains: hi")])
    ))
}

#[test]
fn an_interrupt_exits_130_and_says_how_to_resume() {
    for interrupt in [Signal::INT, Signal::TERM] {
        let project = waiting_for_go();
        let runner = project.start("run . --jobs 1 --store runs");
        wait_until("the second trial waits", PATIENCE, || {
            project.path("../traces/waiting").exists()
        });
        signal(runner.id(), interrupt);
        Ran::of(runner)
            .exits(130)
            .tells("vetrun run . --store runs --resume")
            .prints("1 passed, 2 skipped");
        assert_eq!(project.survivors(), []);
        assert_eq!(fs::read_dir(project.path("../tmp")).unwrap().count(), 0);

        project.write("../traces/go", "");
        assert_eq!(
            project.vetrun("run . --store runs --resume --format json").exits(0).json()["attempts"],
            4
        );
    }
}

#[test]
fn evidence_is_safe_while_its_checks_run() {
    let check = "run: 'touch $TRACES/grading; [ -e $TRACES/go ] || sleep 600'";
    let project = Project::with_stand_in(&cases(&[("a", "init; answer hi", check)]));
    let runner = project.start("run");
    wait_until("the check runs", PATIENCE, || project.path("../traces/grading").exists());
    wait_until("the evidence is stored", PATIENCE, || project.outcomes() == ["a/1 unknown"]);
    signal(runner.id(), Signal::KILL);
    Ran::of(runner);
    wait_until("its folders are gone", PATIENCE, || {
        fs::read_dir(project.path("../tmp")).unwrap().count() == 0
    });

    project.write("../traces/go", "");
    project.vetrun("run --resume").exits(0);
    assert_eq!(project.starts().len(), 1);
}

#[test]
fn a_live_run_has_one_writer_and_any_number_of_readers() {
    let project = waiting_for_go();
    let runner = project.start("run --jobs 1");
    wait_until("the second trial waits", PATIENCE, || project.path("../traces/waiting").exists());
    for writer in ["run --resume", "grade", "runs prune --keep 0"] {
        project.vetrun(writer).exits(2).tells("another vetrun is writing");
    }
    project.vetrun("show").exits(0).prints("still running");
    signal(runner.id(), Signal::INT);
    Ran::of(runner).exits(130);
}

#[test]
fn readers_change_nothing() {
    let project = Project::example("quickstart");
    project.vetrun("run").exits(0);
    let stored = || fs::read(&project.run_files()[0]).unwrap();
    let before = stored();
    for reader in ["show", "show drafts-notes", "runs", "runs verify", "export --format junit"] {
        project.vetrun(reader).exits(0);
    }
    assert!(stored() == before);
}

#[test]
fn a_damaged_or_newer_file_is_refused_by_name() {
    let project = Project::example("quickstart");
    project.vetrun("run").exits(0);
    let tampered = |name: &str, statement: &str| {
        fs::copy(&project.run_files()[0], project.path(name)).unwrap();
        rusqlite::Connection::open(project.path(name)).unwrap().execute_batch(statement).unwrap();
    };
    tampered("newer", "PRAGMA user_version = 999");
    project.vetrun("show newer").exits(2).tells("in format 999").tells("upgrade");
    tampered("swapped", "UPDATE blobs SET zstd = (SELECT zstd FROM blobs WHERE id = 1)");
    project.vetrun("runs verify swapped").exits(2).tells("does not match its digest");
    tampered("stray", "UPDATE attempts SET cell = 99");
    project.vetrun("show stray").exits(2).tells("not in its plan");
    project.write(".vetrun/runs/0.sqlite", "not a database");
    project.vetrun("runs").exits(0).prints("pass").tells("0.sqlite is damaged");
}
