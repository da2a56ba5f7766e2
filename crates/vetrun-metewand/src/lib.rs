//! Metewand's formats: manifests, identities, plans and records. Internal to vetrun.

pub mod authoring;
pub mod canonical;
mod catalog;
mod definition;
mod diagnostic;
mod identity;
mod load;
pub mod manifest;
mod plan;
mod policy;
pub mod protocol;
pub mod record;
mod repository;
mod scalars;
mod schedule;
pub mod schemas;
mod seed;
mod sources;
pub mod tree;

pub use catalog::Schema;
pub use definition::{
    Capability, Contract, Dataset, Environment, EnvironmentKind, Implementation, Launch, Origin,
    Problem, Reference, ReferenceCase, RemoteSource, Runner, Transport, Verdict, Worker,
};
pub use diagnostic::{Diagnostic, SourceSpan};
pub use identity::{AnyId, Id, Kind, NoIdentity, kind};
pub use plan::{
    Candidate, DatasetConfiguration, Experiment, ImplementationConfiguration, ProblemConfiguration,
    Slot, Specification, Warmup,
};
pub use policy::{
    Enforcement, ExecutionPolicy, ObservationPolicy, PrimaryTime, RunOrder, TimingScope,
};
pub use repository::{MANIFEST, Rejection, Repository};
pub use scalars::{Misspelled, Name, Natural, Positive, RepositoryPath, Safe, Version1};
pub use schedule::{Block, Position};
pub use seed::Seed;
pub use sources::{BadSource, SourceBundle};
