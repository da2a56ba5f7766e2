//! New files and folders. All are checked before the first is made, and none replaces anything.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::PathKind;

#[derive(Default)]
pub(super) struct Changes {
    /// A file has its text.
    planned: Vec<(PathBuf, Option<String>)>,
    made: usize,
}

pub(super) struct Obstacle {
    pub(super) path: PathBuf,
    pub(super) error: io::Error,
}

impl Obstacle {
    pub(super) fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        |error| Self { path: path.to_owned(), error }
    }

    /// Whether something is in the way.
    pub(super) fn is_conflict(&self) -> bool {
        matches!(self.error.kind(), io::ErrorKind::AlreadyExists | io::ErrorKind::NotADirectory)
    }
}

impl Changes {
    /// Plans the folder unless it is there. `found` is what `path` is taken to be.
    pub(super) fn folder(
        &mut self,
        path: &Path,
        found: io::Result<fs::Metadata>,
    ) -> Result<(), Obstacle> {
        match found {
            Ok(found) if found.is_dir() => Ok(()),
            Ok(_) => Err(Obstacle::at(path)(io::ErrorKind::NotADirectory.into())),
            Err(_) => self.plan(path, None),
        }
    }

    pub(super) fn file(&mut self, path: &Path, text: String) -> Result<(), Obstacle> {
        self.plan(path, Some(text))
    }

    fn plan(&mut self, path: &Path, text: Option<String>) -> Result<(), Obstacle> {
        match fs::symlink_metadata(path) {
            Ok(_) => Err(Obstacle::at(path)(io::ErrorKind::AlreadyExists.into())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                self.planned.push((path.to_owned(), text));
                Ok(())
            }
            Err(error) => Err(Obstacle::at(path)(error)),
        }
    }

    pub(super) fn make(&mut self) -> Result<(), Obstacle> {
        for (path, text) in &self.planned {
            let file = match text {
                Some(text) => File::create_new(path).map(|file| Some((file, text))),
                None => fs::create_dir(path).map(|()| None),
            };
            let file = file.map_err(Obstacle::at(path))?;
            self.made += 1;
            if let Some((mut file, text)) = file {
                file.write_all(text.as_bytes()).map_err(Obstacle::at(path))?;
            }
        }
        Ok(())
    }

    pub(super) fn planned(&self) -> impl Iterator<Item = (String, PathKind)> {
        self.planned.iter().map(|(path, text)| {
            let kind = if text.is_some() { PathKind::File } else { PathKind::Directory };
            (path.display().to_string(), kind)
        })
    }

    pub(super) fn made(&self) -> impl Iterator<Item = (String, PathKind)> {
        self.planned().take(self.made)
    }
}
