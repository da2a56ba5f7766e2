//! The published schemas and a user's own, by their addresses.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use jsonschema::{Draft, Retrieve, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use crate::{Schema, Validator, metewand};

/// The URI that paths start from. It names no place, so nothing could be read from it.
const ROOT: &str = "catalog:///";
const IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/');

/// The published schemas, and any that you add. A `$ref` can reach nothing else.
///
/// ```
/// let mut catalog = vetrun_schemas::Catalog::new();
/// catalog.add("schemas/shared.json", r#"{"$defs": {"gap": {"type": "number", "minimum": 0}}}"#)?;
/// catalog.add("schemas/metrics.json", r#"{"properties": {"gap": {"$ref": "shared.json#/$defs/gap"}}}"#)?;
///
/// let violations = catalog.validator("schemas/metrics.json")?.validate(r#"{"gap": -1}"#).unwrap_err();
/// assert_eq!(violations[0].pointer(), "/gap");
/// # Ok::<(), vetrun_schemas::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    added: Documents,
}

impl Catalog {
    /// A catalog of the published schemas. It costs nothing to make.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a schema of draft 2020-12, given as JSON, under a relative path with `/` in it or under
    /// an absolute URI. If it has an absolute `$id`, it is found by that too.
    ///
    /// Its references are followed only by [`validator`](Self::validator), so schemas can be added
    /// in any order.
    ///
    /// # Errors
    ///
    /// The text is no such schema, or the catalog already holds one at either address.
    pub fn add(&mut self, address: &str, text: &str) -> Result<(), Error> {
        let error = |cause: &dyn fmt::Display| Error::new(address, cause);
        let document: Value = serde_json::from_str(text).map_err(|cause| error(&cause))?;
        if Draft::Draft202012.detect(&document) != Draft::Draft202012 {
            return Err(error(&"its `$schema` is not draft 2020-12"));
        }
        jsonschema::draft202012::meta::validate(&document)
            .map_err(|cause| error(&crate::validator::Violation::of(&cause)))?;

        let id = document.get("$id").and_then(Value::as_str).filter(|id| is_uri(id));
        let keys = Vec::from_iter([address].into_iter().chain(id).map(|it| key(&uri(it))));
        if let Some(taken) = keys.iter().find(|key| self.added.holds(key)) {
            return Err(error(&format_args!("the catalog already holds {}", shown(taken))));
        }
        let (document, added) = (Arc::new(document), Arc::make_mut(&mut self.added.0));
        added.extend(keys.into_iter().map(|key| (key, Arc::clone(&document))));
        Ok(())
    }

    /// Compiles the schema at an address: a [`Schema::id`], or one that was added. Keep the
    /// validator if there are many documents to check.
    ///
    /// # Errors
    ///
    /// The catalog does not hold that schema, or something that it refers to.
    pub fn validator(&self, address: &str) -> Result<Validator, Error> {
        let uri = uri(address);
        if !self.added.holds(&key(&uri)) {
            return Err(Error::new(address, &"it is not in the catalog"));
        }
        jsonschema::draft202012::options()
            .with_retriever(self.added.clone())
            .build(&json!({"$ref": uri}))
            .map(Validator::new)
            .map_err(|cause| Error::new(address, &shown(&cause.to_string())))
    }
}

fn is_uri(address: &str) -> bool {
    Uri::parse(address).is_ok()
}

fn uri(address: &str) -> String {
    if is_uri(address) {
        return address.to_owned();
    }
    format!("{ROOT}{}", utf8_percent_encode(address, IN_PATHS))
}

/// The same for every spelling of a URI.
fn key(uri: &str) -> String {
    percent_decode_str(uri.trim_end_matches('#')).decode_utf8_lossy().into_owned()
}

fn shown(text: &str) -> String {
    text.replace(ROOT, "")
}

fn published(key: &str) -> Option<&'static Schema> {
    crate::all().chain(metewand::all()).chain([metewand::common()]).find(|schema| schema.id == key)
}

/// Those that were added, by key.
#[derive(Clone, Debug, Default)]
struct Documents(Arc<HashMap<String, Arc<Value>>>);

impl Documents {
    fn holds(&self, key: &str) -> bool {
        self.0.contains_key(key) || published(key).is_some()
    }
}

impl Retrieve for Documents {
    fn retrieve(
        &self,
        uri: &Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        let key = key(uri.as_str());
        match (self.0.get(&key), published(&key)) {
            (Some(added), _) => Ok(Value::clone(added)),
            (None, Some(schema)) => Ok(serde_json::from_str(schema.text)?),
            (None, None) => Err("it is not in the catalog, and nothing is fetched".into()),
        }
    }
}

/// Why a schema cannot be added or compiled.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
}

impl Error {
    fn new(address: &str, cause: &dyn fmt::Display) -> Self {
        Self { message: format!("cannot use the schema {address}: {cause}") }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
