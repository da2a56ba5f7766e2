//! What can go wrong with a cache.

use std::io;
use std::path::PathBuf;

use vetrun_input::Digest;

use crate::ObjectId;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("cannot use the cache's catalog: {0}")]
    Catalog(#[from] rusqlite::Error),
    #[error("{} is not a cache", .0.display())]
    NoCache(PathBuf),
    #[error("the cache's catalog is of version {0}, which this vetrun cannot read")]
    UnknownCatalog(u32),
    #[error("{0} is not in the cache's catalog")]
    Unknown(ObjectId),
    #[error("{0} is not in the cache")]
    Missing(ObjectId),
    #[error("{id} has no root `{root}`")]
    NoSuchRoot { id: ObjectId, root: String },
    #[error("{id} is corrupt: {cause}")]
    Corrupt { id: ObjectId, cause: String },
    #[error("{id} is corrupt, and was moved to {}: {cause}", moved_to.display())]
    Quarantined { id: ObjectId, cause: String, moved_to: PathBuf },
    #[error("the cache's record of this recipe is corrupt: {cause}")]
    CorruptDerivation { folder: PathBuf, cause: String },
    #[error("this recipe first gave the tree {first}, and has now given {built}")]
    Conflict { folder: PathBuf, first: Digest, built: Digest },
}

impl Error {
    pub fn next_step(&self) -> String {
        match self {
            Self::Io(_) | Self::Catalog(_) => {
                "check the cache's path, its permissions and the free space there".to_owned()
            }
            Self::NoCache(_) => "give the folder that `run --cache-dir` was given".to_owned(),
            Self::UnknownCatalog(_) => "use a newer vetrun, or another cache folder".to_owned(),
            Self::Unknown(_) | Self::NoSuchRoot { .. } => {
                "`cache roots` lists the objects and their roots".to_owned()
            }
            Self::Missing(_) | Self::Quarantined { .. } => {
                "run the benchmark again, which stores it anew".to_owned()
            }
            Self::Corrupt { id, .. } => format!("move objects/{id} out of the cache"),
            Self::CorruptDerivation { folder, .. } => {
                format!("remove {} to build the dataset anew", folder.display())
            }
            Self::Conflict { folder, .. } => format!(
                "make the materializer deterministic, or remove {} to accept the new bytes",
                folder.display()
            ),
        }
    }
}
