//! `init` and `scaffold`.

use serde_json::json;

use super::{MANIFEST, benchmark, data};
use crate::support::Project;

#[test]
fn init_makes_its_folders_and_never_overwrites() {
    let project = Project::new();
    let paths = json!([
        {"path": "a", "kind": "directory"},
        {"path": "a/b", "kind": "directory"},
        {"path": "a/b/metewand.yaml", "kind": "file"},
    ]);
    assert_eq!(data(&project, "init a/b --dry-run", 0)["paths"], paths);
    assert!(!project.path("a").exists());
    assert_eq!(data(&project, "init a/b", 0)["paths"], paths);
    assert_eq!(project.read("a/b/metewand.yaml"), "version: 1\nname: benchmark\n");

    project.edit("a/b/metewand.yaml", "benchmark", "empty");
    assert_eq!(data(&project, "init a/b", 74)["code"], "init_path_exists");
    let hash = "6f1ccf8407899e4f01fac61cd309f6837327482f6b61613d129d8d3d07372a4b";
    assert_eq!(data(&project, "check --manifest a/b/metewand.yaml", 0)["manifest_hash"], hash);
}

#[test]
fn what_is_scaffolded_is_a_benchmark_whose_workers_answer() {
    let project = Project::new();
    project.write("metewand.yaml", "# Mine.\nversion: 1\nname: mine # too\n");
    for component in ["dataset 100", "problem fit", "implementation cg --problem fit"] {
        let proposed = data(&project, &format!("scaffold {component} --dry-run"), 0);
        assert_eq!(data(&project, &format!("scaffold {component}"), 0)["paths"], proposed["paths"]);
    }
    let manifest = project.read("metewand.yaml");
    assert!(manifest.starts_with("# Mine.\nversion: 1\nname: mine # too\ndatasets:\n  \"100\":\n"));
    let experiment = "{name: a, problem: fit, datasets: ['100'], implementations: [cg], seed: 1}";
    project.write("metewand.yaml", format!("{manifest}experiments: [{experiment}]\n"));
    assert_eq!(data(&project, "check --workers", 0)["worker_launches"], 3);
}

#[test]
fn a_scaffold_that_is_refused_writes_nothing() {
    let project = benchmark();
    project.write("problems/taken/evaluator.py", "mine");
    for (args, exit, code) in [
        ("problem sum", 2, "scaffold_component_exists"),
        ("problem ../up", 2, "scaffold_invalid_request"),
        ("problem new --environment none", 2, "scaffold_invalid_request"),
        ("implementation new --problem none", 2, "scaffold_invalid_request"),
        ("problem taken", 74, "scaffold_path_exists"),
        ("problem new --manifest dataset.json", 3, "scaffold_invalid_manifest"),
    ] {
        assert_eq!(data(&project, &format!("scaffold {args}"), exit)["code"], code, "{args}");
    }
    let held = std::fs::File::open(project.path("metewand.yaml")).unwrap();
    held.lock().unwrap();
    assert_eq!(data(&project, "scaffold problem new", 74)["code"], "scaffold_manifest_busy");
    assert_eq!(project.read("metewand.yaml"), MANIFEST);
    assert_eq!(walkdir::WalkDir::new(project.path("problems")).into_iter().count(), 3);
}
