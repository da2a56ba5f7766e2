//! Waza's hooks: words with no shell, as scripts of ours.

use std::borrow::Cow;
use std::path::Path;

use serde::Deserialize;
use vetrun_input::{Located, Reader, Span};

use crate::check::Text;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct HooksFile {
    pub(super) before_run: Vec<HookFile>,
    pub(super) after_run: Vec<HookFile>,
    pub(super) before_task: Vec<HookFile>,
    pub(super) after_task: Vec<HookFile>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct HookFile {
    command: Located<Text>,
    working_directory: Option<String>,
    #[serde(default)]
    exit_codes: Vec<u16>,
    #[serde(default)]
    error_on_fail: bool,
}

#[derive(Clone)]
pub(crate) struct Hook {
    pub(crate) command: String,
    /// One line, which succeeds if the command ends with a code that is allowed.
    pub(crate) script: String,
    pub(crate) is_vital: bool,
}

impl HookFile {
    /// `directory` is the process's.
    pub(super) fn all(files: &[Self], directory: &Path, reader: &mut Reader) -> Vec<Hook> {
        files.iter().map(|file| file.hook(directory, reader)).collect()
    }

    fn hook(&self, directory: &Path, reader: &mut Reader) -> Hook {
        let Located { value: Text(command), span } = &self.command;
        let directory = directory.join(self.working_directory.as_deref().unwrap_or("."));
        let directory = shell_words([directory.to_string_lossy()], *span, reader);
        let words = shell_words(command.split_whitespace(), *span, reader);
        let codes = Vec::from_iter(self.exit_codes.iter().map(u16::to_string)).join("|");
        let codes = if codes.is_empty() { "0" } else { &codes };
        let script = format!(
            "(cd {directory} || exit; (exec {words}) && code=0 || code=$?; \
             case $code in {codes}) ;; *) echo \"it exited with code $code\" >&2; exit 1;; esac)"
        );
        Hook { command: command.clone(), script, is_vital: self.error_on_fail }
    }
}

/// The hooks as the lines of a `setup`, which stops only at a vital one.
pub(super) fn setup(hooks: &[Hook]) -> impl Iterator<Item = String> {
    let otherwise = |hook: &Hook| if hook.is_vital { "exit" } else { "true" };
    hooks.iter().map(move |hook| format!("{} || {}", hook.script, otherwise(hook)))
}

/// As a `teardown`, whose failure is a warning.
pub(super) fn teardown(hooks: &[Hook]) -> Vec<String> {
    let lines = hooks.iter().map(|hook| format!("{} || failed=1", hook.script));
    lines.chain(hooks.first().map(|_| r#"exit "${failed:-0}""#.to_owned())).collect()
}

/// Words that a shell reads as they are.
pub(crate) fn shell_words<T: AsRef<str>>(
    words: impl IntoIterator<Item = T>,
    span: Span,
    reader: &mut Reader,
) -> String {
    let quote = |word: T| shlex::try_quote(word.as_ref()).map(Cow::into_owned);
    let quoted: Result<Vec<String>, _> = words.into_iter().map(quote).collect();
    let refuse = |_| reader.error(span, "this holds a NUL character", "remove it");
    quoted.map_err(refuse).unwrap_or_default().join(" ")
}
