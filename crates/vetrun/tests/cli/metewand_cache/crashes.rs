//! `kill -9` in the midst of writing. A moment is a count of changes to the disk, which the kernel
//! reports, so a seed picks about the same one on a fast machine and on a busy one.

use std::collections::HashMap;
use std::fs::{self, File};
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use serde_json::{Value, json};
use vetrun_input::Digest;
use vetrun_metewand::tree::{Content, Tree};
use walkdir::WalkDir;

use super::cached::run_line;
use super::{release, states, verify};
use crate::support::Project;

/// Kills vetrun at the `moment`th change to a name under `folder`, which lies beside the project.
/// Gives the number of changes if it ended before that.
fn kill_at(project: &Project, args: &str, folder: &str, moment: usize) -> Option<usize> {
    let (base, folder) = (project.path(".."), project.path(folder));
    let events = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).unwrap();
    let mut watched = HashMap::<i32, PathBuf>::new();
    let watch = |root: &Path, watched: &mut HashMap<_, _>| {
        let is_on_the_way = |path: &Path| folder.starts_with(path) || path.starts_with(&folder);
        let walk = WalkDir::new(root).into_iter();
        for found in walk.filter_entry(|it| it.file_type().is_dir() && is_on_the_way(it.path())) {
            let Ok(found) = found else { continue };
            let changes = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
            if let Ok(key) = inotify::add_watch(&events, found.path(), changes) {
                watched.insert(key, found.into_path());
            }
        }
    };
    watch(&base, &mut watched);

    let mut child =
        project.command(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let (mut buffer, mut seen) = ([MaybeUninit::uninit(); 4096], 0);
    let mut reader = inotify::Reader::new(&events, &mut buffer);
    while seen < moment {
        if let Ok(event) = reader.next() {
            let (Some(parent), Some(name)) = (watched.get(&event.wd()), event.file_name()) else {
                continue;
            };
            let path = parent.join(name.to_str().unwrap());
            seen += usize::from(path.starts_with(&folder));
            if event.events().contains(ReadFlags::ISDIR) {
                watch(&path, &mut watched);
            }
        } else if let Some(status) = child.try_wait().unwrap() {
            assert!(status.success(), "{args}: {status}");
            return Some(seen);
        } else {
            let glance = Timespec { tv_sec: 0, tv_nsec: 5_000_000 };
            let _ = poll(&mut [PollFd::new(&events, PollFlags::IN)], Some(&glance));
        }
    }
    child.kill().unwrap();
    child.wait().unwrap();
    None
}

/// Does it once undisturbed, and then gives a seeded moment in each of `count` equal parts of that.
fn moments(project: &Project, args: &str, folder: &str, count: usize) -> Vec<usize> {
    let changes = kill_at(project, args, folder, usize::MAX).unwrap();
    let mut random = fastrand::Rng::with_seed(9);
    let within = |part| 1 + (part * changes + random.usize(..changes)) / count;
    (0..count).map(within).collect()
}

fn remove(project: &Project, folder: &str) {
    if project.path(folder).exists() {
        fs::remove_dir_all(project.path(folder)).unwrap();
    }
}

/// Holds a folder against its manifest, with none of the product's checks.
#[track_caller]
fn assert_whole(folder: &Path) {
    let listed: Value =
        serde_json::from_slice(&fs::read(folder.join("manifest.json")).unwrap()).unwrap();
    let listed = listed["files"].as_array().unwrap();
    for file in listed {
        let bytes = fs::read(folder.join(file["path"].as_str().unwrap())).unwrap();
        assert_eq!(file["sha256"], Digest::of(&bytes).to_string());
    }
    let entries = Tree::read(folder).unwrap().entries;
    assert_eq!(
        entries.iter().filter(|it| it.content != Content::Directory).count(),
        listed.len() + 1
    );
}

/// Resumes the run `one`, after which each slot must have exactly one accepted attempt.
fn assert_resumes(project: &Project, slots: usize) {
    let flags = if project.path("../one").exists() { "--resume --retry" } else { "" };
    project.vetrun(&format!("{} {flags}", run_line("one"))).exits(0);
    let status =
        project.vetrun("as metewand status --output-dir ../one --output json").exits(0).json();
    let count = |list: &str, state: &str| {
        status["data"][list].as_array().unwrap().iter().filter(|it| it["state"] == state).count()
    };
    assert_eq!(
        (count("slots", "satisfied"), count("attempts", "accepted")),
        (slots, slots),
        "{status:#}"
    );
}

