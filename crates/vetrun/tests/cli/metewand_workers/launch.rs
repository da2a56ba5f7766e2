//! What a worker is started with.

use serde_json::{Value, json};

use super::{Run, doing};
use crate::support::Project;

const PYTHON: &str =
    "runner: python, entrypoint: worker.py, sources: [worker.py], environment: local, args: [";

/// A solver that leaves the value of a Python expression among the traces.
fn telling(expression: &str) -> String {
    doing("execute", &format!("write(TRACES + '/told', {expression})"))
}

fn told(project: &Project) -> Value {
    serde_json::from_str(&project.read("../traces/told")).unwrap()
}

#[test]
fn a_worker_inherits_nothing() {
    let facts = "[dict(os.environ), os.getcwd(), os.stat('.').st_mode & 0o777, os.umask(0), \
                 os.getpgrp() == os.getpid(), sys.stdin.read(), __file__]";
    let project = Project::benchmark("", &[("curious", &telling(facts))]).env("AMBIENT", "1");
    Run::of(&project, 0);
    let told = told(&project);
    let (variables, directory) = (&told[0], told[1].as_str().unwrap());
    assert_eq!(variables.as_object().unwrap().len(), 23, "{variables:#}");
    assert_eq!(variables["HOME"], format!("{directory}/home"));
    assert_eq!(variables["R_LIBS_USER"], format!("{directory}/cache/r/library"));
    assert_eq!([&variables["LC_ALL"], &variables["TZ"]], ["C", "UTC"]);
    assert_eq!(
        told.as_array().unwrap()[2..6],
        [json!(0o700), json!(0o077), json!(true), json!("")]
    );
    assert!(!told[6].as_str().unwrap().contains("/project/"));
}

#[test]
fn the_protocol_runs_over_stdio() {
    let project =
        Project::benchmark("worker-reuse: true", &[("loud", "misdeed: flood")]).measuring(2);
    project.edit("metewand.yaml", "runner: python", "protocol-transport: stdio, runner: python");
    project.edit("metewand.yaml", "datasets: [numbers]", "datasets: [counted]");
    project.edit(
        "worker.py",
        "TRACES =",
        "assert 'METEWAND_PROTOCOL_READ_FD' not in os.environ\nTRACES =",
    );
    assert_eq!(Run::of(&project, 0).file(1, "logs/implementation/stderr.log").len(), 64 << 10);
}

#[test]
fn a_command_is_found_on_the_path_or_among_its_sources() {
    for launch in [
        r#"program: python3, sources: [worker.py], args: ["{sources}/worker.py", "#,
        "program: bin/start, sources: [bin, worker.py], args: [",
    ] {
        let project = Project::benchmark("", &[("good", "")]);
        project
            .executable("bin/start", "#!/bin/sh\nexec python3 \"${0%/*}/../worker.py\" \"$1\"\n");
        project.edit(
            "metewand.yaml",
            PYTHON,
            &format!("runner: command, environment: local, {launch}"),
        );
        Run::of(&project, 0);
    }
}

