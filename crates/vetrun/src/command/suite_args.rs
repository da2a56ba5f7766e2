//! The flags that name a suite and change it.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use vetrun_agent::{AgentName, Request};
use vetrun_input::Glob;

#[derive(Args)]
pub(crate) struct SuiteArgs {
    /// A suite file or its folder [default: vetrun.yaml]
    pub(crate) suite: Option<PathBuf>,
    /// How often to run each case
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    trials: Option<u32>,
    /// Only these cases; can be repeated
    #[arg(long, value_name = "GLOB")]
    case: Vec<Glob>,
    /// Only the cases with such a tag; can be repeated
    #[arg(long, value_name = "GLOB")]
    tag: Vec<Glob>,
    /// Only these arms; can be repeated
    #[arg(long, value_name = "GLOB")]
    arm: Vec<Glob>,
    /// The agent for every arm
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = agent_name())]
    agent: Option<AgentName>,
    /// The model for every arm; `scripted` plays each case's script for free
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Add a baseline arm that has no skills
    #[arg(long)]
    without_skills: bool,
}

fn agent_name() -> impl TypedValueParser<Value = AgentName> {
    PossibleValuesParser::new(AgentName::ALL.map(AgentName::name)).try_map(|name| {
        AgentName::ALL
            .into_iter()
            .find(|agent| agent.name().eq_ignore_ascii_case(&name))
            .ok_or("no such agent")
    })
}

impl SuiteArgs {
    pub(crate) fn request(&self) -> Request {
        let Self { trials, case, tag, arm, agent, model, without_skills, .. } = self;
        Request {
            trials: *trials,
            cases: case.clone(),
            tags: tag.clone(),
            arms: arm.clone(),
            agent: *agent,
            model: model.clone(),
            without_skills: *without_skills,
            ..Request::default()
        }
    }
}
