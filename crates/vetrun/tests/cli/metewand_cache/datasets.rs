use std::fs;

use vetrun_input::Digest;

use super::cached::{SETTINGS, Served};
use super::{release, states};
use crate::support::Project;

#[test]
fn a_configuration_is_built_once_before_any_measurement_and_then_reused() {
    let project = Project::generating("").counting("2, 4").measuring(2);
    project.cached_run("one").exits(0);
    let requests = project.requests();
    let methods = requests.iter().filter_map(|request| request["method"].as_str());
    let work = Vec::from_iter(methods.filter(|it| matches!(*it, "materialize" | "execute")));
    assert_eq!(work, [["materialize"; 2], ["execute"; 2], ["execute"; 2]].concat());
    let stored = project.path("../cache").display().to_string();
    assert!(
        !project.read("../traces/requests").contains(&stored),
        "a worker was given the original"
    );

    project.cached_run("two").exits(0).prints("accepted");
    assert_eq!(project.calls_of("materialize"), 2);
    // Other code is another recipe, though its output is the same object.
    project.edit("worker.py", "import time", "import time  # edited");
    project.cached_run("three").exits(0);
    assert_eq!(project.calls_of("materialize"), 4);
    assert_eq!((project.derivations().len(), project.objects().len()), (4, 2));
}

#[test]
fn without_a_cache_nothing_is_left() {
    let project = Project::generating("");
    project.vetrun("as metewand run --output-dir ../one").exits(0);
    assert!(project.names_in("../tmp").is_empty());
}

