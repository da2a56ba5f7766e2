//! Which objects are the cache's to delete, the roots that keep them, and collections under way.
//!
//! It is only ever opened under the cache's lock. Its columns have the names that Metewand's have,
//! so a cache that Metewand made can be used in place. One that is made here has a rollback journal,
//! which works on a network filesystem.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::Path;

use rusqlite::Connection;
use vetrun_input::Digest;

use crate::artifact::MANIFEST;
use crate::disk::{At, Durability};
use crate::place::Guard;
use crate::{Error, ObjectId};

const FILE: &str = "cache.sqlite3";
const VERSION: u32 = 1;
const TABLES: &str = "
    CREATE TABLE objects (tree_sha256 TEXT PRIMARY KEY, manifest_sha256 TEXT NOT NULL) STRICT;
    CREATE TABLE roots (
        tree_sha256 TEXT NOT NULL REFERENCES objects,
        name TEXT NOT NULL,
        PRIMARY KEY (tree_sha256, name)
    ) STRICT;
    CREATE TABLE gc_pending (tree_sha256 TEXT PRIMARY KEY REFERENCES objects, detached INT) STRICT;";

pub(crate) type Listing = BTreeMap<ObjectId, Listed>;

#[derive(Debug, Default)]
pub(crate) struct Listed {
    pub(crate) roots: BTreeSet<String>,
    /// Whether a collection set out to delete it, and was killed.
    pub(crate) is_pending: bool,
}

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
        let marks =
            "SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version";
        match database.query_row(marks, [], |row| <(u32, u32)>::try_from(row))? {
            (VERSION, _) => {}
            (0, 0) => database.execute_batch(&format!(
                "BEGIN; {TABLES} PRAGMA user_version = {VERSION}; COMMIT"
            ))?,
            (version, _) => return Err(Error::UnknownCatalog(version)),
        }
        Ok(Self(database))
    }

    pub(crate) fn list(&self) -> Result<Listing, Error> {
        let mut query = self.0.prepare(
            "SELECT tree_sha256, name, tree_sha256 IN (SELECT tree_sha256 FROM gc_pending)
             FROM objects LEFT JOIN roots USING (tree_sha256)",
        )?;
        let mut listing = Listing::new();
        for row in query.query_map([], |row| <(String, Option<String>, bool)>::try_from(row))? {
            let (tree, root, is_pending) = row?;
            let listed =
                listing.entry(ObjectId(tree.parse().map_err(io::Error::other)?)).or_default();
            listed.roots.extend(root);
            listed.is_pending = is_pending;
        }
        Ok(listing)
    }

    /// Catalogues an object that has just been verified, with a root if one is given.
    pub(crate) fn register(
        guard: &Guard<'_>,
        id: ObjectId,
        root: Option<&str>,
    ) -> Result<(), Error> {
        let manifest = guard.place.object(id).join(MANIFEST);
        let manifest = File::open(&manifest).and_then(Digest::of_reader).at(&manifest)?;
        let (mut catalog, tree) = (Self::open(guard)?, id.0.to_string());
        let change = catalog.0.transaction()?;
        change.execute(
            "INSERT OR IGNORE INTO objects (tree_sha256, manifest_sha256) VALUES (?, ?)",
            (&tree, manifest.to_string()),
        )?;
        if let Some(root) = root {
            change.execute(
                "INSERT OR IGNORE INTO roots (tree_sha256, name) VALUES (?, ?)",
                (&tree, root),
            )?;
        }
        Ok(change.commit()?)
    }

    pub(crate) fn remove_root(&self, id: ObjectId, root: &str) -> Result<(), Error> {
        let removal = "DELETE FROM roots WHERE tree_sha256 = ? AND name = ?";
        self.0.execute(removal, (id.0.to_string(), root))?;
        Ok(())
    }

    pub(crate) fn begin_collection(&mut self, doomed: &[ObjectId]) -> Result<(), Error> {
        self.change(&[(
            "INSERT OR IGNORE INTO gc_pending (tree_sha256, detached) VALUES (?, 0)",
            doomed,
        )])
    }

    pub(crate) fn end_collection(
        &mut self,
        all: &[ObjectId],
        gone: &[ObjectId],
    ) -> Result<(), Error> {
        self.change(&[
            ("DELETE FROM gc_pending WHERE tree_sha256 = ?", all),
            ("DELETE FROM objects WHERE tree_sha256 = ?", gone),
        ])
    }

    /// Runs each statement for each of its objects, in one transaction.
    fn change(&mut self, statements: &[(&str, &[ObjectId])]) -> Result<(), Error> {
        let change = self.0.transaction()?;
        for (statement, ids) in statements {
            let mut statement = change.prepare(statement)?;
            ids.iter().try_for_each(|id| statement.execute([id.0.to_string()]).map(drop))?;
        }
        Ok(change.commit()?)
    }
}
