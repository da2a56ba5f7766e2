use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::*;

fn folders<const N: usize>() -> (tempfile::TempDir, [PathBuf; N]) {
    let root = tempfile::tempdir().unwrap();
    let paths = std::array::from_fn(|index| root.path().join(index.to_string()));
    paths.iter().for_each(|path: &PathBuf| fs::create_dir(path).unwrap());
    (root, paths)
}

#[test]
fn a_start_and_its_changes_rebuild_the_workspace() {
    let (_root, [fixture, stash, work, copy]) = folders();
    fs::create_dir(fixture.join("gone")).unwrap();
    for name in [".kept", "edited", "gone/file", "run.sh"] {
        fs::write(fixture.join(name), name).unwrap();
    }
    let stash = Stash::new(stash);
    let start = stash.add(&fixture, |_| false).unwrap();
    stash.lay_out(&start, &work).unwrap();

    fs::write(work.join("edited"), "EDITED").unwrap();
    fs::write(work.join(OsStr::from_bytes(b"caf\xe9")), "new").unwrap();
    fs::remove_dir_all(work.join("gone")).unwrap();
    fs::set_permissions(work.join("run.sh"), fs::Permissions::from_mode(0o700)).unwrap();
    symlink("edited", work.join("link")).unwrap();
    let (changes, contents) = Changes::find(&start, &work, &[]);
    assert_eq!(
        (changes.written.entries().count(), changes.removed.len(), contents.len()),
        (4, 2, 2)
    );

    let changes: Changes = serde_json::from_str(&serde_json::to_string(&changes).unwrap()).unwrap();
    let write = |digest: &_, place: &Path| {
        fs::write(
            place,
            contents.get(digest).cloned().unwrap_or_else(|| stash.read(digest).unwrap()),
        )
    };
    changes.applied_to(start).lay_out(&copy, write).unwrap();
    assert_eq!(stash.add(&copy, |_| false).unwrap(), stash.add(&work, |_| false).unwrap());
}

#[test]
fn links_are_followed_inside_the_tree_and_no_further() {
    let (_root, [work]) = folders();
    fs::create_dir(work.join("a")).unwrap();
    fs::write(work.join("file"), "").unwrap();
    symlink(work.join("file"), work.join("a/absolute")).unwrap();
    for (link, target) in
        [("up", "a/.."), ("out", "up/../x"), ("etc", "/etc"), ("circle", "circle")]
    {
        symlink(target, work.join(link)).unwrap();
    }
    let tree = Changes::find(&Tree::default(), &work, &[]).0.written;
    let find = |path| tree.find(Path::new(path));
    assert!(matches!(find("up/a/absolute"), Found::Entry(Entry::File { .. })));
    assert_eq!([find("out"), find("circle")], [const { Found::Outside(None) }; 2]);
    assert_eq!(find("etc/passwd"), Found::Outside(Some("/etc/passwd".into())));
    assert_eq!([find("a/file"), find("file/x")], [const { Found::Nothing }; 2]);
}

#[test]
fn a_file_past_the_limit_is_named_and_not_read() {
    let (_root, [work]) = folders();
    fs::File::create(work.join("sparse")).unwrap().set_len(1 << 40).unwrap();
    let (changes, contents) = Changes::find(&Tree::default(), &work, &[]);
    assert!(matches!(
        changes.written.find(Path::new("sparse")),
        Found::Entry(Entry::Omitted { .. })
    ));
    assert!(contents.is_empty());
}

#[test]
fn a_stored_tree_cannot_write_past_its_root() {
    for stored in
        [r#"[["../x", "folder"]]"#, r#"[["l", {"link": {"target": ".."}}], ["l/x", "folder"]]"#]
    {
        let (root, [work]) = folders();
        let tree: Tree = serde_json::from_str(stored).unwrap();
        assert!(tree.lay_out(&work, |_, _| Ok(())).is_err());
        assert!(!root.path().join("x").exists());
    }
}
