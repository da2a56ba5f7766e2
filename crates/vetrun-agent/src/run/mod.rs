//! Makes a suite's attempts for the engine.

mod attempt;
mod ending;
mod prepare;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;
use vetrun_engine::{Cell, Kind, Lane, Order, Plan, Secrets, Shape, SuitePath};
use vetrun_input::Digest;
use vetrun_model::ScriptedServer;
use vetrun_process::{Entry, Stash, Supervisor, Tree};

use crate::confine::Confinement;
use crate::suite::{Arm, Case, Model, Skill};
use crate::{KIND, Suite, evidence};

/// A suite with all that its attempts need, fixed before the first one starts.
pub struct Runner<'a> {
    suite: &'a Suite,
    supervisor: &'a Supervisor,
    stash: Stash,
    cases: Vec<ReadyCase<'a>>,
    arms: Vec<ReadyArm<'a>>,
    /// Started only if an arm is scripted.
    server: Option<ScriptedServer>,
}

struct ReadyCase<'a> {
    case: &'a Case,
    start: Arc<Snapshot>,
}

struct ReadyArm<'a> {
    arm: &'a Arm,
    program: PathBuf,
    version: String,
    skills: Vec<(&'a Skill, Arc<Snapshot>)>,
    confinement: Confinement,
    /// Empty for a scripted arm, which is given no credential.
    sign_in: BTreeMap<String, String>,
}

/// A folder as it was when the run started.
struct Snapshot {
    tree: Tree,
    digest: Digest,
}

impl Runner<'_> {
    pub fn plan(&self, seed: u64) -> Plan {
        let scripted = self.server.is_some();
        let case = |ReadyCase { case, start }: &ReadyCase<'_>| vetrun_engine::Case {
            id: case.id.clone(),
            shape: Shape::default()
                .with("prompt", json!(case.prompt))
                .with("files", json!(start.digest))
                .with("script", json!(case.script.as_ref().filter(|_| scripted))),
        };
        let cells = (0..self.cases.len() * self.arms.len()).map(|cell| {
            let (case, arm) = self.indices(cell);
            Cell {
                case,
                arm,
                trials: self.arms[arm].arm.trials,
                retries: self.arms[arm].arm.retries,
            }
        });
        Plan {
            kind: KIND.to_owned(),
            suite: SuitePath::new(&self.suite.path),
            request: json!(self.suite.request),
            scripted,
            cases: self.cases.iter().map(case).collect(),
            arms: self.arms.iter().map(ReadyArm::planned).collect(),
            cells: cells.collect(),
            order: Order::Rounds { seed },
            max_jobs: None,
        }
    }

    /// A cell's case and arm.
    fn indices(&self, cell: usize) -> (usize, usize) {
        (cell / self.arms.len(), cell % self.arms.len())
    }

    /// The starting trees and their files, each once, for the run file.
    pub fn inputs(&self) -> impl Iterator<Item = io::Result<(String, Vec<u8>)>> {
        let trees: BTreeMap<Digest, &Tree> =
            self.cases.iter().map(|case| (case.start.digest, &case.start.tree)).collect();
        let entries = trees.values().flat_map(|tree| tree.entries());
        let files: BTreeSet<Digest> =
            entries
                .filter_map(|(_, entry)| {
                    if let Entry::File { digest, .. } = entry { Some(*digest) } else { None }
                })
                .collect();
        let trees = trees
            .into_iter()
            .map(|(digest, tree)| Ok((evidence::tree(&digest), serde_json::to_vec(tree)?)));
        trees.chain(
            files
                .into_iter()
                .map(|digest| Ok((evidence::file(&digest), self.stash.read(&digest)?))),
        )
    }

    pub fn secrets(&self) -> io::Result<Secrets> {
        Secrets::new(self.arms.iter().flat_map(|ready| {
            let credentials = ready.arm.agent.adapter().profile().credentials;
            credentials.iter().filter_map(|name| ready.sign_in.get(*name).map(String::as_str))
        }))
    }
}

impl ReadyArm<'_> {
    fn planned(&self) -> vetrun_engine::Arm {
        let arm = self.arm;
        let model = match &arm.model {
            Model::Default => "its default model".to_owned(),
            Model::Named(name) => name.clone(),
            Model::Scripted(name) if name == arm.agent.adapter().profile().scripted_model => {
                "scripted".to_owned()
            }
            Model::Scripted(name) => format!("scripted:{name}"),
        };
        let skills: BTreeMap<_, _> =
            self.skills.iter().map(|(skill, copy)| (&skill.name, copy.digest)).collect();
        let reach = arm
            .sandbox
            .as_ref()
            .map(|paths| paths.iter().map(|path| json!([path.written, path.writable])).collect());
        // A key is rotated without changing what is tested.
        let credentials = arm.agent.adapter().profile().credentials;
        let env: BTreeMap<_, _> =
            arm.env.iter().filter(|(name, _)| !credentials.contains(&name.as_str())).collect();
        vetrun_engine::Arm {
            name: arm.name.clone(),
            summary: format!("{} {}, {model}", arm.agent, self.version),
            baseline: arm.baseline,
            shape: Shape::default()
                .with("agent", json!([arm.agent, self.version]))
                .with("model", json!(model))
                .with("skills", json!(skills))
                .with("env", json!(env))
                .with("timeout", json!(arm.timeout.get().as_secs_f64()))
                .with("max_turns", json!(arm.max_turns))
                .with("sandbox", reach.unwrap_or(json!(false))),
        }
    }
}

impl Kind for Runner<'_> {
    /// An agent keeps nothing from one attempt to the next.
    fn lane(&self) -> Box<dyn Lane + '_> {
        Box::new(self)
    }
}