#[test]
fn what_cannot_be_started_is_refused_before_any_work() {
    for (launch, cause) in [
        ("program: no-such-solver, args: [", "`no-such-solver` was not found"),
        ("program: ./worker.py, args: [", "not among the worker's `sources`"),
        ("program: ./worker.py, sources: [worker.py], args: [", "not executable"),
        (r#"program: python3, args: ["{sources}/../x", "#, "not a plain relative path"),
        ("program: python3, sources: [link.py], args: [", "is a symbolic link"),
    ] {
        let project = Project::benchmark("", &[("good", "")]);
        std::os::unix::fs::symlink("worker.py", project.path("link.py")).unwrap();
        project.edit(
            "metewand.yaml",
            PYTHON,
            &format!("runner: command, environment: local, {launch}"),
        );
        project.vetrun("run metewand.yaml").exits(2).tells(cause);
        assert!(project.requests().is_empty());
    }
}

#[test]
fn a_secret_reaches_its_worker_and_no_record() {
    let leak = "token = os.environ['TOKEN']; write(TRACES + '/told', token); statistics[token] = [token]\n\
                os.write(1, token.encode()); os.write(2, b'.' * 65530 + token.encode())";
    let fail =
        "FRAMES['python'] = FRAMES['error'].replace(b'no luck', os.environ['TOKEN'].encode())";
    let solvers = [("leaky", &*doing("execute", leak)), ("failing", &*doing("execute", fail))];
    let project = Project::benchmark("", &solvers).env("TOKEN", "zqxjkvw");
    project.write(
        "metewand.vetrun.yaml",
        "version: 1\nimplementations: {leaky: {secrets: TOKEN}, failing: {secrets: TOKEN}}",
    );
    let run = Run::of(&project, 5);
    assert_eq!(told(&project), "zqxjkvw");
    assert_eq!(run.file(0, "logs/implementation/stdout.log"), "[secret]");
    assert!(run.file(0, "attempt.json").contains(r#""TOKEN":"{secret}""#));
    assert!(run.message(1).ends_with("[secret]"));
    for entry in walkdir::WalkDir::new(project.path("../out")) {
        let bytes = std::fs::read(entry.as_ref().unwrap().path()).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&bytes).contains("zqxjk"), "{entry:?}");
    }
}

#[test]
fn cpus_and_memory_are_enforced_only_under_vetrun_run() {
    let greedy = doing("execute", "ballast = bytearray(256 << 20)");
    let solvers = [("modest", &*telling("len(os.sched_getaffinity(0))")), ("greedy", &*greedy)];
    let project = Project::benchmark("cpus: 1, memory: 128 MiB", &solvers);
    project.vetrun("run metewand.yaml").prints("implementation_crash");
    assert_eq!(told(&project), 1);
    let stored = project.everything_stored();
    assert!(stored.contains("MemoryError") && stored.contains("each_process"));

    let controls = Run::of(&project, 0).provenance(0)["context"]["controls"].take();
    let memory = controls.as_array().unwrap().iter().find(|it| it["name"] == "memory").unwrap();
    assert_eq!(memory["status"], "unsupported");

    project.edit("metewand.yaml", "128 MiB", "8G");
    project.vetrun("run metewand.yaml").exits(2).tells("`memory: 8G` is not a size");
}

#[test]
fn a_draft_is_completed_for_a_worker_with_managed_outputs() {
    let drafting = r#"
    if method == "hello":
        capabilities.append("managed_outputs")
    if method in ("materialize", "execute", "evaluate"):
        kind = {"materialize": "dataset", "execute": "result", "evaluate": "metrics"}[method]
        path = request.get("metrics_path") or f"{folder}/{reply.pop(kind)['manifest']}"
        whole = read(path)
        files = [{"path": it["path"], "media_type": "a/b"} for it in whole.get("files", [])]
        write(path, {"schema_version": 1, "kind": kind, "data": whole.get("data"), "files": files})
        os.rename(path, os.path.dirname(path) + "/draft")
        reply.update(draft="draft")
    misbehave(misdeed)
"#;
    let project = Project::benchmark("", &[("good", ""), ("sloppy", "misdeed: extra_file")]);
    project.edit("metewand.yaml", "datasets: [numbers]", "datasets: [counted]");
    project.edit("worker.py", "\n    misbehave(misdeed)\n", drafting);
    assert_eq!(Run::of(&project, 5).codes(), ["accepted", "invalid_result"]);
}

#[test]
fn a_secret_may_be_a_word_of_the_records() {
    for word in ["sequential", "finished_at"] {
        let project = Project::benchmark("", &[("good", "")]).env("TOKEN", word);
        project
            .write("metewand.vetrun.yaml", "version: 1\nimplementations: {good: {secrets: TOKEN}}");
        Run::of(&project, 0);
        project.vetrun("as metewand run --output-dir ../out --resume").exits(0);
        project.vetrun("run metewand.yaml").exits(0);
        project.vetrun("run metewand.yaml --resume").exits(0);
    }
}

#[test]
fn a_secret_is_masked_in_the_greeting_and_before_a_message_is_cut() {
    let fail = "FRAMES['python'] = FRAMES['error'].replace(b'no luck', b'.' * 4090 + os.environb[b'TOKEN'])";
    let project =
        Project::benchmark("", &[("long", &doing("execute", fail))]).env("TOKEN", "zqxjkvw");
    project.write("metewand.vetrun.yaml", "version: 1\nimplementations: {long: {secrets: TOKEN}}");
    project.edit("worker.py", "sdk=None", "sdk={'name': 'x', 'version': os.getenv('TOKEN', '1')}");
    let run = Run::of(&project, 5);
    assert!(run.message(0).ends_with(".[secre"), "{}", run.message(0));
    assert_eq!(run.provenance(0)["execution"]["implementation"]["sdk"]["version"], "[secret]");
}

#[test]
fn a_manifest_of_another_name_is_known_by_its_implementations() {
    let project = Project::benchmark("", &[("good", "")]);
    project
        .write("other.yaml", project.read("metewand.yaml").replace("experiments:", "experiment:"));
    project.vetrun("check other.yaml").exits(2).tells("experiments");
}
