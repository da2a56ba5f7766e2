//! What a manifest expands to, and what its identities depend on.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use vetrun_input::Digest;
use vetrun_metewand::{Id, Repository, Specification, tree};

use super::{MANIFEST, benchmark, data, metewand};
use crate::support::{Project, Ran};

fn candidates(project: &Project) -> Vec<Value> {
    data(project, "plan", 0)["experiments"][0]["candidates"].as_array().unwrap().clone()
}

#[test]
fn a_case_replaces_axes_by_name_and_the_last_axis_varies_fastest() {
    let project = benchmark();
    let axes = "    problem-parameters: {offset: {grid: [9, 8]}}
    cases:
      - {name: wide}
      - {name: narrow, problem-parameters: {offset: 5}, implementation-parameters: {loop: {step: 3.0}}}
";
    project.write("metewand.yaml", format!("{MANIFEST}{axes}"));
    let chosen = candidates(&project).into_iter().map(|it| {
        let parameters = &it["parameters"];
        json!([
            it["source"]["case"],
            parameters["problem"]["offset"],
            parameters["implementation"]["step"]
        ])
    });
    let wanted =
        json!([["wide", 9, 2], ["wide", 9, 1], ["wide", 8, 2], ["wide", 8, 1], ["narrow", 5, 3]]);
    assert_eq!(Value::from_iter(chosen), wanted);
}

#[test]
fn objects_merge_over_their_defaults_and_all_else_replaces() {
    let project = benchmark();
    let declared = "parameter-schema: true\n    parameter-defaults: {o: {a: 1, b: [1, 2], c: 3}}";
    project.edit("metewand.yaml", "parameters: {offset: {type: integer, default: 0}}", declared);
    project.edit(
        "metewand.yaml",
        "seed: 7",
        "seed: 7\n    problem-parameters: {o: {value: {b: [0], c: null}}}",
    );
    assert_eq!(
        candidates(&project)[0]["parameters"]["problem"],
        json!({"o": {"a": 1, "b": [0], "c": null}})
    );
}

#[test]
fn spelling_changes_no_hash_and_a_source_changes_what_uses_it() {
    let project = benchmark();
    let first = data(&project, "plan", 0);
    project.edit(
        "metewand.yaml",
        "{run-order: sequential}",
        "{<<: {version: 1}, max-concurrency: 0x1} # so",
    );
    project.edit("metewand.yaml", "error: number", "error: {type: number}");
    project.edit(
        "metewand.yaml",
        "datasets:\n",
        "environments: {local: {kind: local}}\ndatasets:\n",
    );
    project.write(
        "metewand.yaml",
        format!("\u{feff}{}", project.read("metewand.yaml").replace('\n', "\r\n")),
    );
    assert_eq!(data(&project, "plan", 0), first);

    project.executable("loop.py", "");
    let second = data(&project, "plan", 0);
    let is_same = |part: &str| first["definitions"][part] == second["definitions"][part];
    assert_eq!(["datasets", "problems", "implementations"].map(is_same), [true, true, false]);
    assert_eq!(first["manifest_hash"], second["manifest_hash"]);
}

/// The digests are of what Metewand 0.3.0 printed for these files.
#[test]
fn short_forms_are_planned_as_the_original_plans_them() {
    let project = benchmark();
    project.write("metewand.yaml", include_str!("short_forms.yaml"));
    let ran = metewand(&project, "plan").exits(0);
    let manifest_hash = "0cd433327fe223ca7313e8f72c3e2edcb7bd43b3f22fd4360a25a6602bf24a8c";
    assert_eq!(ran.json()["data"]["manifest_hash"], manifest_hash);
    let whole = "dc3e285b1fd0174d97a8ff1cb7a511e1dcf933869333ea196e539dbb6dbd2094";
    assert_eq!(Digest::of(ran.stdout.as_bytes()).to_string(), whole, "{ran}");
}

#[test]
fn a_tree_is_hashed_in_bytewise_order_of_path() {
    let project = Project::new();
    project.executable("tree/a/b", "x");
    project.write("tree/a.c", "");
    symlink("gone", project.path("tree/l")).unwrap();
    let sized = |text: &str| [&(text.len() as u64).to_be_bytes()[..], text.as_bytes()].concat();
    let mut transcript = [&b"metewand-local-tree\0\0\0\0\x01"[..], &4_u64.to_be_bytes()].concat();
    transcript.extend([sized("a"), b"d".into()].concat());
    for (path, kind, content) in [("a.c", "f\0", ""), ("a/b", "f\x01", "x"), ("l", "l", "gone")] {
        transcript.extend([sized(path), kind.into(), sized(content)].concat());
    }
    assert_eq!(tree::hash(&project.path("tree")).unwrap(), Digest::of(&transcript));
    assert_eq!(tree::Tree::read(&project.path("tree")).unwrap().sha256, Digest::of(&transcript));
}

#[test]
fn a_randomized_order_keeps_rivals_together_and_new_slots_move_no_old_one() {
    let project = benchmark();
    project.edit("metewand.yaml", "sequential", "randomized");
    let order = |repetitions: u32| {
        let manifest = project.read("metewand.yaml");
        project
            .write("more.yaml", format!("{manifest}    measurement-repetitions: {repetitions}\n"));
        let repository = Repository::load(&project.path("more.yaml")).unwrap();
        let experiment = &repository.experiments[0];
        let schedule = experiment.schedule(|_| Some(Id::of(json!({}))));
        let slots = Vec::from_iter(schedule.iter().map(|at| experiment.slot(*at).unwrap()));
        for [one, other] in slots.as_chunks().0 {
            let Specification { id, candidate, .. } = one.specification;
            assert_eq!(id, Id::of(one.specification.record()));
            assert_eq!(candidate.id, Id::of(experiment.candidate_record(candidate)));
            assert_eq!(
                (one.measurement, one.specification.seed),
                (other.measurement, other.specification.seed)
            );
            assert_eq!(
                (one.id, one.observation),
                (Id::of(one.record()), Id::of(one.observation_record()))
            );
        }
        assert!(!slots.is_sorted_by_key(|slot| slot.measurement));
        Vec::from_iter(slots.iter().map(|slot| slot.id))
    };
    let (few, mut many) = (order(10), order(25));
    assert_eq!(HashSet::<_>::from_iter(&many).len(), 50);
    many.retain(|slot| few.contains(slot));
    assert_eq!(many, few);
}

#[test]
fn a_plan_of_any_size_starts_at_once_and_ends_with_its_reader() {
    let project = benchmark();
    project
        .write("metewand.yaml", format!("{MANIFEST}    measurement-repetitions: 1000000000000\n"));
    let before = fs::read_dir(project.path(".")).unwrap().count();
    for mode in ["human", "jsonl"] {
        let mut child = project.start(&format!("as metewand plan --output {mode}"));
        std::io::Read::read_exact(&mut child.stdout.take().unwrap(), &mut [0; 4096]).unwrap();
        assert_eq!(Ran::of(child).exits(0).stderr, "");
    }
    assert_eq!(fs::read_dir(project.path(".")).unwrap().count(), before);
}
