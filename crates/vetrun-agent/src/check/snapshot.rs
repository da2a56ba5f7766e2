//! The `snapshot` check: a file or a folder is, byte for byte, the one that the suite holds.

use std::path::Path;

use vetrun_engine::Error;
use vetrun_input::{Digest, decode};
use vetrun_process::{Entry, Found};

use super::finding::{Finding, Truth};
use super::reference::Reference;
use super::written::{WorkspacePath, quoted};
use crate::grader::{NoFile, Scene};

pub(super) fn put_to(
    path: &WorkspacePath,
    snapshot: &Reference,
    scene: &Scene<'_>,
) -> Result<Finding, Error> {
    let expected = format!("{} equal to {}", path.0, snapshot.written);
    let (truth, seen) = first_difference(path.as_path(), snapshot, scene)?
        .unwrap_or((Truth::Yes, "equal".to_owned()));
    Ok(Finding::new(truth, expected, seen))
}

fn first_difference(
    root: &Path,
    snapshot: &Reference,
    scene: &Scene<'_>,
) -> Result<Option<(Truth, String)>, Error> {
    let (wanted, workspace) = (scene.references.tree(snapshot)?, &scene.workspace()?.end);
    for (name, entry) in wanted.entries() {
        let path = if snapshot.is_folder { root.join(name) } else { root.to_owned() };
        let difference = match entry {
            Entry::File { digest, .. } => file_difference(&path, digest, scene)?,
            _ if workspace.get(&path) == Some(entry) => None,
            _ if matches!(workspace.find(&path), Found::Entry(found) if found.why_not_kept().is_some()) => {
                Some((Truth::Unknown, "it was not kept".to_owned()))
            }
            _ => Some((Truth::No, "it is not the same folder or link".to_owned())),
        };
        if let Some((truth, how)) = difference {
            return Ok(Some((truth, format!("{}: {how}", path.display()))));
        }
    }
    if !snapshot.is_folder {
        return Ok(None);
    }
    let (Some(real_root), Found::Entry(Entry::Folder)) =
        (workspace.resolve(root), workspace.find(root))
    else {
        return Ok(Some((Truth::No, "no such folder".to_owned())));
    };
    let is_extra = |(path, entry): &(&Path, &Entry)| {
        let name = path.strip_prefix(&real_root).ok().filter(|_| *path != real_root);
        **entry != Entry::BuildOutput && name.is_some_and(|name| wanted.get(name).is_none())
    };
    let extra = workspace.entries().find(is_extra);
    Ok(extra.map(|(path, _)| (Truth::No, format!("{} is not in the snapshot", path.display()))))
}

fn file_difference(
    path: &Path,
    wanted: &Digest,
    scene: &Scene<'_>,
) -> Result<Option<(Truth, String)>, Error> {
    if matches!(scene.workspace()?.end.find(path), Found::Entry(Entry::File { digest, .. }) if digest == wanted)
    {
        return Ok(None);
    }
    Ok(Some(match scene.file(path)? {
        Ok(bytes) => (
            Truth::No,
            where_they_part(&bytes, &scene.secrets.masked(&scene.references.read(wanted)?)),
        ),
        Err(absence @ NoFile::NotKept(_)) => (Truth::Unknown, absence.to_string()),
        Err(absence) => (Truth::Suspect, absence.to_string()),
    }))
}

fn where_they_part(seen: &[u8], wanted: &[u8]) -> String {
    if seen.contains(&0) || wanted.contains(&0) {
        return format!("{} bytes that differ from the snapshot's {}", seen.len(), wanted.len());
    }
    let (seen, wanted) = (decode(seen), decode(wanted));
    let (mut seen, mut wanted) = (seen.lines(), wanted.lines());
    let show = |line: Option<&str>| line.map_or("the end".to_owned(), quoted);
    let mut number = 0;
    loop {
        number += 1;
        match (seen.next(), wanted.next()) {
            (None, None) => {
                return "the same lines, with other line ends, byte order mark or final newline"
                    .to_owned();
            }
            (seen, wanted) if seen == wanted => {}
            (seen, wanted) if seen.map(str::trim) == wanted.map(str::trim) => {
                return format!("line {number} differs in the space around it");
            }
            (seen, wanted) => {
                return format!("line {number} is {}, not {}", show(seen), show(wanted));
            }
        }
    }
}
