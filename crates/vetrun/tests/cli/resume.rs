//! Paid work is done once: `--resume` and `grade`.

use crate::support::{Project, cases};

#[test]
fn a_spent_quota_stops_the_run_and_a_resume_fills_the_gaps() {
    let prompt =
        "init; call Read; call Bash; first a || [ -e $TRACES/paid ] || http 402; answer hi";
    let project = Project::with_stand_in(&cases(&[("a", prompt, "answer_contains: hi")]));
    let stopped = project.vetrun("run --trials 4 --jobs 1 --format json").exits(3).json();
    assert_eq!(
        project.outcomes(),
        ["a/1 passed", "a/2 errored quota spent", "a/3 skipped", "a/4 skipped"]
    );

    project.write("../traces/paid", "");
    let resumed = project.vetrun("run --resume --format json").exits(0).json();
    assert_eq!((&resumed["run"], &resumed["attempts"]), (&stopped["run"], &5.into()));
    assert!(resumed.get("stopped_by").is_none());
}

#[test]
fn a_run_can_wait_for_its_quota() {
    let prompt = "init; first a && http 402; first b && http 402; answer hi";
    let project = Project::with_stand_in(&cases(&[("a", prompt, "answer_contains: hi")]));
    project.vetrun("run --trials 3 --jobs 1 --wait-for-quota").exits(0).tells("quota spent");
    assert_eq!(project.starts().len(), 5);
}

#[test]
fn one_outage_among_many_trials_costs_one_more_attempt() {
    let project = Project::with_stand_in(&cases(&[(
        "a",
        "init; first a && http 504; answer hi",
        "answer_contains: hi",
    )]));
    project.vetrun("run --trials 300").exits(3).prints("--resume");
    let resumed = project.vetrun("run --resume --format json").exits(0).json();
    assert_eq!((project.starts().len(), &resumed["cost_usd"]), (301, &(301.0 * 0.25).into()));
    project.vetrun("run --resume").exits(0);
    assert_eq!(project.starts().len(), 301);
}

#[test]
fn a_resume_refuses_changed_trials_and_says_what_changed() {
    let suite = "skills: [skill]\ntimeout: 1m\ncases: [{id: a, prompt: init; answer hi, files: files, checks: [not_called: web]}]";
    let changes = [
        ("vetrun.yaml", "answer hi", "answer ho", "case `a` changed in: prompt"),
        ("vetrun.yaml", "1m", "2m", "arm `default` changed in: timeout"),
        ("files/a", "one", "two", "changed in: files"),
        ("skill/SKILL.md", "ahoy", "hello", "changed in: skills"),
        ("bin/claude", "1.0.0", "1.0.1", "changed in: agent"),
    ];
    let project = Project::with_stand_in(suite);
    project.skill("skill", "notes");
    project.write("files/a", "one");
    project.vetrun("run --resume").exits(2).tells("no run of vetrun.yaml");
    project.vetrun("run").exits(0);
    for (file, old, new, complaint) in changes {
        project.edit(file, old, new);
        project.vetrun("run --resume").exits(2).tells(complaint);
        project.edit(file, new, old);
    }
    project.vetrun("run --resume --trials 2").exits(2).tells("the number of trials changed");
    project.write("skill/evals/evals.json", "{}");
    project.vetrun("run --resume").exits(0);
    assert_eq!(project.starts().len(), 1);
}

#[test]
fn a_resume_finds_its_own_suites_run() {
    let project = Project::with_stand_in(&cases(&[(
        "a",
        "init; first a && exit 1; answer hi",
        "not_called: web",
    )]));
    project.write("other.yaml", project.read("vetrun.yaml"));
    let first = project.vetrun("run --format json").exits(3).json();
    project.vetrun("run other.yaml").exits(0);
    assert_eq!(project.vetrun("run . --resume --format json").exits(0).json()["run"], first["run"]);
}

#[test]
fn edited_checks_and_gates_are_put_to_the_stored_evidence() {
    let suite = "cases: [{id: a, prompt: init; echo new >b; answer hi, files: files, checks: [run: grep -q wrong a]}]";
    let project = Project::with_stand_in(suite);
    project.write("files/a", "old");
    project.vetrun("run").exits(1);

    project.edit("vetrun.yaml", "wrong a", "old a && grep -q new b");
    project.vetrun("run --resume").exits(0);
    // Neither the agent nor the fixture is needed any more.
    std::fs::remove_dir_all(project.path("files")).unwrap();
    std::fs::remove_file(project.path("bin/claude")).unwrap();
    project.vetrun("grade").exits(0);
    project.edit("vetrun.yaml", "new b", "wrong b");
    project.vetrun("grade").exits(1);
    project.vetrun("show").exits(0).prints("fail: 0 of 1 passed");
    project.edit("vetrun.yaml", "retries", "gate: none\nretries");
    project.vetrun("grade").exits(0);
    assert_eq!(project.starts().len(), 1);
}

#[test]
fn grading_minds_a_suite_that_no_longer_fits_its_run() {
    let project = Project::with_stand_in(&cases(&[("a", "init; answer hi", "not_called: web")]));
    project.vetrun("run").exits(0);
    project.edit("vetrun.yaml", "answer hi", "answer ho");
    project.vetrun("grade").exits(0).tells("`a` has changed in its prompt");
    project.edit(
        "vetrun.yaml",
        "cases:\n",
        "cases:\n- {id: new, prompt: x, checks: [not_called: web]}\n",
    );
    project.vetrun("grade").exits(0).tells("`new` is not in this run");
    project.edit("vetrun.yaml", "id: a", "id: b");
    project.vetrun("grade").exits(2).tells("the run has the case `a`");
}
