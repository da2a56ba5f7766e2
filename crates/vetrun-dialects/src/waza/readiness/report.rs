//! All that is found about one skill. These types are Waza's JSON.

use std::path::{Path, PathBuf};

use serde::Serialize;
use vetrun_agent::lint::{self, MANIFEST, Manifest};
use vetrun_agent::waza::Project;
use vetrun_engine::Store;
use vetrun_report::Failure;

use super::compliance::{Compliance, Level};
use super::eval::Schema;
use super::links::Links;
use super::{advice, specification, unreadable};
use crate::waza::tokens::Limits;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Readiness {
    pub(super) name: String,
    path: String,
    pub(super) ready: bool,
    pub(super) compliance: Compliance,
    pub(super) token_budget: Budget,
    pub(super) spec_compliance: Vec<Item>,
    pub(super) links: Links,
    pub(super) eval: Eval,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) schema: Option<Schema>,
    pub(super) advisory_checks: Vec<Item>,
    pub(super) next_steps: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct Budget {
    pub(super) count: usize,
    pub(super) limit: usize,
    pub(super) exceeded: bool,
    pub(super) warning: bool,
    pub(super) status: &'static str,
}

#[derive(Serialize)]
pub(super) struct Eval {
    found: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) path: Option<String>,
}

/// One named check.
#[derive(Serialize)]
pub(super) struct Item {
    pub(super) name: &'static str,
    pub(super) passed: bool,
    pub(super) summary: String,
    pub(super) status: Status,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    Ok,
    Optimal,
    Warning,
}

impl Item {
    pub(super) fn new(name: &'static str, status: Status, summary: impl Into<String>) -> Self {
        Self { name, passed: status != Status::Warning, summary: summary.into(), status }
    }

    /// It passes if there is no flaw.
    pub(super) fn without(
        name: &'static str,
        flaws: impl IntoIterator<Item = String>,
        sound: &str,
    ) -> Self {
        match Vec::from_iter(flaws).join("; ") {
            flaws if flaws.is_empty() => Self::new(name, Status::Ok, sound),
            flaws => Self::new(name, Status::Warning, flaws),
        }
    }
}

impl Readiness {
    /// Both folders are absolute, and `here` is the working directory.
    pub(super) fn of(folder: &Path, here: &Path, store: &Store) -> Result<Self, Failure> {
        let path = folder.join(MANIFEST);
        let manifest = Manifest::parse(lint::read(&path).map_err(unreadable)?);
        let count = lint::count_tokens(manifest.text()).map_err(unreadable)?;
        let limits = Limits::of(folder, here)?;
        let token_budget = Budget::new(count, &limits);
        let references = lint::files_in(folder, Path::new(lint::REFERENCES)).map_err(unreadable)?;
        let modules = references.iter().filter(|file| lint::is_markdown(file)).count();
        let eval = Project::of(folder)?.eval_of(folder);
        let shown = |path: &PathBuf| path.to_string_lossy().into_owned();
        let mut readiness = Self {
            name: manifest.field("name").unwrap_or("unnamed-skill").to_owned(),
            path: shown(&path),
            ready: false,
            compliance: Compliance::of(&manifest, &token_budget),
            token_budget,
            spec_compliance: specification::items(&manifest, folder),
            links: Links::of(folder, references).map_err(unreadable)?,
            eval: Eval { found: eval.is_some(), path: eval.as_ref().map(shown) },
            schema: eval.map(|eval| Schema::of(&eval, store)),
            advisory_checks: advice::items(&manifest, count, modules),
            next_steps: Vec::new(),
        };
        readiness.ready = readiness.compliance.level >= Level::MediumHigh
            && !readiness.token_budget.exceeded
            && readiness.links.passed
            && readiness.schema.as_ref().is_none_or(|schema| schema.valid)
            && readiness.spec_compliance.iter().all(|item| item.passed);
        readiness.next_steps = readiness.next_steps();
        Ok(readiness)
    }

    fn next_steps(&self) -> Vec<String> {
        let mut steps = Vec::from_iter(self.compliance.wanted.iter().map(ToString::to_string));
        let failed = self.spec_compliance.iter().filter(|item| !item.passed);
        steps.extend(failed.map(|item| format!("Mend [{}]: {}", item.name, item.summary)));
        if !self.links.passed {
            steps.push("Mend the links, and link to each file in references/".to_owned());
        }
        if let Some(excess @ 1..) = self.token_budget.count.checked_sub(self.token_budget.limit) {
            steps.push(format!("Cut {excess} tokens from {MANIFEST}"));
        }
        match &self.schema {
            None => {
                steps.push("Write an eval.yaml, or a first suite with `vetrun init`".to_owned())
            }
            Some(schema) if !schema.valid => steps.push("Mend the eval and its tasks".to_owned()),
            Some(_) => {}
        }
        steps
    }
}

impl Budget {
    fn new(count: usize, limits: &Limits) -> Self {
        let (_, limit) = limits.for_file(MANIFEST);
        let exceeded = count > limit;
        let warning = !exceeded && count >= limits.warning_threshold;
        let status = match (exceeded, warning) {
            (true, _) => "exceeded",
            (_, true) => "warning",
            _ => "ok",
        };
        Self { count, limit, exceeded, warning, status }
    }
}
