//! Verifying, listing, pinning and collecting. Each holds the lock throughout, so no lease or root
//! can appear between a look at an object and its deletion.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use vetrun_metewand::record::{CacheState, CacheTarget, LeasePurpose};

use crate::catalog::{Catalog, Listing};
use crate::disk::{self, At};
use crate::object::{self, Condition};
use crate::place::{Guard, Place};
use crate::{Error, ObjectId, lease};

/// A cache that exists. What only looks, a dry run included, writes nothing in it.
#[derive(Debug)]
pub struct Maintenance {
    place: Place,
}

impl Maintenance {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let place = Place::existing(folder)?.ok_or_else(|| Error::NoCache(folder.to_owned()))?;
        Ok(Self { place })
    }

    pub fn folder(&self) -> &Path {
        &self.place.root
    }

    pub fn verify(&self, ids: &BTreeSet<ObjectId>) -> Result<Vec<CacheTarget>, Error> {
        let survey = self.survey(false)?;
        let verify = |&id| {
            Ok(match object::examine(&self.place.object(id), id)? {
                Condition::Sound => survey.target(id, CacheState::Verified),
                Condition::Missing => survey.target(id, CacheState::Missing),
                Condition::Corrupt(cause) => {
                    CacheTarget { detail: Some(cause), ..survey.target(id, CacheState::Corrupt) }
                }
            })
        };
        ids.iter().map(verify).collect()
    }

    pub fn roots(&self) -> Result<Vec<CacheTarget>, Error> {
        let survey = self.survey(false)?;
        let rooted = survey.roots.iter().filter(|(_, roots)| !roots.is_empty());
        Ok(rooted.map(|(&id, _)| survey.target(id, CacheState::Retained)).collect())
    }

    pub fn add_root(&self, id: ObjectId, root: &str, dry_run: bool) -> Result<CacheTarget, Error> {
        let mut survey = self.survey(!dry_run)?;
        self.is_there(id)?.then_some(()).ok_or(Error::Missing(id))?;
        let Some(catalog) = &mut survey.catalog else {
            return Ok(survey.target(id, CacheState::WouldAddRoot));
        };
        catalog.register(id, Some(root))?;
        survey.roots.entry(id).or_default().insert(root.to_owned());
        Ok(survey.target(id, CacheState::RootAdded))
    }

    pub fn remove_root(
        &self,
        id: ObjectId,
        root: &str,
        dry_run: bool,
    ) -> Result<CacheTarget, Error> {
        let mut survey = self.survey(!dry_run)?;
        let roots = survey.roots.get_mut(&id).filter(|roots| roots.contains(root));
        let roots = roots.ok_or_else(|| Error::NoSuchRoot { id, root: root.to_owned() })?;
        let Some(catalog) = &survey.catalog else {
            return Ok(survey.target(id, CacheState::WouldRemoveRoot));
        };
        catalog.remove_root(id, root)?;
        roots.remove(root);
        Ok(survey.target(id, CacheState::RootRemoved))
    }

    /// Deletes those of `ids` that have neither root nor lease. No `ids` means all in the catalog.
    pub fn collect(
        &self,
        ids: &BTreeSet<ObjectId>,
        dry_run: bool,
    ) -> Result<Vec<CacheTarget>, Error> {
        let mut survey = self.survey(!dry_run)?;
        if let Some(&unknown) = ids.iter().find(|id| !survey.roots.contains_key(id)) {
            return Err(Error::Unknown(unknown));
        }
        let is_chosen = |id: &ObjectId| ids.is_empty() || ids.contains(id);
        let chosen = Vec::from_iter(survey.roots.keys().copied().filter(is_chosen));
        let doomed = Vec::from_iter(chosen.iter().copied().filter(|id| !survey.protects(id)));
        for &id in &doomed {
            self.is_there(id)?;
        }
        if let Some(catalog) = &mut survey.catalog {
            // What a killed collection left, even of an object that has since come back.
            chosen.iter().try_for_each(|&id| self.remove_garbage(id))?;
            self.delete(&doomed)?;
            // Last, so that the next collection knows of whatever this one does not finish.
            catalog.retire(&doomed)?;
        }
        let end = if dry_run { CacheState::WouldDelete } else { CacheState::Deleted };
        let state = |id| if survey.protects(id) { CacheState::Retained } else { end };
        Ok(chosen.iter().map(|id| survey.target(*id, state(id))).collect())
    }

    /// An object leaves its address whole, and is only then taken apart.
    fn delete(&self, ids: &[ObjectId]) -> Result<(), Error> {
        let (place, Some(&any)) = (&self.place, ids.first()) else { return Ok(()) };
        for &id in ids {
            if disk::is_taken(&place.object(id))? {
                disk::rename_new(&place.object(id), &place.garbage(id))?;
            }
        }
        place.sync_name(&place.object(any))?;
        ids.iter().try_for_each(|&id| self.remove_garbage(id))?;
        Ok(place.sync_name(&place.garbage(any))?)
    }

    fn remove_garbage(&self, id: ObjectId) -> Result<(), Error> {
        let garbage = self.place.garbage(id);
        if disk::is_taken(&garbage)? {
            fs::remove_dir_all(&garbage).at(&garbage)?;
        }
        Ok(())
    }

    /// A corrupt one is an error, and stays where it is.
    fn is_there(&self, id: ObjectId) -> Result<bool, Error> {
        match object::examine(&self.place.object(id), id)? {
            Condition::Corrupt(cause) => Err(Error::Corrupt { id, cause }),
            condition => Ok(matches!(condition, Condition::Sound)),
        }
    }

    fn survey(&self, will_write: bool) -> Result<Survey<'_>, Error> {
        let guard = if will_write { self.place.lock()? } else { self.place.share()? };
        let catalog = will_write.then(|| Catalog::open(&guard)).transpose()?;
        let roots = catalog.as_ref().map_or_else(|| Catalog::read(&guard), Catalog::list)?;
        Ok(Survey { roots, leases: lease::live(&guard)?, catalog, _guard: guard })
    }
}

/// What protects each object, for as long as the guard is held.
struct Survey<'a> {
    roots: Listing,
    leases: BTreeMap<ObjectId, BTreeSet<LeasePurpose>>,
    /// Only for what may write.
    catalog: Option<Catalog>,
    _guard: Guard<'a>,
}

impl Survey<'_> {
    fn protects(&self, id: &ObjectId) -> bool {
        self.leases.contains_key(id) || self.roots.get(id).is_some_and(|roots| !roots.is_empty())
    }

    fn target(&self, id: ObjectId, state: CacheState) -> CacheTarget {
        CacheTarget {
            id: id.to_string(),
            state,
            roots: self.roots.get(&id).into_iter().flatten().cloned().collect(),
            leases: self.leases.get(&id).into_iter().flatten().copied().collect(),
            detail: None,
        }
    }
}
