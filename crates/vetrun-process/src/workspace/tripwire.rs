//! Finds out whether a program reaches for a path.

use std::io;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::PathBuf;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, utimensat};

/// A link to nowhere. The kernel notes when a link is followed, as it does for no failed lookup.
#[derive(Debug)]
pub struct Tripwire {
    place: PathBuf,
    /// A filesystem can be mounted to note no access.
    can_tell: bool,
}

impl Tripwire {
    pub fn lay(place: PathBuf) -> io::Result<Self> {
        symlink("/nonexistent", &place)?;
        let mut wire = Self { place, can_tell: true };
        wire.reset()?;
        let _ = wire.place.metadata();
        wire.can_tell = wire.was_touched();
        wire.reset().map(|()| wire)
    }

    fn reset(&self) -> io::Result<()> {
        let epoch = Timespec { tv_sec: 0, tv_nsec: 0 };
        let times = Timestamps { last_access: epoch, last_modification: epoch };
        Ok(utimensat(CWD, &self.place, &times, AtFlags::SYMLINK_NOFOLLOW)?)
    }

    /// Also true where that cannot be told.
    pub fn was_touched(&self) -> bool {
        !self.can_tell || !self.place.symlink_metadata().is_ok_and(|link| link.atime() == 0)
    }
}
