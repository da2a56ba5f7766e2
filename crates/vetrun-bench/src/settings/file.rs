//! The file's format. Like the manifest it has keys in kebab case, and a section for each role.

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer};
use vetrun_input::{Digest, Located, OneOrMore, TimeLimit, invalid};
use vetrun_metewand::record::{DatamongerDataset, Verification};
use vetrun_metewand::{Positive, RepositoryPath, Version1};

pub(super) type Section<T> = IndexMap<Located<String>, T>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    #[serde(rename = "version")]
    _version: Version1,
    #[serde(default)]
    pub(super) datasets: Section<Dataset>,
    #[serde(default)]
    pub(super) problems: Section<Problem>,
    #[serde(default)]
    pub(super) implementations: Section<Implementation>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Dataset {
    #[serde(default)]
    pub(super) secrets: OneOrMore<Variable>,
    pub(super) datamonger: Option<Located<Datamonger>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Problem {
    #[serde(default)]
    pub(super) secrets: OneOrMore<Variable>,
    pub(super) dataset_checker: Option<Located<Checker>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Implementation {
    #[serde(default)]
    pub(super) secrets: OneOrMore<Variable>,
}

/// As a `command` worker in the manifest.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Checker {
    pub(super) program: String,
    #[serde(default)]
    pub(super) args: Vec<String>,
    #[serde(default)]
    pub(super) sources: OneOrMore<Located<RepositoryPath>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Datamonger {
    #[serde(deserialize_with = "reference")]
    pub(super) dataset: DatamongerDataset,
    pub(super) registry: Registry,
    pub(super) verification: Verification,
    pub(super) python: Option<Located<String>>,
    pub(super) cache_dir: Option<Located<String>>,
    #[serde(default)]
    pub(super) offline: bool,
    pub(super) max_bytes: Option<Positive>,
    pub(super) timeout: Option<TimeLimit>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Registry {
    #[serde(deserialize_with = "release")]
    pub(super) release: String,
    pub(super) index_url: Located<String>,
    pub(super) index_sha256: Digest,
}

/// The name of an environment variable.
pub(super) struct Variable(pub(super) String);

impl<'de> Deserialize<'de> for Variable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_plain && name.starts_with(|first: char| !first.is_ascii_digit()) {
            return Ok(Self(name));
        }
        // Not repeated, since it may be the secret itself.
        let help = "write the name alone, such as `LICENSE_KEY`, and export its value";
        Err(invalid("this is not the name of a variable", help))
    }
}

/// `source:name@version`, as Datamonger writes it.
fn reference<'de, D: Deserializer<'de>>(deserializer: D) -> Result<DatamongerDataset, D::Error> {
    let written = String::deserialize(deserializer)?;
    let parse = || {
        let (source, rest) = written.split_once(':')?;
        let (name, version) = rest.split_once('@')?;
        let is_version = is_word(version, char::is_ascii_alphanumeric, "._+-");
        (is_identifier(source) && is_identifier(name) && is_version).then(|| DatamongerDataset {
            source: source.to_owned(),
            name: name.to_owned(),
            version: version.to_owned(),
        })
    };
    parse().ok_or_else(|| {
        let help = "write `source:name@version`, such as `uci:iris@1`";
        invalid(format_args!("`{written}` does not name one version of a dataset"), help)
    })
}

fn release<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let name = String::deserialize(deserializer)?;
    let flaw = match name.as_str() {
        "latest" | "current" | "default" => "would not always mean the same release",
        _ if !is_identifier(&name) => "is not the name of a release",
        _ => return Ok(name),
    };
    Err(invalid(format_args!("`{name}` {flaw}"), "write the `release` that the index holds"))
}

fn is_identifier(text: &str) -> bool {
    is_word(text, |letter| letter.is_ascii_lowercase() || letter.is_ascii_digit(), "._-")
}

/// Letters, with `marks` anywhere but at the start.
fn is_word(text: &str, is_letter: fn(&char) -> bool, marks: &str) -> bool {
    text.starts_with(|first| is_letter(&first))
        && text.chars().all(|it| is_letter(&it) || marks.contains(it))
}
