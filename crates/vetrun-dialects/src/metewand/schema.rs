//! `metewand schema`.

use serde_json::{Value, json};
use vetrun_input::suggest;
use vetrun_metewand::Diagnostic;
use vetrun_schemas::{Schema, metewand};

use super::output::{Exit, Output, Stop};

#[derive(clap::Args)]
pub(super) struct Flags {
    /// An entry point, or `common` for what they share. Without one, the entry points are listed
    #[arg(value_name = "SLUG")]
    name: Option<String>,
}

pub(super) fn main(flags: Flags, output: Output) -> Result<Exit, Stop> {
    match flags.name {
        Some(name) => print(find(&name)?, output),
        None => list(output),
    }?;
    Ok(Exit::Success)
}

fn find(name: &str) -> Result<&'static Schema, Stop> {
    let known = || metewand::all().chain([metewand::common()]);
    known().find(|schema| schema.name() == name).ok_or_else(|| {
        let unknown = Diagnostic::new("unknown_schema", format!("there is no schema `{name}`"));
        Exit::Usage.with(unknown.with_remediation(suggest(name, known().map(Schema::name))))
    })
}

fn print(schema: &Schema, output: Output) -> Result<(), Stop> {
    let document: Value = serde_json::from_str(schema.text())
        .map_err(|error| Exit::Internal.because("internal_error", error))?;
    let (name, id) = (schema.name(), schema.id());
    let data = json!({"command": "schema", "name": name, "id": id, "document": document});
    output.result(&data, |out| out.write_all(schema.text().as_bytes()))
}

fn list(output: Output) -> Result<(), Stop> {
    let version = metewand::common().compatibility_version();
    let schemas =
        Vec::from_iter(metewand::all().map(|it| json!({"name": it.name(), "id": it.id()})));
    let data = json!({"command": "schema", "compatibility_version": version, "schemas": schemas});
    output.result(&data, |out| {
        writeln!(out, "Public schemas (compatibility version {version}):")?;
        metewand::all().try_for_each(|it| writeln!(out, "  {:<32} {}", it.name(), it.id()))
    })
}
