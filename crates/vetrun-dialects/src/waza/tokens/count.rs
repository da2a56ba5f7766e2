//! `tokens count`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde::Serialize;
use serde_json::json;
use vetrun_report::terminal::inert;
use vetrun_report::{Failure, console, write_json};

use super::{Format, NONE_FOUND, texts};
use crate::waza::readiness::workspace::{self, Workspace};

#[derive(Args)]
pub(super) struct CountArgs {
    /// A skill's name, or files and folders [default: .]
    targets: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The order of the table [default: path]
    #[arg(long, value_enum)]
    sort: Option<Order>,
    /// Leave out the files with fewer tokens
    #[arg(long, value_name = "N", default_value_t)]
    min_tokens: usize,
    /// Leave out the table's total
    #[arg(long)]
    no_total: bool,
    #[arg(long, value_enum, default_value = "bpe")]
    tokenizer: Tokenizer,
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    Tokens,
    Name,
    Path,
}

#[derive(Clone, Copy, ValueEnum)]
enum Tokenizer {
    /// o200k_base
    Bpe,
    /// One token for four bytes
    Estimate,
}

#[derive(Clone, Copy, Serialize)]
struct Size {
    tokens: usize,
    /// Waza counts bytes under this name.
    characters: usize,
    lines: usize,
}

pub(super) fn count(args: &CountArgs) -> Result<(), Failure> {
    if args.format == Format::Json && (args.sort.is_some() || args.no_total) {
        return Err(Failure::new(
            "--sort and --no-total are for the table",
            "drop them, or --format",
        ));
    }
    let here = std::env::current_dir()?;
    let (root, paths) = match args.targets.first().and_then(|first| workspace::as_name(first)) {
        Some(name) => (Workspace::at(&here)?.named(name)?.folder, &[][..]),
        None => (here, &args.targets[..]),
    };
    let mut files = Vec::new();
    for text in texts(&root, paths)? {
        let text = text?;
        let (characters, lines) = (text.contents.len(), text.contents.lines().count());
        let tokens = match args.tokenizer {
            Tokenizer::Bpe => text.tokens()?,
            Tokenizer::Estimate => characters.div_ceil(4),
        };
        files.push((text.name, Size { tokens, characters, lines }));
    }
    files.retain(|(_, size)| size.tokens >= args.min_tokens);
    files.sort_by(|(one, _), (other, _)| one.cmp(other));
    match args.sort {
        Some(Order::Tokens) => files.sort_by_key(|(_, size)| Reverse(size.tokens)),
        Some(Order::Name) => {
            files.sort_by_key(|(path, _)| path.rsplit('/').next().map(str::to_lowercase))
        }
        Some(Order::Path) | None => {}
    }
    let sum = |part: fn(&Size) -> usize| files.iter().map(|(_, size)| part(size)).sum();
    let total = Size {
        tokens: sum(|it| it.tokens),
        characters: sum(|it| it.characters),
        lines: sum(|it| it.lines),
    };
    console::data(|out| match args.format {
        Format::Table => Ok(write_table(out, &files, (!args.no_total).then_some(total))?),
        Format::Json => {
            let document = json!({
                "generatedAt": jiff::Timestamp::now(),
                "totalTokens": total.tokens,
                "totalFiles": files.len(),
                "files": BTreeMap::from_iter(files.iter().map(|(path, size)| (path, size))),
            });
            Ok(write_json(out, &document)?)
        }
    })
}

fn write_table(
    out: &mut dyn Write,
    files: &[(String, Size)],
    total: Option<Size>,
) -> io::Result<()> {
    let Some(width) = files.iter().map(|(path, _)| inert(path).chars().count().max(5)).max() else {
        return writeln!(out, "{NONE_FOUND}");
    };
    let row = |name: &str, Size { tokens, characters, lines }| {
        format!("{:width$}  {tokens:8}  {characters:8}  {lines:6}", inert(name))
    };
    let header = format!("{:width$}  {:>8}  {:>8}  {:>6}", "File", "Tokens", "Chars", "Lines");
    let rule = "-".repeat(header.len());
    writeln!(out, "{header}\n{rule}")?;
    files.iter().try_for_each(|(path, size)| writeln!(out, "{}", row(path, *size)))?;
    match total {
        Some(total) => {
            writeln!(out, "{rule}\n{}\n\n{} file(s) scanned", row("Total", total), files.len())
        }
        None => Ok(()),
    }
}
