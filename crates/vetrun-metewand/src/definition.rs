//! What a benchmark defines, with every name resolved and every file identified.
//!
//! Each `record` holds the fields of its identity, as [`Id::of`] takes them.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use vetrun_input::Digest;

use crate::policy::words;
use crate::{Id, Name, RepositoryPath, Schema, SourceBundle, TimingScope, kind};

#[derive(Debug)]
pub struct Environment {
    pub name: Name,
    pub id: Id<kind::EnvironmentDefinition>,
    pub kind: EnvironmentKind,
    pub record: Value,
}

/// A materializer, an implementation or an evaluator.
#[derive(Debug)]
pub struct Worker {
    pub id: Id<kind::WorkerDefinition>,
    pub launch: Launch,
    pub args: Vec<String>,
    pub sources: Option<Arc<SourceBundle>>,
    pub environment: Arc<Environment>,
    pub transport: Transport,
    pub record: Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Launch {
    Command {
        program: String,
    },
    Interpreted {
        runner: Runner,
        entrypoint: RepositoryPath,
    },
    /// A function that Metewand's package for the language calls. vetrun cannot run one.
    Function {
        runner: Runner,
        entrypoint: RepositoryPath,
        name: String,
    },
}

#[derive(Debug)]
pub struct Dataset {
    pub name: Name,
    pub id: Id<kind::DatasetDefinition>,
    pub output_schema: Arc<Schema>,
    pub origin: Origin,
    pub record: Value,
}

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "a benchmark defines few datasets")]
pub enum Origin {
    /// The empty dataset of a problem that takes none.
    Unit,
    Fixed(Arc<SourceBundle>),
    Generated {
        materializer: Worker,
        source: Option<RemoteSource>,
    },
}

/// A file that is fetched, checked and handed to the materializer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RemoteSource {
    #[schemars(url)]
    pub url: String,
    pub sha256: Digest,
}

#[derive(Debug)]
pub struct Problem {
    pub name: Name,
    pub id: Id<kind::ProblemDefinition>,
    pub contract: Contract,
    pub evaluator: Worker,
    /// An object, empty if there are none. Reference cases are evaluated with it.
    pub parameter_defaults: Value,
    pub record: Value,
}

#[derive(Debug)]
pub struct Contract {
    pub id: Id<kind::ProblemContract>,
    /// `None` if it is written in the manifest.
    pub path: Option<RepositoryPath>,
    pub parameter_schema: Arc<Schema>,
    /// None at all for a problem that takes no dataset.
    pub dataset_schemas: Vec<Arc<Schema>>,
    pub result_schema: Arc<Schema>,
    pub metric_schema: Arc<Schema>,
    pub allowed_timing_scopes: Vec<TimingScope>,
    pub semantics: Value,
    pub reference_cases: Vec<ReferenceCase>,
    pub record: Value,
}

#[derive(Debug)]
pub struct ReferenceCase {
    pub dataset: Option<Reference>,
    pub result: Reference,
    pub expected_metrics: Reference,
    pub expected_verdict: Option<Verdict>,
}

#[derive(Debug)]
pub enum Reference {
    /// A file or a folder.
    Path(RepositoryPath),
    /// An object, written in the contract.
    Inline(Value),
}

#[derive(Debug)]
pub struct Implementation {
    pub name: Name,
    pub id: Id<kind::ImplementationDefinition>,
    pub worker: Worker,
    /// The problems that it solves.
    pub problems: Vec<Name>,
    pub capabilities: Vec<Capability>,
    pub record: Value,
}

words! {
    EnvironmentKind { Local = "local", Uv = "uv", Renv = "renv", Nix = "nix", Oci = "oci" }
    Runner { Python = "python", R = "r", Julia = "julia" }
    Transport { Pipes = "pipes", Stdio = "stdio", Socket = "socket" }
    /// An evaluator's word on a result.
    Verdict {
        Invalid = "invalid",
        Reached = "reached",
        NotReached = "not_reached",
        NotRequired = "not_required",
    }
    /// What a worker can do. Only `one_shot` has an effect in vetrun.
    Capability {
        OneShot = "one_shot",
        Applicability = "applicability",
        BufferedProfile = "buffered_profile",
        FreshSequence = "fresh_sequence",
        StreamingProfile = "streaming_profile",
        ManagedOutputs = "managed_outputs",
        ProblemSemantics = "problem_semantics",
    }
}

