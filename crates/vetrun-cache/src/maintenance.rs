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
        let rooted = survey.listing.iter().filter(|(_, listed)| !listed.roots.is_empty());
        Ok(rooted.map(|(&id, _)| survey.target(id, CacheState::Retained)).collect())
    }

    /// Like [`Maintenance::remove_root`], it reports the roots as the change leaves them.
    pub fn add_root(&self, id: ObjectId, root: &str, dry_run: bool) -> Result<CacheTarget, Error> {
        let mut survey = self.survey(!dry_run)?;
        self.is_there(id)?.then_some(()).ok_or(Error::Missing(id))?;
        survey.listing.entry(id).or_default().roots.insert(root.to_owned());
        if dry_run {
            return Ok(survey.target(id, CacheState::WouldAddRoot));
        }
        Catalog::register(&survey.guard, id, Some(root))?;
        Ok(survey.target(id, CacheState::RootAdded))
    }

    pub fn remove_root(
        &self,
        id: ObjectId,
        root: &str,
        dry_run: bool,
    ) -> Result<CacheTarget, Error> {
        let mut survey = self.survey(!dry_run)?;
        if !survey.listing.get_mut(&id).is_some_and(|listed| listed.roots.remove(root)) {
            return Err(Error::NoSuchRoot { id, root: root.to_owned() });
        }
        if dry_run {
            return Ok(survey.target(id, CacheState::WouldRemoveRoot));
        }
        Catalog::open(&survey.guard)?.remove_root(id, root)?;
        Ok(survey.target(id, CacheState::RootRemoved))
    }

    /// Deletes those of `ids` that have neither root nor lease. No `ids` means all in the catalog.
    /// One that something else has removed is reported as missing, and forgotten.
    pub fn collect(
        &self,
        ids: &BTreeSet<ObjectId>,
        dry_run: bool,
    ) -> Result<Vec<CacheTarget>, Error> {
        let survey = self.survey(!dry_run)?;
        if let Some(&unknown) = ids.iter().find(|id| !survey.listing.contains_key(id)) {
            return Err(Error::Unknown(unknown));
        }
        let (mut chosen, mut doomed, mut targets) = (Vec::new(), Vec::new(), Vec::new());
        for (&id, listed) in
            survey.listing.iter().filter(|(id, _)| ids.is_empty() || ids.contains(id))
        {
            let is_kept = !listed.roots.is_empty() || survey.leases.contains_key(&id);
            let state = match dry_run {
                _ if is_kept => CacheState::Retained,
                _ if !self.is_there(id)? && !listed.is_pending => CacheState::Missing,
                true => CacheState::WouldDelete,
                false => CacheState::Deleted,
            };
            chosen.push(id);
            doomed.extend((!is_kept).then_some(id));
            targets.push(survey.target(id, state));
        }
        if !dry_run {
            let mut catalog = Catalog::open(&survey.guard)?;
            catalog.begin_collection(&doomed)?;
            // What a killed collection left, even of an object that has since come back.
            chosen.iter().try_for_each(|&id| self.remove_garbage(id))?;
            self.delete(&doomed)?;
            catalog.end_collection(&chosen, &doomed)?;
        }
        Ok(targets)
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
        let listing =
            if will_write { Catalog::open(&guard)?.list() } else { Catalog::read(&guard) };
        Ok(Survey { listing: listing?, leases: lease::live(&guard)?, guard })
    }
}

/// What protects each object, for as long as the guard is held.
struct Survey<'a> {
    listing: Listing,
    leases: BTreeMap<ObjectId, BTreeSet<LeasePurpose>>,
    guard: Guard<'a>,
}

impl Survey<'_> {
    fn target(&self, id: ObjectId, state: CacheState) -> CacheTarget {
        CacheTarget {
            id: id.to_string(),
            state,
            roots: self.listing.get(&id).into_iter().flat_map(|it| it.roots.clone()).collect(),
            leases: self.leases.get(&id).into_iter().flatten().copied().collect(),
            detail: None,
        }
    }
}
