//! A benchmark's own schemas, in the catalog of the published ones. Nothing is fetched for them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jsonschema::{Draft, Uri, uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};
use vetrun_input::{Digest, Located, Span};
use vetrun_schemas::{Catalog, Validator, Violation};

use crate::load::{Fault, Files};
use crate::manifest::Declaration;
use crate::{Id, RepositoryPath, canonical, kind};

pub(crate) const DIALECT: &str = "https://json-schema.org/draft/2020-12/schema";
/// What references are resolved against. One that climbs out of it loses the last part.
const ROOT: &str = "repository:///%00/";
const IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/');

#[derive(Debug)]
pub struct Schema {
    pub id: Id<kind::Schema>,
    /// What an envelope's `schema` must say. For an inline schema there is no such file.
    pub path: RepositoryPath,
    /// The value of its identity.
    pub record: Value,
    validator: Validator,
}

impl Schema {
    /// The first way in which a value does not fit.
    pub fn objection(&self, value: &Value) -> Option<String> {
        self.violation(value).map(|violation| violation.to_string())
    }

    pub(crate) fn violation(&self, value: &Value) -> Option<Violation> {
        self.validator.validate(&value.to_string()).err()?.into_iter().next()
    }

    /// That of the dataset which a problem gets if it takes none.
    pub(crate) fn of_unit_dataset() -> Option<Self> {
        let record = json!({
            "$schema": DIALECT,
            "type": "object",
            "maxProperties": 0,
            "x-metewand-builtin": "unit-dataset",
            "x-metewand-compatibility-version": 1,
        });
        let (path, mut catalog) = (inline_path("", &record), Catalog::new());
        catalog.add(&path, &record.to_string()).ok()?;
        let validator = catalog.validator(&path).ok()?;
        Some(Self { id: Id::of(record.clone()), path, record, validator })
    }
}

/// Where a schema is, if it is declared by a file in `folder`, which is empty or ends with `/`.
pub(crate) fn path_of(declared: &Declaration, folder: &str) -> RepositoryPath {
    match declared {
        Declaration::Path(path) => path.clone(),
        Declaration::Inline(document) => inline_path(folder, document),
    }
}

fn inline_path(folder: &str, document: &Value) -> RepositoryPath {
    let digest = Digest::of(&canonical::to_vec(document));
    RepositoryPath(format!("{folder}.metewand-inline-{digest}.schema.json"))
}

/// The schemas that are declared, and all that they refer to.
#[derive(Default)]
pub(crate) struct Documents {
    /// `None` for one that could not be read.
    by_path: BTreeMap<RepositoryPath, Option<Document>>,
}

struct Document {
    value: Value,
    span: Span,
    links: Links,
}

/// Addresses without their fragments.
#[derive(Default)]
struct Links {
    /// Its own, and each `$id` in it.
    names: BTreeSet<String>,
    references: BTreeSet<String>,
}

impl Documents {
    pub(crate) fn admit(
        &mut self,
        declared: &Located<Declaration>,
        folder: &str,
        files: &mut Files,
    ) {
        let inline = match &declared.value {
            Declaration::Inline(document) => Some(document.clone()),
            Declaration::Path(_) => None,
        };
        let mut pending = vec![(path_of(declared, folder), inline, declared.span)];
        while let Some((path, inline, named_at)) = pending.pop() {
            if self.by_path.contains_key(&path) {
                continue;
            }
            let found =
                inline.map(|value| (value, named_at)).or_else(|| read(&path, named_at, files));
            let document = found.and_then(|(value, span)| Document::new(&path, value, span, files));
            if let Some(Document { span, links, .. }) = &document {
                let outward =
                    links.references.difference(&links.names).filter_map(|it| path_at(it));
                pending.extend(outward.map(|path| (path, None, *span)));
            }
            self.by_path.insert(path, document);
        }
    }