impl Launch {
    pub(crate) fn record(&self) -> Value {
        match self {
            Self::Command { program } => json!({"kind": "command", "program": program}),
            Self::Function { runner, .. } => {
                json!({"kind": "command", "program": runner.program()})
            }
            Self::Interpreted { runner, entrypoint } => {
                json!({"kind": "interpreted", "runner": runner, "entrypoint": entrypoint})
            }
        }
    }
}

impl Runner {
    pub fn program(self) -> &'static str {
        match self {
            Self::Python => "python3",
            Self::R => "Rscript",
            Self::Julia => "julia",
        }
    }
}

impl Dataset {
    /// `parameters` are the schema and the defaults of a generated one.
    pub(crate) fn new(
        name: Name,
        output_schema: Arc<Schema>,
        origin: Origin,
        parameters: Option<(Id<kind::Schema>, Value)>,
    ) -> Self {
        let definition = match &origin {
            Origin::Unit => json!({"kind": "unit"}),
            Origin::Fixed(bundle) => json!({"kind": "fixed", "source_bundle": bundle.id}),
            Origin::Generated { materializer, source } => {
                json!({"kind": "generated", "source": source, "materializer": materializer.record})
            }
        };
        let (parameter_schema, parameter_defaults) = parameters.unzip();
        let record = json!({
            "name": name,
            "parameter_schema": parameter_schema,
            "parameter_defaults": parameter_defaults,
            "output_schema": output_schema.id,
            "definition": definition,
        });
        Self { name, id: Id::of(record.clone()), output_schema, origin, record }
    }

    pub(crate) fn unit() -> Option<Self> {
        let schema = Arc::new(Schema::of_unit_dataset()?);
        Some(Self::new(Name("unit".to_owned()), schema, Origin::Unit, None))
    }

    pub fn materializer(&self) -> Option<&Worker> {
        match &self.origin {
            Origin::Generated { materializer, .. } => Some(materializer),
            Origin::Unit | Origin::Fixed(_) => None,
        }
    }
}

impl Environment {
    /// `definition` holds its `kind` and that kind's settings.
    pub(crate) fn new(name: Name, kind: EnvironmentKind, definition: &Value) -> Self {
        let record = json!({"name": name, "definition": definition});
        Self { id: Id::of(record.clone()), name, kind, record }
    }

    /// What a worker gets when the manifest defines no environment.
    pub fn local() -> Self {
        Self::new(Name("local".to_owned()), EnvironmentKind::Local, &json!({"kind": "local"}))
    }
}

impl Worker {
    pub fn new(
        launch: Launch,
        args: Vec<String>,
        sources: Option<Arc<SourceBundle>>,
        environment: Arc<Environment>,
        transport: Option<Transport>,
    ) -> Self {
        let mut started = launch.record();
        started["source_bundle"] = json!(sources.as_ref().map(|bundle| bundle.id));
        let record = json!({"launch": started, "args": args, "environment": environment.id, "protocol_transport": transport});
        let transport = transport.unwrap_or(Transport::Pipes);
        Self { id: Id::of(record.clone()), launch, args, sources, environment, transport, record }
    }

    /// What it asks for that vetrun cannot run, by name.
    pub fn unsupported(&self) -> Option<String> {
        let Environment { name, kind, .. } = &*self.environment;
        match &self.launch {
            _ if *kind != EnvironmentKind::Local => {
                Some(format!("the `{kind}` environment `{name}`"))
            }
            Launch::Function { entrypoint, name, .. } => {
                Some(format!("the `function` worker `{entrypoint}:{name}`"))
            }
            _ if self.transport == Transport::Socket => Some("the `socket` transport".to_owned()),
            _ => None,
        }
    }
}
