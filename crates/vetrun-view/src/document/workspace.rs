//! What an attempt did to its workspace, as a diff.

use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;
use similar::{ChangeTag, TextDiff};
use vetrun_engine::{Error, Inputs, Trial};
use vetrun_input::Digest;
use vetrun_process::{Changes, Entry, Tree};
use vetrun_report::Report;

const MOST_FILES: usize = 300;
const MOST_FILE_BYTES: u64 = 1 << 20;
/// Of the lines of all of a trial's diffs.
const MOST_SHOWN_BYTES: usize = 256 << 10;
const CONTEXT_LINES: usize = 3;
/// After this a diff is still right, and may be longer than it need be.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default, Serialize)]
pub(super) struct Workspace {
    files: Vec<File>,
    /// How many more were changed, those in `.git` included.
    more: usize,
}

#[derive(Serialize)]
struct File {
    path: String,
    change: &'static str,
    /// What the lines do not say, or why there are none.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    hunks: Vec<Vec<Line>>,
    /// The part of the evidence that holds it whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    part: Option<String>,
}

/// Its numbers before and after, from 1, and its text.
#[derive(Serialize)]
struct Line(Option<usize>, Option<usize>, String);

/// Where a kind keeps the contents of files.
pub(super) struct Contents<'a> {
    pub(super) report: &'a Report,
    pub(super) trial: Trial,
    /// Of a part of the evidence, or else of an input of the run.
    pub(super) name: fn(&Digest) -> String,
}

struct Differ<'a> {
    contents: Contents<'a>,
    room: usize,
    deadline: Instant,
}

impl Workspace {
    pub(super) fn new(
        start: &Tree,
        changes: &Changes,
        contents: Contents<'_>,
    ) -> Result<Self, Error> {
        let written = changes.written.entries().map(|(path, entry)| (path, Some(entry)));
        let removed = changes.removed.iter().map(|path| (path.0.as_path(), None));
        let is_folder = |(path, now): &(&Path, Option<&Entry>)| {
            [start.get(path), *now].into_iter().flatten().all(|entry| *entry == Entry::Folder)
        };
        let mut changed = Vec::from_iter(written.chain(removed).filter(|it| !is_folder(it)));
        changed.sort_by_key(|(path, _)| *path);
        let mut differ =
            Differ { contents, room: MOST_SHOWN_BYTES, deadline: Instant::now() + PATIENCE };
        let shown = changed.iter().filter(|(path, _)| !path.starts_with(".git")).take(MOST_FILES);
        let files = shown.map(|(path, now)| differ.file(path, start.get(path), *now));
        let files = files.collect::<Result<Vec<_>, _>>()?;
        Ok(Self { more: changed.len() - files.len(), files })
    }
}

impl Differ<'_> {
    fn file(
        &mut self,
        path: &Path,
        old: Option<&Entry>,
        new: Option<&Entry>,
    ) -> Result<File, Error> {
        let (hunks, note) = match (self.text(old)?, self.text(new)?) {
            (_, Err(why)) | (Err(why), _) => (Vec::new(), Some(why)),
            (Ok(old), Ok(new)) => self.hunks(&old, &new),
        };
        let mode = match (old, new) {
            (Some(Entry::File { mode: old, .. }), Some(Entry::File { mode: new, .. })) => {
                (old != new).then(|| format!("its mode went from {old:o} to {new:o}"))
            }
            _ => None,
        };
        Ok(File {
            path: path.to_string_lossy().into_owned(),
            change: match (old, new) {
                (None, _) => "added",
                (_, None) => "removed",
                _ => "changed",
            },
            note: note.or(mode),
            hunks,
            part: match new {
                Some(Entry::File { digest, .. }) => Some((self.contents.name)(digest)),
                _ => None,
            },
        })
    }

    /// What to compare, or why there is nothing.
    fn text(&self, entry: Option<&Entry>) -> Result<Result<String, String>, Error> {
        let Contents { report, trial, name } = self.contents;
        Ok(match entry {
            None | Some(Entry::Folder) => Ok(String::new()),
            Some(Entry::Link { target }) => Ok(format!("a link to {target}\n")),
            Some(Entry::File { size, .. }) if *size > MOST_FILE_BYTES || self.room == 0 => {
                Err(format!("its {size} bytes are not compared, to keep this page small"))
            }
            Some(Entry::File { digest, size, .. }) => {
                let name = name(digest);
                let bytes =
                    report.part(trial, &name)?.map_or_else(|| report.run.input(&name), Ok)?;
                let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
                text.ok_or(format!("{size} bytes that are not UTF-8 text"))
            }
            Some(other) => Err(format!("not kept: {}", other.why_not_kept().unwrap_or_default())),
        })
    }

    fn hunks(&mut self, old: &str, new: &str) -> (Vec<Vec<Line>>, Option<String>) {
        let diff = TextDiff::configure().deadline(self.deadline).diff_lines(old, new);
        let mut hunks = Vec::new();
        for group in diff.grouped_ops(CONTEXT_LINES) {
            let mut lines = Vec::new();
            for change in group.iter().flat_map(|operation| diff.iter_changes(operation)) {
                let whole = change.value();
                // A line costs a page more than its text.
                self.room = self.room.saturating_sub(whole.len() + size_of::<Line>());
                if self.room == 0 {
                    hunks.extend((!lines.is_empty()).then_some(lines));
                    return (hunks, Some("the diff is cut short, to keep this page small".into()));
                }
                let text = match whole.strip_suffix('\n') {
                    None if change.tag() != ChangeTag::Equal
                        && !old.is_empty()
                        && !new.is_empty() =>
                    {
                        format!("{whole} ‹no line end›")
                    }
                    text => text.unwrap_or(whole).to_owned(),
                };
                let [old, new] = [change.old_index(), change.new_index()].map(|it| Some(it? + 1));
                lines.push(Line(old, new, text));
            }
            hunks.push(lines);
        }
        (hunks, None)
    }
}
