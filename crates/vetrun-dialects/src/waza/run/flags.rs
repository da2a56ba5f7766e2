//! The flags of `waza run`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use vetrun_agent::AgentName;
use vetrun_agent::waza::Options;
use vetrun_input::Glob;
use vetrun_report::{Failure, console};

/// Run an eval, and grade it
#[derive(Parser)]
#[command(bin_name = "vetrun as waza run", args_override_self = true)]
pub(in crate::waza) struct Flags {
    /// An eval.yaml, or a skill [default: every skill of the project]
    pub(super) target: Option<PathBuf>,
    /// The folder of fixtures [default: `fixtures` beside the eval]
    #[arg(long, value_name = "DIR")]
    context_dir: Option<PathBuf>,
    /// Write the results to this file
    #[arg(long, short, value_name = "FILE", conflicts_with = "output_dir")]
    pub(super) output: Option<PathBuf>,
    /// Write them to a file for each model in this folder
    #[arg(long, value_name = "DIR")]
    pub(super) output_dir: Option<PathBuf>,
    /// Only tasks with such an id or name; can be repeated
    #[arg(long, value_name = "GLOB")]
    task: Vec<Glob>,
    /// Only tasks with such a tag; can be repeated
    #[arg(long, value_name = "GLOB")]
    tags: Vec<Glob>,
    /// The model, or `scripted`; repeat it for a run on each
    #[arg(long, value_name = "NAME")]
    model: Vec<String>,
    /// The model for `prompt` graders
    #[arg(long, value_name = "NAME")]
    judge_model: Option<String>,
    /// Another agent than the eval's executor
    #[arg(long, value_name = "NAME", value_parser = agent_named)]
    pub(super) agent: Option<AgentName>,
    /// How often to run each task
    #[arg(long, value_name = "N")]
    trials: Option<NonZeroU32>,
    /// Work on several trials at once
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub(super) parallel: Option<bool>,
    /// How many [default: the processors, up to 8]
    #[arg(long, value_name = "N")]
    pub(super) workers: Option<u32>,
    /// Run without skills too, and pass only if they help
    #[arg(long)]
    baseline: bool,
    /// Give the agent no skills
    #[arg(long)]
    no_skills: bool,
    /// Only run; `grade` can follow
    #[arg(long)]
    skip_graders: bool,
    /// `json`, or `junit:FILE`; can be repeated
    #[arg(long, value_name = "REPORTER", value_parser = reporter)]
    pub(super) reporter: Vec<Reporter>,
    #[arg(long, value_enum, default_value_t)]
    pub(super) format: Format,
    /// Write each run to a file in this folder
    #[arg(long, value_name = "DIR")]
    pub(super) transcript_dir: Option<PathBuf>,
    /// Run the eval of every skill below the folder
    #[arg(long)]
    pub(super) discover: bool,
    /// With --discover, refuse a skill that has no eval
    #[arg(long)]
    pub(super) strict: bool,
    #[command(flatten)]
    idle: Idle,
}

/// Accepted, so that a script goes on working. None has a part in a verdict.
#[derive(clap::Args)]
struct Idle {
    #[arg(long, hide = true)]
    cache: bool,
    #[arg(long, hide = true)]
    no_cache: bool,
    #[arg(long, hide = true)]
    cache_dir: Option<PathBuf>,
    #[arg(long, hide = true)]
    keep_workspace: bool,
    #[arg(long, hide = true)]
    session_log: bool,
    #[arg(long, hide = true)]
    session_dir: Option<PathBuf>,
    #[arg(long, hide = true)]
    interpret: bool,
    #[arg(long, hide = true)]
    recommend: bool,
    #[arg(long, hide = true)]
    suggest: bool,
    #[arg(long, hide = true)]
    no_summary: bool,
    #[arg(long, short, hide = true)]
    verbose: bool,
    #[arg(long, hide = true)]
    update_snapshots: bool,
}

#[derive(Clone)]
pub(super) enum Reporter {
    Json,
    Junit(PathBuf),
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(super) enum Format {
    #[default]
    Default,
    GithubComment,
}

fn reporter(written: &str) -> Result<Reporter, &'static str> {
    match written.strip_prefix("junit:") {
        None if written == "json" => Ok(Reporter::Json),
        Some(path) if !path.is_empty() => Ok(Reporter::Junit(path.into())),
        _ => Err("write `json` or `junit:FILE`"),
    }
}

fn agent_named(name: &str) -> Result<AgentName, String> {
    let agent = AgentName::ALL.into_iter().find(|agent| agent.name() == name);
    agent.ok_or_else(|| vetrun_input::suggest(name, AgentName::ALL.map(AgentName::name)))
}

impl Flags {
    /// One for each model.
    pub(super) fn options(&self) -> Vec<Options> {
        let options = |model: Option<&String>| Options {
            context_dir: self.context_dir.clone(),
            tasks: self.task.clone(),
            tags: self.tags.clone(),
            model: model.cloned(),
            judge_model: self.judge_model.clone(),
            trials: self.trials.map(Into::into),
            baseline: self.baseline,
            no_skills: self.no_skills,
            skip_graders: self.skip_graders,
        };
        match self.model.is_empty() {
            true => vec![options(None)],
            false => indexmap::IndexSet::<_>::from_iter(&self.model)
                .into_iter()
                .map(Some)
                .map(options)
                .collect(),
        }
    }

    pub(super) fn speak_of_the_idle(&self) -> Result<(), Failure> {
        let idle = &self.idle;
        if idle.update_snapshots {
            let help = "copy the files from an attempt, which `vetrun show` lists";
            return Err(Failure::new("--update-snapshots is not offered", help));
        }
        let stored = "`vetrun show` has each attempt's events and files";
        let flags = [
            (idle.cache, "--cache", "`vetrun run --reuse` takes trials from earlier runs"),
            (idle.keep_workspace, "--keep-workspace", stored),
            (idle.session_log, "--session-log", stored),
            (idle.interpret, "--interpret", "`vetrun show` explains a run"),
            (idle.recommend, "--recommend", "`vetrun compare` tests two runs for a difference"),
            (idle.suggest, "--suggest", "`vetrun as waza check` lints a skill"),
        ];
        for (_, flag, instead) in flags.into_iter().filter(|(is_given, ..)| *is_given) {
            console::warning(&format!("{flag} has no effect; {instead}"));
        }
        Ok(())
    }
}
