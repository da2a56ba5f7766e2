//! A suite that has been read and found sound.

mod arm;
mod case;
mod case_file;
mod file;
mod format;
mod gate;
mod hidden;
mod hook;
mod judge;
mod load;
mod matrix;
mod named_files;
mod program;
mod select;
mod server;
mod shared;
mod skill;
mod trigger;
mod variables;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use vetrun_engine::{Gate, Secrets, Store};
use vetrun_input::{Glob, Problems};

use crate::AgentName;
use crate::judge::Judge;
use crate::prices::Prices;
use crate::rehearse::Play;
use crate::replay::Tolerance;
pub(crate) use arm::{Arm, Model};
pub(crate) use case::{Briefing, Case, Fixture};
pub(crate) use format::waza;
pub use format::{Original, harness_eval};
pub(crate) use hidden::Hidden;
pub(crate) use hook::{Hook, digest_of_code};
pub(crate) use server::{Server, Transport};
pub(crate) use shared::{Flag, Shared};
pub(crate) use skill::{MANIFEST, Skill, field, front_matter, is_skill_name};
pub(crate) use variables::Variables;
pub use vetrun_engine::Purpose;

/// The name under which a suite is found in a folder.
pub(crate) const FILE_NAMES: [&str; 2] = ["vetrun.yaml", "vetrun.yml"];

pub struct Suite {
    pub(crate) path: PathBuf,
    pub(crate) request: Request,
    pub(crate) arms: Vec<Arm>,
    pub(crate) cases: Vec<Case>,
    /// Those of every arm, selected or not.
    pub(crate) skills: Vec<Skill>,
    pub(crate) gate: Gate,
    pub(crate) judge: Option<Judge>,
    pub(crate) replay: Tolerance,
    pub(crate) prices: Prices,
    /// The folders that stay out of evidence.
    pub(crate) build_output: Vec<Glob>,
    pub(crate) hidden: Hidden,
    /// The part of `hidden` that not even a check may see.
    pub(crate) stored_runs: Hidden,
    /// Gathered when they are first needed.
    pub(crate) secrets: OnceLock<Secrets>,
    /// Set in a rehearsal.
    pub(crate) play: Option<Play>,
    pub(crate) original: Original,
}

/// What the command line changes in a suite.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub trials: Option<u32>,
    pub cases: Vec<Glob>,
    pub tags: Vec<Glob>,
    pub arms: Vec<Glob>,
    pub agent: Option<AgentName>,
    pub model: Option<String>,
    pub without_skills: bool,
    /// The run file whose model turns are played again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<PathBuf>,
    /// Under `vetrun as`, the tool whose format the suite is in. What that tool passes over in silence
    /// then draws a warning, and is otherwise refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialect: Option<Dialect>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waza: Option<waza::Options>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    HarnessEval,
    Waza,
}

impl Request {
    /// Takes from `earlier` what this one leaves open.
    pub fn or(self, earlier: Self) -> Self {
        let or = |now: Vec<Glob>, earlier| if now.is_empty() { earlier } else { now };
        Self {
            trials: self.trials.or(earlier.trials),
            cases: or(self.cases, earlier.cases),
            tags: or(self.tags, earlier.tags),
            arms: or(self.arms, earlier.arms),
            agent: self.agent.or(earlier.agent),
            model: self.model.or(earlier.model),
            without_skills: self.without_skills || earlier.without_skills,
            replay: self.replay.or(earlier.replay),
            dialect: self.dialect.or(earlier.dialect),
            waza: self.waza.or(earlier.waza),
        }
    }
}

impl Suite {
    /// The suite that `named` means: itself, or the file in that folder. One of harness-eval's is the
    /// whole folder.
    pub fn file_at(named: Option<&Path>) -> PathBuf {
        let folder = match named {
            Some(file) if !file.is_dir() => return file.to_owned(),
            named => named.unwrap_or(Path::new("")),
        };
        let [usual, other] = FILE_NAMES.map(|name| folder.join(name));
        let of_skill = folder.join(format::SKILL_CREATOR_FILE);
        let of_evals = folder.join(of_skill.file_name().unwrap_or_default());
        [usual.clone(), other, of_skill, of_evals, folder.join(waza::FILE)]
            .into_iter()
            .find(|it| it.exists())
            .or_else(|| harness_eval::folder_at(folder))
            .unwrap_or(usual)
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

    pub fn original(&self) -> &Original {
        &self.original
    }

    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    /// The numbers of cases, arms and trials.
    pub fn size(&self) -> (usize, usize, u64) {
        let of_cell = |(case, arm): (usize, usize)| self.cases[case].trials_on(&self.arms[arm]);
        let trials = self.cells().map(of_cell).map(u64::from).sum();
        (self.cases.len(), self.arms.len(), trials)
    }

    /// Each case with each arm that runs it, by index. A trigger needs an arm that has its skill.
    pub(crate) fn cells(&self) -> impl Iterator<Item = (usize, usize)> {
        let pairs =
            (0..self.cases.len()).flat_map(|case| (0..self.arms.len()).map(move |arm| (case, arm)));
        pairs.filter(|(case, arm)| self.cases[*case].runs_on(&self.arms[*arm]))
    }
}

pub fn suite_schema() -> schemars::Schema {
    schemars::schema_for!(file::SuiteFile)
}
