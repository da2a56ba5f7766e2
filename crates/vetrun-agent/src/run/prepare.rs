//! All that is done once, before anything is spent.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;
use vetrun_input::Digest;
use vetrun_model::ScriptedServer;
use vetrun_process::{Ending, Stash, Supervisor, Tree};

use super::{ReadyArm, ReadyCase, Runner, Snapshot};
use crate::confine::Confinement;
use crate::suite::{Arm, Hidden};
use crate::text::with_output;
use crate::{AgentName, Suite, Unready};

const VERSION_PATIENCE: Duration = Duration::from_secs(20);

impl<'a> Runner<'a> {
    pub fn prepare(suite: &'a Suite, supervisor: &'a Supervisor) -> Result<Self, Unready> {
        let mut copier = Copier {
            stash: supervisor.stash()?,
            hidden: &suite.hidden,
            supervisor,
            copies: HashMap::new(),
        };
        let mut cases = Vec::new();
        for case in &suite.cases {
            cases.push(ReadyCase { case, start: copier.snapshot(case.files.as_deref())? });
        }
        let mut versions = HashMap::new();
        let mut arms = Vec::new();
        for arm in &suite.arms {
            let missing = || Unready::new(format!("cannot find `{}`", arm.agent), "install it");
            let program = arm.program.clone().ok_or_else(missing)?;
            let mut confinement = Confinement::new(arm, &suite.hidden, supervisor);
            confinement.admit(&program);
            let version = match versions.get(&program) {
                Some(known) => String::clone(known),
                None => version(arm.agent, &program, &confinement, supervisor)?,
            };
            versions.insert(program.clone(), version.clone());
            let skills =
                arm.skills.iter().map(|skill| Ok((skill, copier.snapshot(Some(&skill.folder))?)));
            let skills = skills.collect::<Result<_, Unready>>()?;
            arms.push(ReadyArm {
                arm,
                program,
                version,
                skills,
                confinement,
                sign_in: sign_in(arm),
            });
        }
        let server =
            suite.arms.iter().any(Arm::is_scripted).then(ScriptedServer::start).transpose()?;
        Ok(Self { suite, supervisor, stash: copier.stash, cases, arms, server })
    }
}

struct Copier<'a> {
    stash: Stash,
    hidden: &'a Hidden,
    supervisor: &'a Supervisor,
    copies: HashMap<Option<PathBuf>, Arc<Snapshot>>,
}

impl Copier<'_> {
    fn snapshot(&mut self, source: Option<&Path>) -> Result<Arc<Snapshot>, Unready> {
        let key = source.map(Path::to_owned);
        if let Some(known) = self.copies.get(&key) {
            return Ok(Arc::clone(known));
        }
        let leave_out =
            |path: &Path| self.hidden.leaves_out(path) || path == self.supervisor.scratch_root();
        let tree = source.map_or(Ok(Tree::default()), |source| self.stash.add(source, leave_out));
        let tree = tree.map_err(|error| {
            Unready::new(format!("cannot copy {error}"), "make it readable, or move it away")
        })?;
        let snapshot =
            Arc::new(Snapshot { digest: Digest::of_json("vetrun tree 1", &json!(tree)), tree });
        self.copies.insert(key, Arc::clone(&snapshot));
        Ok(snapshot)
    }
}

/// The profile's variables, from the suite or else from the user's environment.
fn sign_in(arm: &Arm) -> BTreeMap<String, String> {
    let names = arm.agent.adapter().profile().sign_in_variables().filter(|_| !arm.is_scripted());
    let value = |name: &str| arm.env.get(name).cloned().or_else(|| std::env::var(name).ok());
    names
        .filter_map(|name| Some((name.to_owned(), value(name).filter(|value| !value.is_empty())?)))
        .collect()
}

/// Asks in the sandbox, which also shows that the agent can start there.
fn version(
    agent: AgentName,
    program: &Path,
    confinement: &Confinement,
    supervisor: &Supervisor,
) -> Result<String, Unready> {
    let folders = supervisor.folders()?;
    let mut command = confinement.command(program.to_owned(), &folders);
    command.args.push("--version".into());
    let output = supervisor
        .spawn(command)?
        .run_to_end(Instant::now() + VERSION_PATIENCE, |_| ControlFlow::Continue(()))?;
    if matches!(output.ending, Ending::NeverStarted { .. } | Ending::Exited { code: 126 | 127 }) {
        let cause = with_output(
            format!("{agent} ({}) {}", program.display(), output.ending),
            &output.stderr,
        );
        return Err(Unready::new(
            cause,
            "if it needs files outside the system's folders, add them to `sandbox.read`",
        ));
    }
    let is_version = |word: &&str| {
        word.len() < 40
            && word.contains('.')
            && word.starts_with(|first: char| first.is_ascii_digit())
    };
    match String::from_utf8_lossy(&output.stdout).split_whitespace().find(is_version) {
        Some(version) => Ok(version.trim_end_matches('.').to_owned()),
        // A wrapper that gives no version is known by its contents.
        None => Ok(format!("sha256:{:.12}", Digest::of_reader(File::open(program)?)?.to_string())),
    }
}
