//! A shell command of the user's own that runs outside the sandbox.

use std::fs::File;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::json;
use vetrun_input::{Digest, Located, ShellText};

use super::load::Loader;

/// A file that a command names is its code if it ends so or is executable. Others may be logs.
const CODE: [&str; 9] = ["sh", "bash", "py", "js", "mjs", "cjs", "ts", "rb", "sql"];

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Hook {
    pub(crate) text: String,
    /// Of the file that holds it.
    pub(crate) folder: PathBuf,
}

impl Hook {
    /// The shell's option. As for a `run` check, a block stops at its first failure.
    pub(crate) fn strictness(&self) -> &'static str {
        if self.text.contains('\n') { "-e" } else { "+e" }
    }

    /// Its text, and the contents of the scripts of the project that it names.
    pub(crate) fn identity(&self) -> Digest {
        let words = self.text.split(|c: char| c.is_whitespace() || "\"';&|<>()".contains(c));
        let own = words.filter(|word| !word.is_empty() && !word.starts_with('/'));
        let scripts = own.filter_map(|word| digest_of_code(&self.folder.join(word)));
        Digest::of_json("vetrun hook 1", &json!([self.text, scripts.collect::<Vec<_>>()]))
    }
}

pub(crate) fn digest_of_code(path: &Path) -> Option<Digest> {
    let mode = path.metadata().ok().filter(|found| found.is_file())?.permissions().mode();
    let is_code =
        mode & 0o100 != 0 || CODE.iter().any(|end| path.extension() == Some(end.as_ref()));
    Digest::of_reader(File::open(is_code.then_some(path)?).ok()?).ok()
}

impl Loader<'_> {
    pub(super) fn hook(&mut self, written: Option<Located<ShellText>>) -> Option<Hook> {
        let Located { value: text, span } = written?;
        if text.trim().is_empty() {
            self.reader.error(span, "this command is empty", "fill it in, or remove it");
        }
        let folder = self.reader.folder_of(span).join(".");
        Some(Hook { text: text.into(), folder: std::path::absolute(&folder).unwrap_or(folder) })
    }
}
