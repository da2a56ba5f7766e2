//! The mark of a file's one writer.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::system;

/// A lock on a file's first byte, which the kernel lifts when its holder dies.
///
/// SQLite locks other bytes, so this can sit on the database itself and needs no second file.
/// Closing any descriptor of a file drops the process's SQLite locks on it: take, test and drop
/// this outside transactions.
#[derive(Debug)]
pub struct WriterLock {
    _file: File,
}

impl WriterLock {
    /// `None` if another process holds it.
    pub fn take(path: &Path) -> io::Result<Option<Self>> {
        let file = File::options().write(true).open(path)?;
        match system::lock_first_byte(&file) {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    pub fn is_held(path: &Path) -> io::Result<bool> {
        system::first_byte_is_locked(&File::open(path)?)
    }
}
