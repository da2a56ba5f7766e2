use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::cached::run_line;
use super::{release, root_of, states, targets, verify};
use crate::support::{Project, Ran, wait_until};

fn snapshot(project: &Project) -> BTreeMap<PathBuf, (SystemTime, Option<Vec<u8>>)> {
    let entries = walkdir::WalkDir::new(project.path("../cache")).into_iter().map(Result::unwrap);
    let state = |it: walkdir::DirEntry| {
        let state = (it.metadata().unwrap().modified().unwrap(), fs::read(it.path()).ok());
        (it.into_path(), state)
    };
    entries.map(state).collect()
}

#[test]
fn an_object_stays_until_its_last_root_goes() {
    let project = Project::generating("");
    project.cached_run("one").exits(0);
    let (objects, run) = (project.objects(), root_of(&project, "one"));
    let [id] = &objects[..] else { panic!("{objects:?}") };
    let change = |how: &str| project.cache(&format!("root {how} --root keep --id {id}"));

    let target =
        json!({"id": id, "state": "retained", "roots": [run], "leases": [], "detail": null});
    let report = json!({
        "command": "cache", "schema_version": 1, "operation": "gc", "dry_run": false,
        "cache_directory": project.path("../cache"), "targets": [target],
    });
    assert_eq!(project.cache("gc").exits(0).json()["data"], report);
    for _ in 0..2 {
        assert_eq!(targets(&change("add").exits(0))[0]["roots"], json!(["keep", run]));
    }
    project.vetrun("as metewand cache roots --cache-dir ../cache").exits(0).prints(id).prints(&run);
    release(&project, "one", &objects);
    assert_eq!(states(&project.cache("gc").exits(0)), ["retained"]);
    assert_eq!(states(&change("remove").exits(0)), ["root_removed"]);
    change("remove").exits(4).tells("has no root `keep`");
    assert_eq!(states(&project.cache("gc").exits(0)), ["deleted"]);

    assert!(project.objects().is_empty() && project.names_in("../cache/garbage").is_empty());
    assert_eq!(states(&verify(&project, &objects).exits(5)), ["missing"]);
    assert!(states(&project.cache("gc").exits(0)).is_empty());
    assert_eq!(project.derivations().len(), 1);
}

#[test]
fn what_only_looks_writes_nothing() {
    let project = Project::generating("").counting("1, 2");
    project.cached_run("one").exits(0);
    let (objects, run) = (project.objects(), root_of(&project, "one"));
    release(&project, "one", &objects[..1]);
    let (before, id) = (snapshot(&project), &objects[1]);
    assert_eq!(states(&verify(&project, &objects).exits(0)), ["verified"; 2]);
    project.cache("roots").exits(0).prints(id);
    assert_eq!(states(&project.cache("gc --dry-run").exits(0)), ["would_delete", "retained"]);
    let rehearse =
        |change: &str| states(&project.cache(&format!("root {change} --id {id} --dry-run")));
    assert_eq!(rehearse("add --root keep"), ["would_add_root"]);
    assert_eq!(rehearse(&format!("remove --root {run}")), ["would_remove_root"]);
    assert_eq!(snapshot(&project), before);

    project.vetrun("as metewand cache gc --cache-dir ../absent").exits(74).tells("is not a cache");
    assert!(!project.path("../absent").exists());
}

#[test]
fn a_collection_deletes_nothing_unless_all_that_it_is_given_is_in_order() {
    let project = Project::generating("").counting("1, 2");
    project.cached_run("one").exits(0);
    let objects = project.objects();
    release(&project, "one", &objects);
    let stray = format!("tree-v1-{}", "0".repeat(64));
    project.write(&format!("../cache/objects/{stray}/notes"), "mine");
    let (sound, spoiled) = (&objects[0], &objects[1]);

    project
        .cache(&format!("gc --id {sound} --id {stray}"))
        .exits(4)
        .tells("not in the cache's catalog");
    for malformed in [&sound[..20], &sound.to_uppercase(), "../objects", &sound.replace("v1", "v2")]
    {
        project.cache(&format!("gc --id {malformed}")).exits(2);
    }

    project.write(&format!("../cache/objects/{spoiled}/data/extra"), "");
    project.cache("gc").exits(4).tells("is corrupt");
    assert_eq!(project.objects().len(), 3);

    assert_eq!(states(&project.cache(&format!("gc --id {sound}")).exits(0)), ["deleted"]);
    fs::remove_file(project.path(format!("../cache/objects/{spoiled}/data/extra"))).unwrap();
    assert_eq!(states(&project.cache("gc").exits(0)), ["deleted"]);
    assert_eq!(project.objects(), [stray]);
}

