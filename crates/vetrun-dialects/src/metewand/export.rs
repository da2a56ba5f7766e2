//! `metewand export`.

use std::path::PathBuf;

use vetrun_bench::inspect::{self, Export, Stored};
use vetrun_metewand::record::OfCommand;
use vetrun_report::terminal::{counted, inert};

use super::output::{Exit, Output, Stop};

#[derive(clap::Args)]
pub(super) struct Flags {
    /// The folder of a run
    #[arg(long, value_name = "PATH")]
    output_dir: PathBuf,
    /// A new folder, for the table and its export.json
    #[arg(long, value_name = "PATH", required_unless_present = "rebuild_index")]
    destination: Option<PathBuf>,
    /// The table's encoding
    #[arg(long, value_enum, default_value = "jsonl")]
    format: Format,
    /// Only this candidate, run, slot, attempt or observation. It can be repeated
    #[arg(long = "id", value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    ids: Vec<String>,
    /// Write index.jsonl in the run's folder, for the whole run
    #[arg(long)]
    rebuild_index: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Jsonl,
    Csv,
}

pub(super) fn main(flags: Flags, output: Output) -> Result<Exit, Stop> {
    let export = Export {
        destination: flags.destination,
        format: match flags.format {
            Format::Jsonl => inspect::Format::Jsonl,
            Format::Csv => inspect::Format::Csv,
        },
        selector: flags.ids,
        rebuilds_index: flags.rebuild_index,
    };
    let receipt = export.write(&Stored::open(&flags.output_dir)?)?;
    output.result(&OfCommand { command: "export", report: &receipt }, |out| {
        let (records, rows) = (counted(receipt.records, "record"), counted(receipt.rows, "row"));
        if let Some(folder) = &receipt.destination {
            writeln!(out, "Exported {records} as {rows}, to {}", inert(folder))?;
        }
        receipt.index_path.iter().try_for_each(|path| writeln!(out, "Rebuilt {}", inert(path)))
    })?;
    Ok(Exit::Success)
}
