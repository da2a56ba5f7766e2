//! `metewand scaffold`.

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use vetrun_bench::worker::stubs;
use vetrun_metewand::authoring::{self, Action, Addition, ChangedPath, Component, Stub};
use vetrun_metewand::record::OfCommand;
use vetrun_report::terminal::inert;

use super::flags::Manifest;
use super::output::{Exit, Output, Stop, unsupported};

#[derive(clap::Args)]
pub(super) struct Flags {
    #[arg(value_parser = component())]
    component: Component,
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    name: String,
    /// The environment of its worker [default: the one that is local]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    environment: Option<String>,
    /// The problem that an implementation solves
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    problem: Option<String>,
    #[arg(long, value_parser = ["python", "r", "rust"], default_value = "python", hide = true)]
    language: String,
    #[command(flatten)]
    manifest: Manifest,
    /// Only list what would change
    #[arg(long)]
    dry_run: bool,
}

fn component() -> impl TypedValueParser<Value = Component> {
    let names = PossibleValuesParser::new(["dataset", "problem", "implementation"]);
    names.try_map(|name| serde_json::from_value(name.into()))
}

pub(super) fn main(flags: Flags, output: Output) -> Result<Exit, Stop> {
    if flags.language != "python" {
        return Err(unsupported(format_args!("`scaffold --language {}`", flags.language)));
    }
    let text = match flags.component {
        Component::Dataset => stubs::DATASET,
        Component::Problem => stubs::EVALUATOR,
        Component::Implementation => stubs::IMPLEMENTATION,
    };
    let addition = Addition {
        component: flags.component,
        name: &flags.name,
        environment: flags.environment.as_deref(),
        problem: flags.problem.as_deref(),
        stub: Stub { text, helper: (stubs::HELPER_NAME, stubs::HELPER) },
    };
    let report = &authoring::scaffold(&flags.manifest.path(), &addition, flags.dry_run)?;
    output.result(&OfCommand { command: "scaffold", report }, |out| {
        report.paths.iter().try_for_each(|ChangedPath { path, kind, action }| {
            let verb = match (flags.dry_run, action) {
                (false, Action::Create) => "Created",
                (false, Action::Modify) => "Modified",
                (true, Action::Create) => "Would create",
                (true, Action::Modify) => "Would modify",
            };
            writeln!(out, "{verb} {kind}: {}", inert(path))
        })
    })?;
    Ok(Exit::Success)
}