    /// `None` unless all of them are sound.
    pub(crate) fn compile(
        &self,
        files: &mut Files,
    ) -> Option<BTreeMap<RepositoryPath, Arc<Schema>>> {
        let documents =
            self.by_path.iter().map(|(path, document)| Some((path, document.as_ref()?)));
        let documents: BTreeMap<_, _> = documents.collect::<Option<_>>()?;
        let mut catalog = Catalog::new();
        files.checking(Fault::Catalog, |reader| {
            for (path, Document { value, span, .. }) in &documents {
                if let Err(error) = catalog.add(path, &value.to_string()) {
                    reader.error(*span, error.to_string(), "mend the schema");
                }
            }
        })?;
        let holders =
            documents.iter().flat_map(|(path, it)| it.links.names.iter().map(|name| (name, *path)));
        let holders = BTreeMap::from_iter(holders);
        let compile = |(&path, document): (&&RepositoryPath, &&Document)| {
            let help = "a `$ref` can lead to a file of the repository or a published schema";
            let report = |error: vetrun_schemas::Error| {
                files.error(Fault::Catalog, document.span, error.to_string(), help)
            };
            let validator = catalog.validator(path).map_err(report).ok()?;
            let dependencies = dependencies(path, &documents, &holders);
            let record =
                json!({"path": path, "document": document.value, "dependencies": dependencies});
            Some((
                path.clone(),
                Arc::new(Schema {
                    id: Id::of(record.clone()),
                    path: path.clone(),
                    record,
                    validator,
                }),
            ))
        };
        documents.iter().map(compile).collect()
    }
}

/// All that a schema leads to, always going on with the least path that is still to visit.
fn dependencies(
    start: &RepositoryPath,
    documents: &BTreeMap<&RepositoryPath, &Document>,
    holders: &BTreeMap<&String, &RepositoryPath>,
) -> Vec<Value> {
    let (mut seen, mut pending, mut found) =
        (BTreeSet::from([start]), BTreeSet::from([start]), Vec::new());
    while let Some((path, document)) =
        pending.pop_first().and_then(|it| Some((it, documents.get(it)?)))
    {
        let next = document.links.references.iter().filter_map(|it| holders.get(it).copied());
        pending.extend(next.filter(|path| seen.insert(path)));
        found.extend((path != start).then(|| json!({"path": path, "document": document.value})));
    }
    found
}

fn read(path: &RepositoryPath, named_at: Span, files: &mut Files) -> Option<(Value, Span)> {
    let (text, shown) = (files.text(path, named_at, Fault::SchemaJson)?, files.shown(path));
    files.checking(Fault::SchemaJson, |reader| match canonical::parse(text.as_bytes()) {
        Ok(value) => Some((value, reader.quote(&shown, text))),
        Err(error) => {
            let start = error.offset_in(&text);
            let span = reader.quote(&shown, text).part(start..start);
            reader.error(span, format!("`{path}` is not canonical JSON: {error}"), "mend the file");
            None
        }
    })?
}

impl Document {
    fn new(path: &RepositoryPath, value: Value, span: Span, files: &mut Files) -> Option<Self> {
        if value.get("$schema").and_then(Value::as_str) != Some(DIALECT) {
            let cause = format!("`{path}` does not say that it is of draft 2020-12");
            files.error(Fault::Catalog, span, cause, format!(r#"give it "$schema": "{DIALECT}""#));
            return None;
        }
        let mut links = Links::default();
        let own = uri::from_str(&format!("{ROOT}{}", utf8_percent_encode(path, IN_PATHS))).ok()?;
        links.names.insert(address(&own));
        if let Err(reference) = links.gather(&value, &own) {
            let cause =
                format!("`{path}` refers to `{reference}`, which is no place in the repository");
            files.error(Fault::Catalog, span, cause, "write a path from the schema's folder");
            return None;
        }
        Some(Self { value, span, links })
    }
}

impl Links {
    /// Looks only where schemas can be, since a `$ref` under `const` is data.
    fn gather<'a>(&mut self, schema: &'a Value, base: &Uri<String>) -> Result<(), &'a str> {
        let resolve = |base: &Uri<String>, keyword: &str| {
            let written = schema.get(keyword)?.as_str()?;
            let without_fragment = written.split('#').next().unwrap_or_default();
            let target = uri::resolve_against(&base.borrow(), without_fragment).ok();
            let is_astray = |target: &Uri<String>| {
                target.scheme().as_str() == "repository" && path_at(&address(target)).is_none()
            };
            Some(target.filter(|target| keyword == "$id" || !is_astray(target)).ok_or(written))
        };
        let renamed = resolve(base, "$id").transpose()?;
        self.names.extend(renamed.as_ref().map(address));
        let base = renamed.as_ref().unwrap_or(base);
        for target in
            ["$ref", "$dynamicRef"].into_iter().filter_map(|keyword| resolve(base, keyword))
        {
            self.references.insert(address(&target?));
        }
        Draft::Draft202012.subresources_of(schema).try_for_each(|inner| self.gather(inner, base))
    }
}

fn address(uri: &Uri<String>) -> String {
    percent_decode_str(uri.as_str()).decode_utf8_lossy().into_owned()
}

fn path_at(address: &str) -> Option<RepositoryPath> {
    address.strip_prefix("repository:///\0/")?.parse().ok()
}