#[test]
fn an_object_that_something_else_removed_is_reported_once() {
    let project = Project::benchmark("", &[("solver", "")]);
    project.cached_run("one").exits(0);
    let objects = project.objects();
    release(&project, "one", &objects);
    fs::remove_dir_all(project.path(format!("../cache/objects/{}", objects[0]))).unwrap();
    assert_eq!(states(&project.cache("gc").exits(5)), ["missing"]);
    assert!(states(&project.cache("gc").exits(0)).is_empty());
}

#[test]
fn each_misuse_has_its_code() {
    let (project, id) = (Project::new(), format!("--id tree-v1-{}", "0".repeat(64)));
    for (operation, code) in [
        ("root", "invalid_cache_operation"),
        ("gc now", "unexpected_argument"),
        ("verify", "missing_cache_id"),
        ("gc --id tree-v1-0", "invalid_cache_target"),
        ("gc --id", "missing_cache_value"),
        ("gc --cache-dir other", "duplicate_cache_option"),
        ("roots --dry-run", "invalid_cache_options"),
        ("gc --root keep", "invalid_cache_options"),
        (&format!("root add {id}"), "missing_cache_root_target"),
        (&format!("root remove --root keep {id} {id}"), "missing_cache_root_target"),
    ] {
        assert_eq!(project.cache(operation).exits(2).json()["data"]["code"], code, "{operation}");
    }
    project.vetrun("as metewand cache gc").exits(2).tells("missing_cache_directory");
}

#[test]
fn verify_finds_every_kind_of_damage_and_leaves_it_there() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = Project::generating("").counting("1, 2, 3, 4, 5, 6");
    project.vetrun(&format!("{} --max-attempts 1", run_line("one"))).exits(0);
    let damages: [fn(PathBuf) -> std::io::Result<()>; 6] = [
        |object| fs::write(object.join("data/notes.json"), "[]"),
        |object| {
            fs::set_permissions(object.join("data/notes.json"), fs::Permissions::from_mode(0o755))
        },
        |object| fs::create_dir(object.join("data/empty")),
        |object| fs::remove_file(object.join("manifest.json")),
        |object| fs::write(object.join("manifest.json"), "{}"),
        |object| {
            let elsewhere = object.join("../../../elsewhere");
            fs::rename(object.join("data"), &elsewhere)?;
            symlink(elsewhere, object.join("data"))
        },
    ];
    let objects = project.objects();
    for (id, damage) in objects.iter().zip(damages) {
        damage(project.path(format!("../cache/objects/{id}"))).unwrap();
    }
    let ran = verify(&project, &objects).exits(5);
    assert_eq!(states(&ran), ["corrupt"; 6]);
    assert!(targets(&ran).iter().all(|target| target["detail"].is_string()));
    assert_eq!(project.objects(), objects);
}

#[test]
fn a_lease_keeps_an_object_for_exactly_as_long_as_its_owner_lives() {
    let project = Project::benchmark("", &[("solver", "misdeed: silence")]);
    let mut run = project.start(&run_line("one"));
    wait_until("the solver works", Duration::from_secs(60), || {
        project.read("../traces/requests").contains("execute")
    });
    release(&project, "one", &project.objects());
    let kept = targets(&project.cache("gc").exits(0));
    assert_eq!((&kept[0]["state"], &kept[0]["leases"]), (&json!("retained"), &json!(["view"])));
    run.kill().unwrap();
    Ran::of(run);
    assert_eq!(project.names_in("../cache/leases").len(), 1);
    assert_eq!(states(&project.cache("gc").exits(0)), ["deleted"]);
}

#[test]
fn processes_share_a_cache_while_it_is_collected() {
    let project = Project::generating("").counting("1, 2");
    let outputs = ["one", "two", "three"];
    let mut runs = outputs.map(|output| project.start(&run_line(output)));
    let has_begun = || project.path("../cache/.lock").exists();
    wait_until("there is a cache", Duration::from_secs(60), has_begun);
    while runs.iter_mut().any(|run| run.try_wait().unwrap().is_none()) {
        // From its publication to its root, an object is never without a lease.
        assert!(states(&project.cache("gc").exits(0)).iter().all(|state| state == "retained"));
    }
    runs.into_iter().for_each(|run| drop(Ran::of(run).exits(0)));
    let verified = targets(&verify(&project, &project.objects()).exits(0));
    assert_eq!((verified.len(), project.derivations().len()), (2, 2));
    let roots = ["one", "three", "two"].map(|output| root_of(&project, output));
    assert!(verified.iter().all(|target| target["roots"] == json!(roots)), "{verified:?}");
    assert!(project.names_in("../cache/leases").is_empty());
}
