//! What each recipe gave when it was first built. An entry outlives its object, so that a rebuild
//! which gives other bytes is noticed.

use std::fs;
use std::io;
use std::path::Path;

use vetrun_input::Digest;
use vetrun_metewand::record::{self, DatasetCacheEntry, LeasePurpose};
use vetrun_metewand::{Id, kind};

use crate::artifact::{encode, verify_artifact};

use crate::disk::{self, At, flaw};
use crate::lease::Lease;
use crate::{Cache, Error, Object, ObjectId, Staged};

const ENTRY: &str = "dataset.json";

type DerivationId = Id<kind::DatasetDerivation>;

impl Cache {
    pub fn derivation(&self, id: DerivationId) -> Result<Option<DatasetCacheEntry>, Error> {
        let folder = self.place.derivation(id);
        if !disk::is_taken(&folder)? {
            return Ok(None);
        }
        read(&folder, id).map(Some).map_err(|error| match disk::is_flaw(&error) {
            true => Error::CorruptDerivation { folder, cause: error.to_string() },
            false => error.into(),
        })
    }

    /// The tree hash that a recipe has for the download with this digest. The download itself is
    /// not kept, but with this its dataset can be found with no network.
    pub fn tree_of_download(&self, sha256: Digest) -> Option<Digest> {
        fs::read_to_string(self.place.download(sha256)).ok()?.parse().ok()
    }

    /// A note that is lost or cut short only costs a download, so it is written plainly.
    pub fn note_download(&self, sha256: Digest, tree_sha256: Digest) -> Result<(), Error> {
        let note = self.place.download(sha256);
        note.parent().map(fs::create_dir_all).transpose().at(&note)?;
        Ok(fs::write(&note, tree_sha256.to_string()).at(&note)?)
    }

    /// Stores what a recipe gave, which is in `output`. The first entry for a recipe stays.
    pub fn publish(&self, entry: &DatasetCacheEntry, output: &Path) -> Result<Object, Error> {
        let (id, built) = (entry.receipt.derivation_id, entry.receipt.output.sha256);
        let (place, folder) = (&self.place, self.place.derivation(id));
        let agree = |first: DatasetCacheEntry| match first.receipt.output.sha256 {
            first if first == built => Ok(()),
            first => Err(Error::Conflict { folder: folder.clone(), first, built }),
        };
        let first = self.derivation(id)?.map(agree).transpose()?;
        let object = self.import(output, built)?;
        if first.is_some() {
            return Ok(object);
        }

        let mapping = Lease::take(&place.share()?, LeasePurpose::Mapping, ObjectId(built))?;
        let staged = Staged::within(mapping.folder())?;
        staged.write(ENTRY, &encode(entry)?)?;
        let sealed = staged.seal()?;
        place.durability.sync_trees([sealed.path()])?;
        if !sealed.move_to(&folder)? {
            self.derivation(id)?.map(agree).transpose()?;
        }
        place.sync_name(&folder)?;
        Ok(object)
    }
}

fn read(folder: &Path, id: DerivationId) -> io::Result<DatasetCacheEntry> {
    verify_artifact(folder)?;
    let entry: DatasetCacheEntry = record::read(&fs::read(folder.join(ENTRY)).at(folder)?)
        .map_err(|cause| flaw(format!("`{ENTRY}` is invalid: {cause}")))?;
    let recipe = serde_json::to_value(&entry.receipt.derivation)?;
    match entry.receipt.derivation_id == id && Id::of(recipe) == id {
        true => Ok(entry),
        false => Err(flaw("it is the entry of another recipe")),
    }
}
