//! The flags that name a suite and change it.

use std::path::PathBuf;

use clap::{Args, value_parser};
use vetrun_dialects::{SandboxArgs, SecretArgs};
use vetrun_input::Glob;

use crate::kind::Flag;
use crate::kind::agent::AgentArgs;
use crate::kind::conformance::ConformanceArgs;

#[derive(Args, Default)]
pub(crate) struct SuiteArgs {
    /// A suite file or its folder [default: vetrun.yaml]
    pub(crate) suite: Option<PathBuf>,
    /// How often to run each case
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub(crate) trials: Option<u32>,
    /// Only these cases; can be repeated
    #[arg(long, value_name = "GLOB")]
    pub(crate) case: Vec<Glob>,
    /// Only these arms; can be repeated
    #[arg(long, value_name = "GLOB")]
    pub(crate) arm: Vec<Glob>,
    #[command(flatten)]
    pub(crate) of_agents: AgentArgs,
    #[command(flatten)]
    pub(crate) of_conformance: ConformanceArgs,
    #[command(flatten)]
    pub(crate) sandbox: SandboxArgs,
    #[command(flatten)]
    pub(crate) of_tournaments: SecretArgs,
}

impl SuiteArgs {
    pub(crate) fn flags(&self) -> Vec<Flag> {
        let own = [
            ("--trials", self.trials.is_some()),
            ("--case", !self.case.is_empty()),
            ("--arm", !self.arm.is_empty()),
            ("--sandbox-read", !self.sandbox.sandbox_read.is_empty()),
            ("--sandbox-write", !self.sandbox.sandbox_write.is_empty()),
            ("--no-sandbox", self.sandbox.no_sandbox),
            ("--secret-file", self.of_tournaments.secret_file.is_some()),
        ];
        [&own[..], &self.of_agents.flags(), &self.of_conformance.flags()].concat()
    }
}