/// Its datasets have many files, which makes each step long enough to be killed in.
fn with_wide_datasets(counts: &str) -> Project {
    let widen = "[write(f'{folder}/{n}', n) for n in range(12)]; \
                 files += [entry(folder, str(n)) for n in range(12)]; \
                 write(folder + '/dataset-manifest.json', manifest)";
    Project::generating_with(widen).counting(counts)
}

#[test]
fn a_kill_while_the_cache_is_filled_leaves_nothing_half_written() {
    let project = with_wide_datasets("1, 2");
    let moments = moments(&project, &run_line("one"), "../cache", 6);
    let (all, mut kills) = (project.objects(), 0);
    for moment in moments {
        ["../cache", "../one"].iter().for_each(|folder| remove(&project, folder));
        kills += usize::from(kill_at(&project, &run_line("one"), "../cache", moment).is_none());
        let objects = project.objects();
        if !objects.is_empty() {
            verify(&project, &objects).exits(0);
        }
        for id in project.names_in("../cache/derivations") {
            assert_whole(&project.path(format!("../cache/derivations/{id}")));
        }
        assert_resumes(&project, 2);
        assert_eq!(project.objects(), all, "after change {moment}");
        for folder in ["../cache/leases", "../cache/quarantine"] {
            assert_eq!(project.names_in(folder), [""; 0], "after change {moment}");
        }
    }
    assert!(kills >= 2, "only {kills} runs were killed");
}

#[test]
fn a_kill_while_artifacts_are_published_leaves_nothing_half_written() {
    let project = Project::benchmark("worker-reuse: true", &[("solver", "")]).measuring(2);
    let mut kills = 0;
    for moment in moments(&project, &run_line("one"), "../one/artifacts", 5) {
        remove(&project, "../one");
        kills +=
            usize::from(kill_at(&project, &run_line("one"), "../one/artifacts", moment).is_none());
        for name in project.names_in("../one/artifacts").iter().filter(|it| !it.starts_with('.')) {
            let folder = project.path(format!("../one/artifacts/{name}"));
            assert_whole(&folder);
            assert!(name.ends_with(&Tree::read(&folder).unwrap().sha256.to_string()));
        }
        assert_resumes(&project, 2);
        let left = project.names_in("../one/artifacts");
        assert!(left.iter().all(|name| !name.starts_with('.')), "after change {moment}: {left:?}");
    }
    assert!(kills >= 2, "only {kills} runs were killed");
}

#[test]
fn a_killed_collection_takes_nothing_that_is_protected_and_the_next_one_finishes() {
    let project = with_wide_datasets("1, 2, 3, 4");
    project.cached_run("zero").exits(0);
    let all = project.objects();
    let (protected, doomed) = all.split_at(2);
    release(&project, "zero", &all[1..]);
    let receipt = "../cache/leases/lease-test/lease.json";
    let tree = all[1].strip_prefix("tree-v1-");
    let claim =
        json!({"schema_version": 1, "purpose": "view", "owner_pid": 1, "tree_sha256": tree});
    project.write(receipt, claim.to_string());
    fs::rename(project.path("../cache"), project.path("../full")).unwrap();
    let restore = || {
        remove(&project, "../cache");
        let mut copy = Command::new("cp");
        assert!(
            copy.arg("-a")
                .args([project.path("../full"), project.path("../cache")])
                .status()
                .unwrap()
                .success()
        );
        let lease = File::open(project.path(receipt)).unwrap();
        lease.lock().unwrap();
        lease
    };

    let (collect, mut kills) = ("as metewand cache gc --cache-dir ../cache", 0);
    let _lease = restore();
    for (round, moment) in moments(&project, collect, "../cache", 12).into_iter().enumerate() {
        let _lease = restore();
        kills += usize::from(kill_at(&project, collect, "../cache", moment).is_none());
        verify(&project, protected).exits(0);
        assert!(!states(&verify(&project, doomed)).contains(&"corrupt".to_owned()));
        // What was half collected can come back before the next collection.
        let kept = if round == 4 { &all[..] } else { protected };
        if kept == all {
            project.cached_run("one").exits(0);
        }
        project.cache("gc").exits(0);
        assert_eq!(project.objects(), kept, "after change {moment}");
        assert_eq!(states(&project.cache("gc --dry-run")), vec!["retained"; kept.len()]);
        assert!(project.names_in("../cache/garbage").is_empty(), "after change {moment}");
    }
    assert!(kills >= 3, "only {kills} collections were killed");
}
