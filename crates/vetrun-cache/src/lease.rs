//! Leases. One is live exactly while its receipt is locked, so the kernel ends it with its owner,
//! and neither a process id nor a clock has a say.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use vetrun_metewand::Version1;
use vetrun_metewand::record::{self, LeasePurpose};

use crate::ObjectId;
use crate::artifact::encode;

use crate::disk::{self, At};
use crate::place::Guard;

const PREFIX: &str = "lease-";
const RECEIPT: &str = "lease.json";
const MAX_RECEIPT_BYTES: u64 = 4096;

/// Keeps an object from being collected. Its folder is also where its owner stages.
#[derive(Debug)]
pub(crate) struct Lease {
    // Closed first: NFS cannot remove a folder that holds an open file.
    _receipt: File,
    folder: TempDir,
}

impl Lease {
    /// Under the guard nobody can meet a receipt that is half written or not yet locked.
    pub(crate) fn take(guard: &Guard<'_>, purpose: LeasePurpose, id: ObjectId) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(guard.place.leases())?;
        let path = folder.path().join(RECEIPT);
        let mut receipt = File::create_new(&path).at(&path)?;
        let claim = record::Lease {
            schema_version: Version1,
            purpose,
            owner_pid: std::process::id(),
            tree_sha256: id.0,
        };
        receipt.write_all(&encode(&claim)?).and_then(|()| receipt.lock()).at(&path)?;
        Ok(Self { _receipt: receipt, folder })
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }
}

/// What each object is leased for at present.
pub(crate) fn live(guard: &Guard<'_>) -> io::Result<BTreeMap<ObjectId, BTreeSet<LeasePurpose>>> {
    let mut leased = BTreeMap::<_, BTreeSet<_>>::new();
    for folder in folders(guard)? {
        let Some(receipt) = held(&folder)? else { continue };
        let mut bytes = Vec::new();
        receipt.take(MAX_RECEIPT_BYTES).read_to_end(&mut bytes).at(&folder)?;
        // It could be for any object, so it cannot be passed over.
        let claim: record::Lease = record::read(&bytes).map_err(|cause| {
            disk::flaw(format!("the live lease {} is invalid: {cause}", folder.display()))
        })?;
        leased.entry(ObjectId(claim.tree_sha256)).or_default().insert(claim.purpose);
    }
    Ok(leased)
}

/// Removes the leases of dead owners, with what they had staged. What stays is only litter.
pub(crate) fn sweep(guard: &Guard<'_>) -> io::Result<()> {
    for folder in folders(guard)? {
        if matches!(held(&folder), Ok(None)) {
            let _ = fs::remove_dir_all(folder);
        }
    }
    Ok(())
}

fn folders(guard: &Guard<'_>) -> io::Result<Vec<PathBuf>> {
    let leases = guard.place.leases();
    let mut folders = Vec::new();
    for found in fs::read_dir(&leases).at(&leases)? {
        let found = found?;
        if found.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) {
            folders.push(found.path());
        }
    }
    Ok(folders)
}

/// The receipt, if its owner lives. An owner ends a lease without the guard, so it may be gone.
fn held(folder: &Path) -> io::Result<Option<File>> {
    let path = folder.join(RECEIPT);
    let receipt = match File::open(&path) {
        Err(error) if disk::is_flaw(&error) => return Ok(None),
        opened => opened.at(&path)?,
    };
    // Shared, so that two who look at once do not take each other for the owner.
    match receipt.try_lock_shared() {
        Ok(()) => Ok(None),
        Err(TryLockError::WouldBlock) => Ok(Some(receipt)),
        Err(TryLockError::Error(error)) => Err(error).at(&path),
    }
}
