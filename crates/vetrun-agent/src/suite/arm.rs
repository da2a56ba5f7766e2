//! An arm: the suite's settings, under the arm's overrides, under the command line's.

use std::collections::BTreeSet;
use std::path::PathBuf;

use vetrun_input::{Located, Span, TimeLimit};

use super::file::{ArmFile, SandboxFile, SuiteFile};
use super::load::Loader;
use super::{Server, Skill, Variables};
use crate::AgentName;
use crate::evidence::Kit;
use crate::trajectory::ToolKind;

const DEFAULT_TIMEOUT: TimeLimit = TimeLimit::seconds(600);
const DEFAULT_RETRIES: u32 = 2;

pub(crate) struct Arm {
    pub(crate) name: String,
    pub(crate) baseline: bool,
    pub(crate) agent: AgentName,
    /// Absent if it was not found, which only a run minds.
    pub(crate) program: Option<PathBuf>,
    pub(crate) model: Model,
    pub(crate) trials: u32,
    pub(crate) retries: u32,
    pub(crate) timeout: TimeLimit,
    pub(crate) max_turns: Option<u32>,
    pub(crate) skills: Vec<Skill>,
    pub(crate) servers: Vec<Server>,
    pub(crate) kit: Kit,
    /// The text of the file.
    pub(crate) instructions: Option<String>,
    pub(crate) plugins: Vec<PathBuf>,
    pub(crate) deny: Vec<ToolKind>,
    pub(crate) args: Vec<String>,
    pub(crate) requires: Vec<String>,
    pub(crate) variables: Variables,
    /// The file of a login that is kept for vetrun. A scripted arm has none.
    pub(crate) login: Option<PathBuf>,
    /// Absent when the sandbox is off.
    pub(crate) sandbox: Option<Vec<Reach>>,
    pub(super) agent_span: Option<Span>,
    pub(super) names_binary: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Model {
    /// Whatever the agent chooses.
    Default,
    Named(String),
    /// The scripted model, under this name.
    Scripted(String),
}

/// One more path that the sandbox allows.
pub(crate) struct Reach {
    pub(crate) written: String,
    pub(crate) path: PathBuf,
    pub(crate) writable: bool,
}

impl Arm {
    pub(crate) fn model_name(&self) -> Option<&str> {
        match &self.model {
            Model::Default => None,
            Model::Named(name) | Model::Scripted(name) => Some(name),
        }
    }

    pub(crate) fn is_scripted(&self) -> bool {
        matches!(self.model, Model::Scripted(_))
    }
}

impl Loader<'_> {
    pub(super) fn arms(&mut self, suite: &Located<SuiteFile>) -> Vec<Arm> {
        let declared: Vec<_> = suite.arms.iter().flatten().collect();
        // Every skill first: a sandbox path is judged against what all of them hide.
        let lists = declared.iter().map(|(_, arm)| &arm.skills).chain([&suite.skills]);
        lists.flatten().flatten().for_each(|written| self.load_skill(written));
        if declared.is_empty() {
            let name = Located { value: "default".to_owned(), span: suite.span };
            return vec![self.arm(&name, suite, &ArmFile::default())];
        }
        if declared.iter().all(|(_, arm)| arm.baseline) {
            let help = "take `baseline` off the arm that is under test";
            self.reader.error(
                declared[0].0.span,
                "every arm is a baseline, so nothing is gated",
                help,
            );
        }
        let mut arms: Vec<Arm> =
            declared.into_iter().map(|(name, arm)| self.arm(name, suite, arm)).collect();
        let servers: BTreeSet<String> =
            arms.iter().flat_map(|arm| &arm.servers).map(|server| server.name.clone()).collect();
        for Arm { kit, servers: own, .. } in &mut arms {
            kit.absent_servers = servers
                .iter()
                .filter(|name| own.iter().all(|server| server.name != **name))
                .cloned()
                .collect();
        }
        arms
    }

