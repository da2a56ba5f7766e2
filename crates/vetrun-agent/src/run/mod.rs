//! Makes a suite's attempts for the engine.

mod attempt;
mod conversation;
mod ending;
mod prepare;
mod record;
mod servers;
mod sign_in;
mod surroundings;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use vetrun_engine::{Cell, Kind, Label, Lane, Order, Plan, Secrets, Shape, SuitePath};
use vetrun_input::Digest;
use vetrun_model::ScriptedServer;
use vetrun_process::{Entry, Stash, Supervisor, Tree};

use crate::confine::Confinement;
use crate::installed::Installed;
use crate::suite::{Arm, Case, Model, Skill};
use crate::{KIND, Suite, evidence};

/// A suite with all that its attempts need, fixed before the first one starts.
pub struct Runner<'a> {
    suite: &'a Suite,
    supervisor: &'a Supervisor,
    own_program: PathBuf,
    stash: Stash,
    cases: Vec<ReadyCase<'a>>,
    arms: Vec<ReadyArm<'a>>,
    cells: Vec<Cell>,
    secrets: Secrets,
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
    installed: Arc<Installed>,
    skills: Vec<(&'a Skill, Arc<Snapshot>)>,
    plugins: Vec<(&'a Path, Arc<Snapshot>)>,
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
            label: case
                .trigger
                .as_ref()
                .map(|trigger| Label { class: trigger.skill.clone(), is_member: trigger.should }),
            locks: Vec::new(),
            shape: Shape::default()
                .with("prompt", json!(case.prompt))
                .with("files", json!(start.digest))
                .with("trigger", json!(case.trigger.as_ref().map(|trigger| &trigger.skill)))
                .with("follow_ups", json!(case.prompts().skip(1).collect::<Vec<_>>()))
                .with("script", json!(scripted.then(|| case.scripts().collect::<Vec<_>>()))),
        };
        Plan {
            kind: KIND.to_owned(),
            suite: SuitePath::new(&self.suite.path),
            request: json!(self.suite.request),
            scripted,
            cases: self.cases.iter().map(case).collect(),
            arms: self.arms.iter().map(ReadyArm::planned).collect(),
            cells: self.cells.clone(),
            order: Order::Rounds { seed },
            max_jobs: None,
        }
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

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }
}

impl ReadyArm<'_> {
    fn planned(&self) -> vetrun_engine::Arm {
        let arm = self.arm;
        let model = match &arm.model {
            Model::Default => "its default model".to_owned(),
            Model::Named(name) => name.clone(),
            Model::Scripted(name) if name == arm.agent.profile().scripted_model => {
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
        let env: BTreeMap<_, _> =
            arm.variables.plain.iter().filter(|(name, _)| !sign_in::is_credential(name)).collect();
        let servers: BTreeMap<_, _> =
            arm.servers.iter().map(|server| (&server.name, &server.written)).collect();
        vetrun_engine::Arm {
            name: arm.name.clone(),
            summary: format!("{} {}, {model}", arm.agent, self.installed.version),
            baseline: arm.baseline,
            list_price: self.is_on_subscription(),
            shape: Shape::default()
                .with("agent", json!([arm.agent, self.installed.version]))
                .with("model", json!(model))
                .with("skills", json!(skills))
                .with("mcp", json!(servers))
                .with("plugins", self.plugins.iter().map(|(_, copy)| json!(copy.digest)).collect())
                .with("instructions", json!(arm.instructions))
                .with("deny", json!(arm.deny))
                .with("args", json!(arm.args))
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
