//! Who may write in a tournament's folder.

use std::path::PathBuf;
use std::{fs, io};

use serde_json::Value;
use vetrun_engine::Unready;
use vetrun_spellbench::RunSecret;

use super::{ARENA_VERSION, COMMITMENT, CONFIG, LEDGER, LISTED, MANIFEST, commitment, line};

pub(crate) struct Folder(pub(in super::super) PathBuf);

/// What a folder may hold already. A commitment to the run's own secret is always let be.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tenancy {
    Vacant,
    /// The files of an earlier sitting of the same run.
    Own,
    /// Those of any run of vetrun's, which its run file can give again.
    AnyOfOurs,
}

impl Folder {
    /// Refuses a folder with anything in it that would be lost. It changes nothing.
    pub(crate) fn claim(&self, secret: &RunSecret, tenancy: Tenancy) -> Result<(), Unready> {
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
        let is_committed = read(COMMITMENT) == line(&commitment(secret, &Value::Null));
        // SpellBench starts its ledger with its config, and we write ours only at the end.
        let is_ours = || match serde_json::from_slice::<Value>(&read(MANIFEST)) {
            Ok(manifest) => manifest["tournament"]["arena_version"] == ARENA_VERSION,
            Err(_) => holds(CONFIG) && !holds(LEDGER),
        };
        let may_replace = is_committed && (names.len() == 1 || tenancy == Tenancy::Own)
            || tenancy != Tenancy::Vacant && is_ours();
        if names.is_empty() || is_a_tournament && may_replace {
            return Ok(());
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