    fn arm(&mut self, name: &Located<String>, suite: &Located<SuiteFile>, arm: &ArmFile) -> Arm {
        macro_rules! setting {
            ($key:ident) => {
                arm.$key.as_ref().or(suite.$key.as_ref())
            };
        }
        macro_rules! list {
            ($key:ident) => {
                setting!($key).map_or(&[][..], Vec::as_slice)
            };
        }
        self.check_name(name);
        let written = setting!(agent)
            .filter(|agent| self.request.agent.is_none_or(|asked| asked == agent.name));
        let agent = self.request.agent.or(written.map(|agent| agent.name));
        if agent.is_none() && !self.reader.lost_something_in(suite.span) {
            let help = "add `agent: claude` or `agent: builtin`, or pass --agent";
            self.reader.error(name.span, "no agent is named", help);
        }
        let model =
            agent.map_or(Model::Default, |agent| self.model(agent, setting!(model), name.span));
        let agent = agent.unwrap_or(AgentName::Builtin);
        let skills = self.skills_named(list!(skills));
        let variables = self.variables(setting!(env), list!(pass_env), list!(secrets));
        let login = written
            .and_then(|agent| agent.login.as_ref())
            .filter(|_| !matches!(model, Model::Scripted(_)));
        let instructions = setting!(instructions)
            .and_then(|written| Some((self.existing(written, "file")?, written.span)));
        Arm {
            name: name.value.clone(),
            baseline: arm.baseline,
            agent,
            program: self.program(agent, written.map(|agent| &agent.0)),
            model,
            trials: self.request.trials.or(setting!(trials).map(|count| count.get())).unwrap_or(1),
            retries: *setting!(retries).unwrap_or(&DEFAULT_RETRIES),
            timeout: *setting!(timeout).unwrap_or(&DEFAULT_TIMEOUT),
            max_turns: setting!(max_turns).map(|count| count.get()),
            kit: Kit {
                skills: skills.iter().map(|skill| skill.name.clone()).collect(),
                absent_servers: Vec::new(),
            },
            skills,
            servers: setting!(mcp)
                .into_iter()
                .flatten()
                .filter_map(|(name, file)| self.server(name, file, &variables))
                .collect(),
            instructions: instructions.and_then(|(path, span)| self.reader.text(&path, Some(span))),
            plugins: list!(plugins)
                .iter()
                .filter_map(|plugin| self.existing(plugin, "plugin"))
                .collect(),
            deny: list!(deny).to_vec(),
            args: list!(args).to_vec(),
            requires: list!(requires).to_vec(),
            variables,
            login: login.and_then(|login| self.login(agent, login)),
            sandbox: setting!(sandbox).map_or(Some(Vec::new()), |sandbox| self.sandbox(sandbox)),
            agent_span: written.map(|agent| agent.span),
            names_binary: written.is_some_and(|agent| agent.binary.is_some()),
        }
    }

    fn model(&mut self, agent: AgentName, written: Option<&Located<String>>, arm: Span) -> Model {
        let name = self
            .request
            .model
            .as_deref()
            .or(written.map(|model| model.as_str()))
            .unwrap_or_default()
            .trim();
        let (first, rest) =
            name.split_once(':').map_or((name, ""), |(first, rest)| (first, rest.trim()));
        if first.eq_ignore_ascii_case("scripted") {
            let usual = agent.profile().scripted_model;
            return Model::Scripted(if rest.is_empty() { usual } else { rest }.to_owned());
        }
        // A slip here would send a rehearsal to a real provider.
        if vetrun_input::closest(first, ["scripted"]).is_some() || name.starts_with('-') {
            let span = written.filter(|_| self.request.model.is_none()).map(|model| model.span);
            self.reader.error(
                span,
                format!("there is no model `{name}`"),
                "did you mean `scripted`?",
            );
        }
        if name.is_empty() && agent == AgentName::Builtin {
            self.reader.missing(
                arm,
                "`builtin` has no default model",
                "add `model: …`, or pass --model",
            );
        }
        if name.is_empty() { Model::Default } else { Model::Named(name.to_owned()) }
    }

    fn sandbox(&mut self, sandbox: &SandboxFile) -> Option<Vec<Reach>> {
        let paths = sandbox
            .read
            .iter()
            .map(|path| (path, false))
            .chain(sandbox.write.iter().map(|path| (path, true)));
        let reach = |(written, writable): (&Located<String>, bool)| {
            let path = self.existing(written, "path")?;
            if let Some(secret) = self.hidden.exposed_by(&path) {
                let help =
                    "allow a narrower path: suite files, a skill's evals and the store stay hidden";
                self.reader.error(
                    written.span,
                    format!("this would show the agent {}", secret.display()),
                    help,
                );
            }
            Some(Reach { written: written.value.clone(), path, writable })
        };
        (!sandbox.off).then(|| paths.filter_map(reach).collect())
    }
}
