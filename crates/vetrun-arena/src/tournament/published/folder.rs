//! Who may write in a tournament's folder.

use std::path::PathBuf;
use std::{fs, io};

use serde_json::Value;
use vetrun_engine::{RunFile, Store, Unready};
use vetrun_spellbench::RunSecret;

use super::{ARENA_VERSION, COMMITMENT, CONFIG, LEDGER, LISTED, MANIFEST, commitment, line};
use crate::tournament::request::Request;

pub(crate) struct Folder(pub(in super::super) PathBuf);

/// What a folder may hold already. A commitment to the run's own secret is always let be.
#[derive(Clone, Copy)]
pub(crate) enum Tenancy<'a> {
    Vacant,
    /// As `AnyOfOurs`, or the files of an earlier sitting of the same run.
    Own(&'a Store),
    /// Those of any run in the store, which its run file can give again.
    AnyOfOurs(&'a Store),
}

impl Folder {
    /// Refuses a folder with anything in it that would be lost. It changes nothing.
    pub(crate) fn claim(&self, secret: &RunSecret, tenancy: Tenancy<'_>) -> Result<(), Unready> {
        let names = self.0.read_dir().and_then(|entries| {
            entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()
        });
        let names = match names {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            names => names.map_err(|error| self.trouble("", &error))?,
        };
        let holds = |wanted: &str| names.iter().any(|name| name == wanted);
        let is_a_tournament = holds(COMMITMENT)
            && names.iter().all(|name| LISTED.iter().chain([&MANIFEST]).any(|known| name == known));
        let read = |name: &str| fs::read(self.0.join(name)).unwrap_or_default();
        let committed = read(COMMITMENT);
        let commits_to = |secret: &RunSecret| committed == line(&commitment(secret, &Value::Null));
        // SpellBench starts its ledger with its config, and we write ours only at the end.
        let is_ours = || match serde_json::from_slice::<Value>(&read(MANIFEST)) {
            Ok(manifest) => manifest["tournament"]["arena_version"] == ARENA_VERSION,
            Err(_) => holds(CONFIG) && !holds(LEDGER),
        };
        let is_continued = names.len() == 1 || matches!(tenancy, Tenancy::Own(_));
        if names.is_empty() || is_a_tournament && is_continued && commits_to(secret) {
            return Ok(());
        }
        let store = match tenancy {
            Tenancy::Own(store) | Tenancy::AnyOfOurs(store) => Some(store),
            Tenancy::Vacant => None,
        };
        if let Some(store) = store.filter(|_| is_a_tournament && is_ours()) {
            let request = |path: &PathBuf| Request::of(&RunFile::open(path).ok()?).ok();
            if store.list()?.iter().filter_map(request).any(|it| commits_to(&it.secret)) {
                return Ok(());
            }
            let cause = format!(
                "{} holds a tournament that no run in {} can give again",
                self.0.display(),
                store.root().display()
            );
            return Err(Unready::new(cause, "move or delete it, or name another `tournament_dir`"));
        }
        let cause = format!("{} is not empty, and vetrun would not overwrite it", self.0.display());
        Err(Unready::new(cause, "move it away, or name another folder"))
    }

    /// The manifest goes first, so that no folder ever looks published with some of its files.
    pub(super) fn clear(&self) -> Result<(), Unready> {
        fs::create_dir_all(&self.0).map_err(|error| self.trouble("", &error))?;
        for name in [MANIFEST].iter().chain(LISTED.iter().rev()) {
            match fs::remove_file(self.0.join(name)) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(self.trouble(name, &error));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn trouble(&self, name: &str, error: &io::Error) -> Unready {
        let cause = format!("cannot write {}: {error}", self.0.join(name).display());
        Unready::new(cause, "check the free space and permissions there, or name another folder")
    }
}
