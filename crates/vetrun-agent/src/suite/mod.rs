//! A suite that has been read and found sound.

mod arm;
mod case;
mod file;
mod gate;
mod load;
mod program;
mod server;
mod skill;
mod trigger;
mod variables;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use vetrun_engine::{Gate, Store};
use vetrun_input::{Glob, Located, Problems};

use crate::AgentName;
use crate::judge::JudgeFile;
use crate::prices::Prices;
pub(crate) use arm::{Arm, Model};
pub(crate) use case::Case;
pub(crate) use server::{Server, Transport};
pub(crate) use skill::{Skill, front_matter};
pub(crate) use variables::Variables;

/// The name under which a suite is found in a folder.
const FILE_NAMES: [&str; 2] = ["vetrun.yaml", "vetrun.yml"];

pub struct Suite {
    pub(crate) path: PathBuf,
    pub(crate) request: Request,
    pub(crate) arms: Vec<Arm>,
    pub(crate) cases: Vec<Case>,
    /// Those of every arm, selected or not.
    pub(crate) skills: Vec<Skill>,
    pub(crate) gate: Gate,
    pub(crate) judge: Option<Located<JudgeFile>>,
    pub(crate) prices: Prices,
    pub(crate) hidden: Hidden,
}

/// What the command line changes in a suite.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub trials: Option<u32>,
    pub cases: Vec<Glob>,
    pub arms: Vec<Glob>,
    pub agent: Option<AgentName>,
    pub model: Option<String>,
}

impl Request {
    /// Takes from `earlier` what this one leaves open.
    pub fn or(self, earlier: Self) -> Self {
        let or = |now: Vec<Glob>, earlier| if now.is_empty() { earlier } else { now };
        Self {
            trials: self.trials.or(earlier.trials),
            cases: or(self.cases, earlier.cases),
            arms: or(self.arms, earlier.arms),
            agent: self.agent.or(earlier.agent),
            model: self.model.or(earlier.model),
        }
    }
}

/// What a suite is loaded for decides what has to be there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Run,
    /// An agent that is not installed is only a warning.
    Check,
    /// Agents, fixtures and scripts have done their part.
    Grade,
}

impl Suite {
    /// The suite file that `named` means: itself, or the one in that folder.
    pub fn file_at(named: Option<&Path>) -> PathBuf {
        let folder = match named {
            Some(file) if !file.is_dir() => return file.to_owned(),
            named => named.unwrap_or(Path::new("")),
        };
        let [usual, other] = FILE_NAMES.map(|name| folder.join(name));
        if !usual.exists() && other.exists() { other } else { usual }
    }

    /// The suite with its warnings, or all that is wrong with it.
    pub fn load(
        path: &Path,
        request: Request,
        store: &Store,
        purpose: Purpose,
    ) -> Result<(Self, Problems), Problems> {
        load::load(path, request, store, purpose)
    }

    /// The numbers of cases, arms and trials.
    pub fn size(&self) -> (usize, usize, u64) {
        let trials = self.cells().map(|(_, arm)| u64::from(self.arms[arm].trials)).sum();
        (self.cases.len(), self.arms.len(), trials)
    }

    /// Each case with each arm that runs it, by index. A trigger needs an arm that has its skill.
    pub(crate) fn cells(&self) -> impl Iterator<Item = (usize, usize)> {
        let pairs =
            (0..self.cases.len()).flat_map(|case| (0..self.arms.len()).map(move |arm| (case, arm)));
        pairs.filter(|(case, arm)| self.cases[*case].runs_on(&self.arms[*arm]))
    }
}

/// The answer key: the canonical paths that no agent may see.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hidden(pub(crate) Vec<PathBuf>);

impl Hidden {
    /// `path` need not exist yet.
    fn add(&mut self, path: &Path) {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let real = |existing: &Path| {
            Some(existing.canonicalize().ok()?.join(absolute.strip_prefix(existing).ok()?))
        };
        self.0.extend(absolute.ancestors().find_map(real).map(|real| real.components().collect()));
    }

    /// What allowing the canonical path `allowed` would expose.
    fn exposed_by(&self, allowed: &Path) -> Option<&Path> {
        self.0
            .iter()
            .map(PathBuf::as_path)
            .find(|secret| secret.starts_with(allowed) || allowed.starts_with(secret))
    }

    /// Whether a canonical path stays out of an agent's copy, with all below it. Other suites and
    /// their stores do too. A fixture named from inside a skill's `evals` is meant to be seen.
    pub(crate) fn leaves_out(&self, path: &Path) -> bool {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        FILE_NAMES.contains(&name)
            || name == Store::DEFAULT
            || (name == skill::EVALS && path.with_file_name(skill::MANIFEST).exists())
            || self.0.iter().any(|secret| path == secret)
    }
}

pub fn suite_schema() -> schemars::Schema {
    schemars::schema_for!(file::SuiteFile)
}
