//! `tokens check`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use serde_json::json;
use vetrun_report::terminal::{counted, inert};
use vetrun_report::{Failure, console, write_json};

use super::{Format, Limits, NONE_FOUND, texts};
use crate::waza::readiness::workspace::{self, Workspace};

#[derive(Args)]
pub(super) struct CheckArgs {
    /// A skill's name, or files and folders [default: the skills found from here, or else .]
    targets: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Exit 2 if a file is over its limit
    #[arg(long)]
    strict: bool,
    /// Print nothing unless a file is over its limit
    #[arg(long)]
    quiet: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Group {
    /// Set where there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    skill: Option<String>,
    total_files: usize,
    exceeded_count: usize,
    /// Those that are over come first.
    results: Vec<Measured>,
}

#[derive(Serialize)]
struct Measured {
    file: String,
    tokens: usize,
    limit: usize,
    pattern: String,
    exceeded: bool,
}

pub(super) fn check(args: &CheckArgs) -> Result<(), Failure> {
    let here = std::env::current_dir()?;
    let measure = |root: &Path, skill| Group::measure(root, &[], &here, skill);
    let groups = match args.targets.first().map(|first| workspace::as_name(first)) {
        Some(None) => vec![Group::measure(&here, &args.targets, &here, None)?],
        Some(Some(name)) => vec![measure(&Workspace::at(&here)?.named(name)?.folder, None)?],
        None => match Workspace::at(&here)? {
            Workspace::Empty => vec![measure(&here, None)?],
            Workspace::Within(skill) => vec![measure(&skill.folder, None)?],
            Workspace::Above(skills) => {
                let each = skills.into_iter().map(|skill| measure(&skill.folder, Some(skill.name)));
                each.collect::<Result<_, _>>()?
            }
        },
    };
    let exceeded: usize = groups.iter().map(|group| group.exceeded_count).sum();
    if !args.quiet || exceeded > 0 {
        console::data(|out| Ok(write(out, &groups, args.format)?))?;
    }
    if args.strict && exceeded > 0 {
        let cause = format!("a token limit is exceeded in {}", counted(exceeded as u64, "file"));
        return Err(Failure::new(cause, "cut the text, or raise `tokens.limits` in .waza.yaml"));
    }
    Ok(())
}

fn write(out: &mut dyn Write, groups: &[Group], format: Format) -> io::Result<()> {
    if format == Format::Json {
        let mut document = match groups {
            [only @ Group { skill: None, .. }] => json!(only),
            _ => json!({"skills": groups}),
        };
        document["timestamp"] = json!(jiff::Timestamp::now());
        return write_json(out, &document);
    }
    for (at, group) in groups.iter().enumerate() {
        if let Some(skill) = &group.skill {
            writeln!(out, "{}─── {} ───", if at == 0 { "" } else { "\n" }, inert(skill))?;
        }
        group.write_table(out)?;
    }
    Ok(())
}

impl Group {
    fn measure(
        root: &Path,
        paths: &[PathBuf],
        here: &Path,
        skill: Option<String>,
    ) -> Result<Self, Failure> {
        let (limits, mut results) = (Limits::of(root, here)?, Vec::new());
        for text in texts(root, paths)? {
            let text = text?;
            let (tokens, (pattern, limit)) = (text.tokens()?, limits.for_file(&text.name));
            let (pattern, exceeded) = (pattern.to_owned(), tokens > limit);
            results.push(Measured { file: text.name, tokens, limit, pattern, exceeded });
        }
        results
            .sort_by(|one, other| (!one.exceeded, &one.file).cmp(&(!other.exceeded, &other.file)));
        let exceeded_count = results.iter().filter(|result| result.exceeded).count();
        Ok(Self { skill, total_files: results.len(), exceeded_count, results })
    }

    fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        let widths = self.results.iter().map(|result| inert(&result.file).chars().count().max(4));
        let Some(width) = widths.max() else { return writeln!(out, "{NONE_FOUND}") };
        let header = format!("{:width$}  Tokens  Limit  Status", "File");
        let rule = "-".repeat(header.len() + 10);
        writeln!(out, "{header}\n{rule}")?;
        for Measured { file, tokens, limit, exceeded, .. } in &self.results {
            let status = if *exceeded { "❌ EXCEEDED" } else { "✅ OK" };
            writeln!(out, "{:width$}  {tokens:6}  {limit:5}  {status}", inert(file))?;
        }
        let (all, over) = (self.total_files, self.exceeded_count);
        writeln!(out, "{rule}\n\n{}/{all} files within limits", all - over)?;
        if over > 0 {
            writeln!(out, "\n⚠️  {over} file(s) exceed their token limits:")?;
        }
        for Measured { file, tokens, limit, .. } in self.results.iter().take(over) {
            let excess = tokens - limit;
            writeln!(out, "   {}: {tokens} tokens ({excess} over limit of {limit})", inert(file))?;
        }
        Ok(())
    }
}
