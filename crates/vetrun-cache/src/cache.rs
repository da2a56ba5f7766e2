//! The cache as a run uses it: trees go in, and come out verified and leased.
//!
//! Copying and hashing happen outside the lock, under a lease, so a large dataset holds nobody up.

use std::path::{Path, PathBuf};

use vetrun_input::Digest;
use vetrun_metewand::record::LeasePurpose;

use crate::catalog::Catalog;
use crate::disk::{self, Durability};
use crate::lease::{self, Lease};
use crate::object::{self, Condition, DATA};
use crate::place::Place;
use crate::{Error, ObjectId};

#[derive(Debug)]
pub struct Cache {
    pub(crate) place: Place,
}

impl Cache {
    /// Makes the folder if it is not there. Its parent must be.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        Self::with(folder, Durability::Durable)
    }

    /// One that will be thrown away, and so syncs nothing.
    pub fn temporary(folder: &Path) -> Result<Self, Error> {
        Self::with(folder, Durability::Throwaway)
    }

    fn with(folder: &Path, durability: Durability) -> Result<Self, Error> {
        let place = Place::create(folder, durability)?;
        let guard = place.lock()?;
        Catalog::open(&guard)?;
        lease::sweep(&guard)?;
        drop(guard);
        Ok(Self { place })
    }

    /// The object with this tree hash. One that is corrupt is quarantined, which is an error.
    pub fn get(&self, tree_sha256: Digest) -> Result<Option<Object>, Error> {
        let object = self.lease(ObjectId(tree_sha256))?;
        if !object.is_there()? {
            return Ok(None);
        }
        // Its publisher may have been killed before it could do this.
        Catalog::register(&self.place.lock()?, object.id, None)?;
        Ok(Some(object))
    }

    /// Copies in a folder that has this tree hash, unless the cache holds it.
    pub fn import(&self, source: &Path, tree_sha256: Digest) -> Result<Object, Error> {
        if let Some(object) = self.get(tree_sha256)? {
            return Ok(object);
        }
        let (place, id) = (&self.place, ObjectId(tree_sha256));
        let publication = Lease::take(&place.share()?, LeasePurpose::Publication, id)?;
        let staged = publication.folder().join("object");
        object::write(&staged, source, id)?;
        place.durability.sync_trees([staged.as_path()])?;

        let guard = place.lock()?;
        if !disk::rename_new(&staged, &place.object(id))? {
            drop(guard);
            return self.get(tree_sha256)?.ok_or(Error::Missing(id));
        }
        place.sync_name(&place.object(id))?;
        Catalog::register(&guard, id, None)?;
        drop(guard);
        self.lease(id)
    }

    fn lease(&self, id: ObjectId) -> Result<Object, Error> {
        let lease = Lease::take(&self.place.share()?, LeasePurpose::View, id)?;
        let folder = self.place.object(id).join(DATA);
        Ok(Object { id, folder, place: self.place.clone(), _lease: lease })
    }
}

/// A tree that was sound when it was handed out. No collection takes it while this lives.
#[derive(Debug)]
pub struct Object {
    id: ObjectId,
    folder: PathBuf,
    place: Place,
    _lease: Lease,
}

impl Object {
    pub fn tree_sha256(&self) -> Digest {
        self.id.0
    }

    /// To be read and copied. A worker must only ever be given a copy.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Keeps it from collection until someone removes that root.
    pub fn add_root(&self, name: &str) -> Result<(), Error> {
        Catalog::register(&self.place.lock()?, self.id, Some(name))
    }

    /// Reads it again, and quarantines it if it has changed.
    pub fn verify(&self) -> Result<(), Error> {
        self.is_there()?.then_some(()).ok_or(Error::Missing(self.id))
    }

    fn is_there(&self) -> Result<bool, Error> {
        let Self { id, place, .. } = self;
        let folder = place.object(*id);
        let mut condition = object::examine(&folder, *id)?;
        let mut _guard = None;
        if matches!(condition, Condition::Corrupt(_)) {
            // Another reader may have moved it meanwhile, and a sound one may be in its place.
            _guard = Some(place.lock()?);
            condition = object::examine(&folder, *id)?;
        }
        let Condition::Corrupt(cause) = condition else {
            return Ok(matches!(condition, Condition::Sound));
        };
        let cell =
            tempfile::Builder::new().prefix(&format!("{id}-")).tempdir_in(place.quarantine());
        let moved_to = cell?.keep().join("object");
        disk::rename_new(&folder, &moved_to)?;
        moved_to.ancestors().take(2).chain([&*folder]).try_for_each(|it| place.sync_name(it))?;
        Err(Error::Quarantined { id: *id, cause, moved_to })
    }
}
