//! vetrun's own commands, on a conformance suite.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use super::{PROGRAM, RUN, equals, exit, project};
use crate::support::{Project, Ran, repository, signal, wait_until};

#[test]
fn vetrun_passes_its_own_suite() {
    let project = Project::new();
    let child =
        (project.command("run --format json --timeout 5m").arg(repository().join("conformance")))
            .args(["--program", &shlex::try_quote(env!("CARGO_BIN_EXE_vetrun")).unwrap()])
            .arg("--schemas")
            .arg(repository().join("crates/vetrun-schemas/schemas"))
            .spawn();
    let cases = repository().join("conformance/cases").read_dir().unwrap().count();
    assert_eq!(Ran::of(child.unwrap()).exits(0).json()["trials"]["passed"], cases);
}

#[test]
fn check_and_plan_need_no_program_and_check_points_at_each_flaw() {
    let project = project();
    project.case("a", "", json!([exit(0)]));
    project.vetrun("check suite --trials 2").exits(0).prints("1 case on 1 arm, 2 trials");
    project.vetrun("plan suite").exits(0).tells("no program to test");
    project
        .vetrun("plan suite --program bin/tool --format json")
        .exits(0)
        .prints("\"conformance\"");
    project.vetrun("run suite").exits(2).tells("--program");
    project.case("b", "", json!([equals("$..x", 1)]));
    project.staged_case("c", "", json!([exit(0)]), json!({"fixture": "absent"}));
    project
        .vetrun("check suite")
        .exits(2)
        .tells("b.json:10")
        .tells("unsupported path")
        .tells("`absent`");
    project.vetrun(RUN).exits(1);
    assert_eq!(project.outcomes(), ["a/1 passed", "b/1 failed", "c/1 failed"]);
}

#[test]
fn a_flag_of_another_kind_is_refused_by_name() {
    let project = project();
    project.case("a", "", json!([exit(0)]));
    for flag in
        ["--model m", "--agent claude", "--tag t", "--max-cost 1", "--reuse", "--replay latest"]
    {
        let name = flag.split(' ').next().unwrap();
        project.vetrun(&format!("{RUN} {flag}")).exits(2).tells(&format!("{name} does not apply"));
    }
    project.vetrun("check suite --rehearse").exits(2).tells("--rehearse does not apply");
    project.vetrun("run none --program bin/tool").exits(2).tells("no conformance suite at none");
    project.stand_in_suite("cases: [{id: a, prompt: p, checks: [{answer_contains: a}]}]");
    project.vetrun("run vetrun.yaml --program x").exits(2).tells("--program does not apply");
    assert!(project.run_files().is_empty());
}

#[test]
fn two_programs_are_compared_and_flaky_cases_are_named() {
    let project = project();
    project.write("next.sh", PROGRAM.replace("verb=$1", "version=2 verb=$1"));
    project.case("same", "", json!([exit(0)]));
    project.case("differs", "test -z $version", json!([exit(0)]));
    let flip = format!("mkdir {}/once$version", project.path("../traces").display());
    project.case("flaky", &flip, json!([exit(0)]));
    let mut command = project.command(&format!("{RUN} --trials 3 --sandbox-write ../traces"));
    let ran = Ran::of(command.args(["--program", "bash next.sh"]).spawn().unwrap()).exits(1);
    let words = Vec::from_iter(ran.stdout.split_whitespace()).join(" ");
    for expected in [
        "The programs differ on 1 of 3 cases case tool next.sh differs passed failed",
        "Flaky: 1 case both passed and failed case tool next.sh flaky passed 1 of 3 passed 1 of 3",
    ] {
        assert!(words.contains(expected), "{ran}");
    }
    project.vetrun("export --format junit").exits(0).prints("differs/next.sh/3");
}

#[test]
fn grade_puts_new_assertions_to_stored_evidence() {
    let project = project();
    project.write("suite/fixtures/start/given", "text");
    let staged = |script, assertions| {
        project.staged_case("a", script, assertions, json!({"fixture": "start"}))
    };
    let script = "cp given made; echo 1; echo complaint >&2";
    staged(script, json!([equals("$", 2)]));
    project.vetrun(RUN).exits(1).prints("$ = 1");
    project
        .vetrun("show a")
        .exits(0)
        .prints("exited with code 0")
        .prints("complaint")
        .prints("wrote made");
    assert_eq!(project.vetrun("show a --part stdout").stdout, "1\n");

    std::fs::remove_file(project.path("bin/tool")).unwrap();
    std::fs::rename(
        project.path("suite/fixtures/start/given"),
        project.path("suite/fixtures/text"),
    )
    .unwrap();
    std::fs::remove_dir(project.path("suite/fixtures/start")).unwrap();
    let holds = |path| json!({"type": "file-contains-verbatim", "path": path, "fixture": "text"});
    staged(script, json!([equals("$", 1), holds("given"), holds("made")]));
    let ran = project.vetrun("grade --format json").exits(0);
    assert!(ran.json()["attempts"] == 1 && !ran.stderr.contains("warning"), "{ran}");
    staged("other", json!([exit(1)]));
    project.vetrun("grade").exits(1).tells("has changed in more than its assertions");
}

#[test]
fn an_interrupted_run_is_resumed_unless_its_program_changed() {
    let project = project();
    let traces = project.path("../traces").display().to_string();
    project.case("a", &format!("echo a >>{traces}/starts"), json!([exit(0)]));
    project.case("b", &format!("cd {traces}; if mkdir once; then sleep 600; fi"), json!([exit(0)]));
    let child = project.start(&format!("{} --jobs 1 --sandbox-write ../traces", super::SM));
    wait_until("b runs", Duration::from_secs(60), || project.path("../traces/once").exists());
    signal(child.id(), Signal::INT);
    Ran::of(child).exits(130);
    assert_eq!(project.survivors(), []);

    project.executable("bin/tool", &format!("{PROGRAM}# changed\n"));
    project.vetrun("run suite --resume").exits(2).tells("changed in: program");
    project.executable("bin/tool", PROGRAM);
    project.vetrun("run suite --resume").exits(0);
    assert_eq!(project.starts(), ["a"]);
}
