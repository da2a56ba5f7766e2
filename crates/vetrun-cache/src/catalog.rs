//! Which objects are the cache's to delete, and the roots that keep them.
//!
//! It is only ever opened under the cache's lock. Like a run file it has a rollback journal, which
//! works on a network filesystem.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fs, io};

use rusqlite::{Connection, OptionalExtension};
use vetrun_input::Digest;

use crate::disk::{At, Durability};
use crate::place::Guard;
use crate::{Error, ObjectId};

const FILE: &str = "cache.sqlite3";
/// Spells `vetc`.
const APPLICATION_ID: u32 = 0x7665_7463;
const VERSION: u32 = 1;
const TABLES: &str = "
    CREATE TABLE objects (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
    CREATE TABLE roots (
        object TEXT NOT NULL REFERENCES objects,
        name TEXT NOT NULL,
        PRIMARY KEY (object, name)
    ) STRICT, WITHOUT ROWID;
    CREATE TABLE downloads (sha256 TEXT PRIMARY KEY, tree TEXT NOT NULL) STRICT, WITHOUT ROWID;";

/// Every catalogued object, with its roots.
pub(crate) type Listing = BTreeMap<ObjectId, BTreeSet<String>>;

#[derive(Debug)]
pub(crate) struct Catalog(Connection);

impl Catalog {
    /// The guard must be one of `Place::lock`.
    pub(crate) fn open(guard: &Guard<'_>) -> Result<Self, Error> {
        Self::at(&guard.place.root.join(FILE), guard.place.durability)
    }

    /// Reads a copy, since SQLite would change the files to undo what a killed writer left.
    pub(crate) fn read(guard: &Guard<'_>) -> Result<Listing, Error> {
        let copies = tempfile::tempdir()?;
        for name in ["", "-journal", "-wal"].map(|suffix| format!("{FILE}{suffix}")) {
            let original = guard.place.root.join(&name);
            match fs::read(&original) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                bytes => fs::write(copies.path().join(name), bytes.at(&original)?)?,
            }
        }
        Self::at(&copies.path().join(FILE), Durability::Throwaway)?.list()
    }

    fn at(path: &Path, durability: Durability) -> Result<Self, Error> {
        let database = Connection::open(path)?;
        let synchronous = if durability == Durability::Durable { "EXTRA" } else { "OFF" };
        database.pragma_update(None, "synchronous", synchronous)?;
        let marks = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                     FROM pragma_application_id, pragma_user_version";
        match database.query_row(marks, [], |row| <(u32, u32, u32)>::try_from(row))? {
            (APPLICATION_ID, VERSION, _) => {}
            (APPLICATION_ID, version, _) => return Err(Error::NewerCatalog(version)),
            (0, 0, 0) => database.execute_batch(&format!(
                "BEGIN; {TABLES}
                 PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION}; COMMIT"
            ))?,
            _ => return Err(Error::ForeignCatalog),
        }
        Ok(Self(database))
    }

    pub(crate) fn list(&self) -> Result<Listing, Error> {
        let mut query =
            self.0.prepare("SELECT id, name FROM objects LEFT JOIN roots ON object = id")?;
        let mut listing = Listing::new();
        for row in query.query_map([], |row| <(String, Option<String>)>::try_from(row))? {
            let (id, root) = row?;
            listing.entry(id.parse().map_err(io::Error::other)?).or_default().extend(root);
        }
        Ok(listing)
    }

    /// Catalogues an object that has just been verified, with a root if one is given.
    pub(crate) fn register(&mut self, id: ObjectId, root: Option<&str>) -> Result<(), Error> {
        let (change, id) = (self.0.transaction()?, id.to_string());
        change.execute("INSERT OR IGNORE INTO objects VALUES (?)", [&id])?;
        if let Some(root) = root {
            change.execute("INSERT OR IGNORE INTO roots VALUES (?, ?)", (&id, root))?;
        }
        Ok(change.commit()?)
    }

    pub(crate) fn remove_root(&self, id: ObjectId, root: &str) -> Result<(), Error> {
        self.0
            .execute("DELETE FROM roots WHERE object = ? AND name = ?", (id.to_string(), root))?;
        Ok(())
    }

    pub(crate) fn tree_of_download(&self, sha256: Digest) -> Result<Option<Digest>, Error> {
        let query = "SELECT tree FROM downloads WHERE sha256 = ?";
        let tree = self.0.query_row(query, [sha256.to_string()], |row| row.get::<_, String>(0));
        Ok(tree.optional()?.and_then(|tree| tree.parse().ok()))
    }

    pub(crate) fn note_download(&self, sha256: Digest, tree: Digest) -> Result<(), Error> {
        let row = [sha256.to_string(), tree.to_string()];
        self.0.execute("INSERT OR REPLACE INTO downloads VALUES (?, ?)", row)?;
        Ok(())
    }

    pub(crate) fn retire(&mut self, ids: &[ObjectId]) -> Result<(), Error> {
        let change = self.0.transaction()?;
        for id in ids {
            change.execute("DELETE FROM objects WHERE id = ?", [id.to_string()])?;
        }
        Ok(change.commit()?)
    }
}