#[test]
fn a_corrupt_object_is_quarantined_and_fails_the_run_that_finds_it() {
    let project = Project::generating("");
    project.cached_run("one").exits(0);
    let objects = project.objects();
    project.write(&format!("../cache/objects/{}/data/data.json", objects[0]), r#"{"values": [6]}"#);
    project.cached_run("two").exits(74).prints("artifact_cache_failed").tells("is corrupt");
    assert!(project.objects().is_empty() && project.calls_of("execute") == 1);
    let kept = &project.names_in("../cache/quarantine")[0];
    assert!(
        project.read(&format!("../cache/quarantine/{kept}/object/data/data.json")).contains("[6]")
    );
    project.cached_run("three").exits(0);
    assert_eq!(project.objects(), objects);
}

#[test]
fn a_rebuild_that_gives_other_bytes_is_a_conflict() {
    let project = Project::generating_with(
        "write(folder + '/notes.json', os.urandom(8).hex()); files[1] = entry(folder, 'notes.json'); \
         write(folder + '/dataset-manifest.json', manifest)",
    );
    project.cached_run("one").exits(0);
    release(&project, "one", &project.objects());
    assert_eq!(states(&project.cache("gc").exits(0)), ["deleted"]);
    let first = project.derivations();
    project.cached_run("two").exits(74).tells("first gave the tree").tells("deterministic");
    assert_eq!((project.derivations(), project.objects()), (first, Vec::new()));

    let id = &project.names_in("../cache/derivations")[0];
    project.edit(
        &format!("../cache/derivations/{id}/dataset.json"),
        "\"version\":1",
        "\"version\": 1",
    );
    project.cached_run("three").exits(74).tells("record of this recipe is corrupt");
}

#[test]
fn a_failed_materialization_stores_and_measures_nothing() {
    let unfit = Project::generating("");
    unfit.edit(
        "schemas/any.json",
        r#""type""#,
        r#""properties": {"files": {"maxItems": 1}}, "type""#,
    );
    for (project, cause) in [
        (unfit, "does not fit schemas/any.json"),
        (Project::generating("misdeed: wrong_hash"), "notes.json"),
        (Project::generating_with("write(request['source_dir'] + '/x', 1)"), "changed its source"),
    ] {
        project.cached_run("one").exits(5).prints("dataset_materialization_failed").tells(cause);
        assert!(project.objects().is_empty() && project.derivations().is_empty());
        assert_eq!(project.calls_of("prepare"), 0);
    }
    let project = Project::generating("misdeed: crash");
    let ran = project.cached_run("one").exits(5);
    assert!(!ran.to_string().contains("out of cheese"), "{ran}");
    project.vetrun("run metewand.yaml").exits(2).tells("out of cheese");
}

const BODY: &[u8] = b"\x1f\x8b not to be unpacked";

fn fetching(url: &str) -> Project {
    let project = Project::generating_with(
        "write(TRACES + '/given', [entry(request['source_dir'], name)['sha256'] + name \
         for name in os.listdir(request['source_dir'])])",
    );
    let source = format!("source: {{url: '{url}', sha256: '{}'}}", Digest::of(BODY));
    project.edit("metewand.yaml", "counted: {", &format!("counted: {{{source}, "));
    project
}

#[test]
fn a_source_is_fetched_once_and_handed_over_as_it_came() {
    let server = Served::new();
    server.answer("/data.gz", "200 OK\r\nContent-Encoding: gzip", BODY);
    let project = fetching(&server.url("/data.gz")).counting("1, 2");
    project.vetrun("as metewand check").exits(0);
    assert!(server.asked().is_empty());
    project.cached_run("one").exits(0);
    assert_eq!(project.read("../traces/given"), format!(r#"["{}source"]"#, Digest::of(BODY)));
    let source = &project.derivations()[0]["receipt"]["source"];
    assert_eq!(source["files"][0]["sha256"], Digest::of(BODY).to_string());
    // What is cached needs no network.
    project.cached_run("two").exits(0);
    assert_eq!(server.asked(), ["/data.gz"]);
}

#[test]
fn a_source_that_is_not_the_pinned_one_reaches_no_materializer() {
    let server = Served::new();
    server.file("/other", b"other");
    server.answer("/huge", "200 OK\r\nContent-Length: 1073741825", b"");
    server.answer("/cut", "200 OK\r\nContent-Length: 1000", BODY);
    server.answer("/moved", "302 Found\r\nContent-Length: 0\r\nLocation: /data", b"");
    server.file("/data", BODY);
    for (path, cause) in [
        ("/other", "and the manifest pins"),
        ("/huge", "over the limit of 1073741824 bytes"),
        ("/cut", "cannot fetch"),
        ("/absent", "404"),
        ("/moved", "302"),
    ] {
        let project = fetching(&server.url(path));
        project.cached_run("one").exits(3).prints("invalid_execution_input").tells(cause);
        assert!(project.requests().is_empty());
    }
    fetching(&server.url("/moved")).vetrun("run metewand.yaml").exits(0);

    let with_password = fetching(&server.url("/data").replace("//", "//me:hunter2@"));
    let ran = with_password.cached_run("one").exits(2).tells("holds credentials");
    assert!(!ran.to_string().contains("hunter2"), "{ran}");
}

#[test]
fn a_fixed_dataset_that_cannot_be_copied_faithfully_is_refused_before_any_work() {
    let project = Project::benchmark("", &[("solver", "")]);
    project.write("more/a", "");
    project.edit("metewand.yaml", "[data.json]", "['d*.json', more]");
    fs::create_dir(project.path("more/empty")).unwrap();
    project.cached_run("one").exits(3).tells("more/empty");
    std::os::unix::fs::symlink("a", project.path("more/link")).unwrap();
    project.cached_run("one").exits(2).tells("`more/link`");
    fs::remove_file(project.path("more/link")).unwrap();
    project.write("dataset-manifest.json", "{}");
    project.cached_run("one").exits(2).tells("reserved name");
    assert!(project.requests().is_empty() && !project.path("../cache").exists());
}

/// `script` has the request in `$2`, and the dataset's folder in `$data`.
fn with_checker(project: Project, script: &str) -> Project {
    let traces = project.path("../traces").display().to_string();
    let head = r#"data=$(echo "$2" | sed 's/.*"dataset_dir":"\([^"]*\)".*/\1/')"#;
    project.executable(
        "bin/check",
        &format!("#!/bin/sh\necho \"$@\" >>{traces}/checks\n{head}\n{script}\n"),
    );
    let checker = "{program: bin/check, sources: bin/check}";
    project
        .write(SETTINGS, format!("version: 1\nproblems:\n  sum: {{dataset-checker: {checker}}}"));
    project
}

#[test]
fn a_checker_sees_each_dataset_in_each_run() {
    let project = with_checker(Project::generating(""), r#"grep -q values "$data/data.json""#);
    project.edit("metewand.yaml", "datasets: [counted]", "datasets: [counted, numbers]");
    project.cached_run("one").exits(0);
    let receipt = &project.derivations()[0]["receipt"];
    assert_eq!(receipt["binary_validation"]["status"], "accepted");
    assert!(receipt["validator_environment"].is_object());
    let checks = project.read("../traces/checks");
    let contract = &receipt["binary_validation"]["contract"];
    let start = format!(r#"--metewand-dataset-validation-v1 {{"contract_id":{contract},"#);
    let is_request = |line: &&str| {
        line.starts_with(&start)
            && line.ends_with(r#""manifest":"dataset-manifest.json","version":1}"#)
    };
    assert_eq!(checks.lines().filter(is_request).count(), 2, "{checks}");

    // That it is cached is no proof that today's checker accepts it.
    project.edit("bin/check", "values", "matrix");
    project.cached_run("two").exits(5).tells("the dataset checker of `sum` exited with code 1");
    assert_eq!((project.calls_of("materialize"), project.calls_of("execute")), (1, 2));
}

#[test]
fn what_a_checker_rejects_or_changes_is_not_stored() {
    let rejecting = with_checker(Project::generating(""), "echo row 7 is NaN >&2; exit 3");
    rejecting.vetrun("run metewand.yaml").exits(2).tells("row 7 is NaN");
    let changing = with_checker(Project::generating(""), r#"echo >>"$data/data.json""#);
    for (project, cause) in [(rejecting, "exited with code 3"), (changing, "changed the dataset")] {
        project.cached_run("one").exits(5).tells(cause);
        assert!(project.objects().is_empty() && project.derivations().is_empty());
    }
}
