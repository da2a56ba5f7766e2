//! Files beside the suite that checks name. They are the answer key, so no agent sees them.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use vetrun_engine::Store;
use vetrun_input::{Digest, Located, Shorthand, ShorthandFor, Validator};
use vetrun_process::{Stash, Supervisor, Tree};

use crate::Unready;

/// A verifier's or a snapshot's file or folder.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline, description = "")]
pub(crate) struct Reference {
    pub(crate) written: Located<String>,
    /// Canonical, once the suite is loaded.
    #[serde(skip)]
    pub(crate) path: PathBuf,
    #[serde(skip)]
    pub(crate) is_folder: bool,
}

impl Reference {
    pub(super) fn to(written: Located<String>) -> Self {
        Self { written, path: PathBuf::new(), is_folder: false }
    }
}

/// A JSON Schema. Loading a suite reads each one that is named by its file.
#[derive(Clone, Debug)]
pub(crate) enum Schema {
    Read(Arc<Validator>),
    Named(Located<String>),
}

impl Schema {
    /// Why the value does not fit.
    pub(super) fn objection(&self, value: &Value) -> Option<String> {
        match self {
            Self::Read(validator) => validator.objection(value),
            Self::Named(file) => Some(format!("{file} was not read")),
        }
    }
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Read(validator) => validator.schema().serialize(serializer),
            Self::Named(file) => file.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Schema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Shorthand::deserialize(deserializer).map(|Shorthand(InPlace(schema))| schema)
    }
}

impl JsonSchema for Schema {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "JsonSchema".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": ["object", "string"]})
    }
}

struct InPlace(Schema);

impl<'de> Deserialize<'de> for InPlace {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Validator::deserialize(deserializer)
            .map(|validator| Self(Schema::Read(Arc::new(validator))))
    }
}

impl ShorthandFor for InPlace {
    type Short = Located<String>;

    fn expand(file: Located<String>) -> Self {
        Self(Schema::Named(file))
    }
}

/// The references of a suite as they were when grading started.
pub(crate) struct References {
    stash: Stash,
    trees: HashMap<PathBuf, (Tree, Digest)>,
}

impl References {
    pub(crate) fn copy<'a>(
        references: impl Iterator<Item = &'a Reference>,
        supervisor: &Supervisor,
    ) -> Result<Self, Unready> {
        let (stash, mut trees) = (supervisor.stash()?, HashMap::new());
        let is_own =
            |path: &Path| path.ends_with(Store::DEFAULT) || path == supervisor.scratch_root();
        for Reference { path, .. } in references {
            if !trees.contains_key(path) {
                let tree = stash.add(path, is_own).map_err(Unready::cannot_copy)?;
                let digest = tree.digest();
                trees.insert(path.clone(), (tree, digest));
            }
        }
        Ok(Self { stash, trees })
    }

    pub(crate) fn digest(&self, reference: &Reference) -> Option<Digest> {
        self.trees.get(&reference.path).map(|(_, digest)| *digest)
    }

    /// What a folder holds, or a file alone under its own name.
    pub(super) fn tree(&self, reference: &Reference) -> io::Result<&Tree> {
        let copied = self.trees.get(&reference.path).map(|(tree, _)| tree);
        copied.ok_or_else(|| io::Error::other(format!("{} was not copied", reference.written)))
    }

    pub(super) fn read(&self, digest: &Digest) -> io::Result<Vec<u8>> {
        self.stash.read(digest)
    }
}
