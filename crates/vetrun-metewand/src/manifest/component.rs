//! Workers, datasets, implementations and environments, as they are written.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use vetrun_input::Located;

use super::compact::Fields;
use super::values::{Declaration, Distinct, Object, Text, rule};
use crate::policy::words;
use crate::{Capability, EnvironmentKind, Name, RemoteSource, RepositoryPath, Transport};

words! {
    #[schemars(rename = "runner")]
    AnyRunner { Python = "python", R = "r", Julia = "julia", Command = "command" }
    OutputKind { Package = "package", App = "app" }
}

/// A struct that has a worker's keys beside its own.
macro_rules! with_worker {
    ($(#[$meta:meta])* $name:ident { $($(#[$about:meta])* $field:ident: $type:ty,)* }) => {
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields, rename_all = "kebab-case")]
        $(#[$meta])*
        pub(super) struct $name {
            pub(super) runner: Option<AnyRunner>,
            /// The script of a `python`, `r` or `julia` runner.
            pub(super) entrypoint: Option<Located<RepositoryPath>>,
            /// What the `command` runner starts: a name on the `PATH`, or a path in `sources`.
            pub(super) program: Option<Text>,
            /// `FILE:NAME`, for Metewand's package for Python or R.
            pub(super) function: Option<Located<String>>,
            /// One that starts with `{sources}/` names the worker's copy of a source.
            pub(super) args: Option<Vec<String>>,
            /// Files, folders and globs.
            pub(super) sources: Option<Distinct<RepositoryPath, 0>>,
            pub(super) environment: Option<Located<Name>>,
            pub(super) protocol_transport: Option<Transport>,
            $($(#[$about])* pub(super) $field: $type,)*
        }

        impl From<&$name> for Worker {
            fn from(holder: &$name) -> Self {
                Self {
                    runner: holder.runner,
                    entrypoint: holder.entrypoint.clone(),
                    program: holder.program.clone(),
                    function: holder.function.clone(),
                    args: holder.args.clone(),
                    sources: holder.sources.clone(),
                    environment: holder.environment.clone(),
                    protocol_transport: holder.protocol_transport,
                }
            }
        }
    };
}

with_worker! {
    #[schemars(extend("anyOf" = launches(&[])))]
    Worker {}
}

with_worker! {
    /// Files that are there already, or a materializer that builds them.
    #[schemars(extend("anyOf" = datasets(), "dependentSchemas" = rule::compact_alone()))]
    Dataset {
        output_schema: Option<Located<Declaration>>,
        parameters: Option<Located<Fields>>,
        parameter_schema: Option<Located<Declaration>>,
        parameter_defaults: Option<Located<Object>>,
        source: Option<Located<RemoteSource>>,
    }
}

with_worker! {
    #[schemars(extend(
        "anyOf" = launches(&["problem-contracts", "capabilities"]),
        "dependentSchemas" = rule::compact_alone(),
    ))]
    Implementation {
        /// The names of the problems that it solves.
        problem_contracts: Option<Distinct<Name, 0>>,
        capabilities: Option<Distinct<Capability, 0>>,
        parameters: Option<Located<Fields>>,
        parameter_schema: Option<Located<Declaration>>,
        parameter_defaults: Option<Located<Object>>,
    }
}

/// The ways to start a worker. All but `function` need `also` too.
fn launches(also: &[&str]) -> Vec<Value> {
    let launch = |runners, needed: &[&str], refused| {
        let mut keys = rule::keys(&[&["runner"], needed, also].concat(), &["function", refused]);
        for list in also.iter().chain(&["sources"]) {
            keys["properties"][*list] = json!({"minItems": 1});
        }
        rule::when("runner", runners, keys)
    };
    vec![
        launch(&["python", "r", "julia"], &["entrypoint", "sources"], "program"),
        launch(&["command"], &["program"], "entrypoint"),
        rule::keys(&["function"], &["runner", "entrypoint", "program", "args"]),
    ]
}

fn datasets() -> Vec<Value> {
    let fixed = json!({
        "required": ["output-schema", "sources"],
        "maxProperties": 2,
        "properties": {"sources": {"minItems": 1}},
    });
    launches(&["output-schema"]).into_iter().chain([fixed]).collect()
}

// It serializes as what is hashed, once the nulls are dropped.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all(deserialize = "kebab-case"))]
#[schemars(extend("anyOf" = environments()))]
pub(super) struct Environment {
    pub(super) kind: EnvironmentKind,
    project: Option<RootPath>,
    lockfile: Option<RepositoryPath>,
    #[schemars(with = "Option<Vec<Name>>")]
    groups: Option<BTreeSet<Name>>,
    #[schemars(with = "Option<Vec<Name>>")]
    extras: Option<BTreeSet<Name>>,
    flake: Option<RootPath>,
    installable: Option<Text>,
    system: Option<Text>,
    output_kind: Option<OutputKind>,
    output: Option<Text>,
    #[schemars(pattern("@sha256:[0-9a-f]{64}$"))]
    pub(super) image: Option<Located<String>>,
}

/// The keys that a kind of environment needs, and those that it may have.
pub(super) fn keys_of(kind: EnvironmentKind) -> [&'static [&'static str]; 2] {
    match kind {
        EnvironmentKind::Local => [&[], &[]],
        EnvironmentKind::Uv => [&["project", "lockfile"], &["groups", "extras"]],
        EnvironmentKind::Renv => [&["project", "lockfile"], &[]],
        EnvironmentKind::Nix => [&["flake", "installable", "system", "output-kind", "output"], &[]],
        EnvironmentKind::Oci => [&["image"], &[]],
    }
}

fn environments() -> [Value; 5] {
    use EnvironmentKind::{Local, Nix, Oci, Renv, Uv};
    [Local, Uv, Renv, Nix, Oci].map(|kind| {
        let [needed, optional] = keys_of(kind);
        let mut rule = rule::when("kind", &[kind.as_str()], rule::keys(needed, &[]));
        rule["propertyNames"] = json!({"enum": ([&["kind"], needed, optional].concat())});
        rule
    })
}

/// A path, or `.` for the repository.
#[derive(Deserialize, Serialize)]
#[serde(try_from = "String")]
struct RootPath(String);

impl TryFrom<String> for RootPath {
    type Error = crate::Misspelled;

    fn try_from(path: String) -> Result<Self, Self::Error> {
        if path != "." {
            path.parse::<RepositoryPath>()?;
        }
        Ok(Self(path))
    }
}

impl JsonSchema for RootPath {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "repository_root_path".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"anyOf": [{"const": "."}, generator.subschema_for::<RepositoryPath>()]})
    }
}
