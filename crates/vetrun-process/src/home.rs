//! Files in a home that a child has been in. It may have left links to what it could not reach
//! itself, so none is followed. No process may be at work there meanwhile.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use crate::{Folders, MAX_OUTPUT_BYTES, scratch};

impl Folders {
    pub fn write_in_home(&self, relative: &Path, contents: &[u8]) -> io::Result<()> {
        fs::write(self.clear_in_home(relative)?, contents)
    }

    pub fn link_in_home(&self, relative: &Path, target: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, self.clear_in_home(relative)?)
    }

    /// Makes real folders down to a place, and removes what is there.
    fn clear_in_home(&self, relative: &Path) -> io::Result<PathBuf> {
        let mut place = self.home.clone();
        for step in relative {
            if !place.symlink_metadata().is_ok_and(|found| found.is_dir()) {
                let _ = fs::remove_file(&place);
                fs::create_dir(&place)?;
            }
            scratch::unlock(&place);
            place.push(step);
        }
        if fs::remove_file(&place).is_err() {
            scratch::remove(&place);
        }
        Ok(place)
    }

    /// The plain files at or below `relative` whose names end in `suffix`, by their path from the
    /// home. Those that would make the total too large are left out.
    pub fn read_in_home(&self, relative: &str, suffix: &str) -> BTreeMap<String, Vec<u8>> {
        let (root, mut room) = (self.home.join(relative), MAX_OUTPUT_BYTES as u64);
        if !root.canonicalize().is_ok_and(|real| real == root) {
            return BTreeMap::new();
        }
        let read = |found: walkdir::DirEntry| {
            let name = found
                .path()
                .strip_prefix(&self.home)
                .ok()?
                .to_str()
                .filter(|name| name.ends_with(suffix))?;
            room = room.checked_sub(found.metadata().ok().filter(fs::Metadata::is_file)?.len())?;
            Some((name.to_owned(), fs::read(found.path()).ok()?))
        };
        WalkDir::new(root).into_iter().flatten().filter_map(read).collect()
    }
}
