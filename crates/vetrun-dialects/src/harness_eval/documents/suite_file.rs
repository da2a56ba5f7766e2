//! What the stages after `run` read of a suite's own file.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use vetrun_input::{Count, Digest, Located, Problems, Reader, Unread};

use super::envelope::Projection;

/// The suite's file: `named` itself, or the one in that folder.
pub(in crate::harness_eval) fn at(named: &Path) -> PathBuf {
    if named.is_dir() { named.join("suite.yaml") } else { named.to_owned() }
}

pub(super) struct SuiteFile {
    /// As the command line has it.
    pub(super) named: PathBuf,
    pub(super) path: PathBuf,
    pub(super) digest: Digest,
    pub(super) adapter: Option<String>,
    pub(super) pipeline: Option<Pipeline>,
}

/// A step is there if its key is. Its paths start from the suite's folder.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Pipeline {
    pub(super) run: Option<RunStep>,
    pub(super) grade: Option<GradeStep>,
    pub(super) envelope: Option<EnvelopeStep>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct RunStep {
    pub(super) output: Option<String>,
    pub(super) max_concurrent: Option<Count>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct GradeStep {
    pub(super) input: Option<String>,
    pub(super) output: Option<String>,
    pub(super) max_concurrent: Option<Count>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct EnvelopeStep {
    pub(super) report: Option<String>,
    pub(super) grading: Option<String>,
    pub(super) output: Option<String>,
    pub(super) projection: Option<Projection>,
    pub(super) include_raw_stream_events: bool,
    pub(super) no_transcript: bool,
}

impl SuiteFile {
    /// With its warnings.
    pub(super) fn read(named: &Path) -> Result<(Self, Problems), Problems> {
        let (mut reader, path) = (Reader::new(true).as_javascript(), at(named));
        let file = reader.parse(&path, None).and_then(|root| {
            let bytes = std::fs::read(&path).map_err(|error| {
                reader.error(root.span(), error.to_string(), "check the file");
            });
            Some(Self {
                named: named.to_owned(),
                digest: Digest::of(&bytes.ok()?),
                adapter: root.get("adapter").and_then(|it| it.text()).map(|name| name.value),
                pipeline: root.get("pipeline").and_then(|block| pipeline(&mut reader, &block)),
                path: path.clone(),
            })
        });
        reader.finish(file)
    }

    pub(super) fn resolve(&self, written: impl AsRef<Path>) -> PathBuf {
        match (written.as_ref().strip_prefix("~"), std::env::home_dir()) {
            (Ok(below), Some(home)) => home.join(below),
            _ => self.path.parent().unwrap_or(Path::new("")).join(written),
        }
    }

    /// Where its pipeline's grade step writes, if it has one.
    pub(super) fn grading_output(&self) -> Option<PathBuf> {
        let step = self.pipeline.as_ref()?.grade.as_ref()?;
        Some(self.resolve(step.output.as_deref().unwrap_or("grading.json")))
    }
}

fn pipeline(reader: &mut Reader, block: &Unread) -> Option<Pipeline> {
    // It would be read as absent, and a step that is silently left out gates nothing.
    let is_bare = |key: &Located<String>| block.get(key).is_some_and(|it| it.items().is_empty());
    for key in block.keys().filter(is_bare) {
        reader.error(key.span, "this step has no value", format!("write `{key}: {{}}`"));
    }
    reader.decode(block, None)
}
