//! An arm that works in a folder of the user's, as harness-eval's do.
//!
//! Its attempts share that folder, have no sandbox, and inherit the user's environment and home. Its
//! agent gets the options that the suite gives, and none of ours. A scripted arm still has a clean
//! environment and home.

use std::path::PathBuf;

use serde::Serialize;

use super::{Arm, Case, Suite};
use crate::check::Check;

#[derive(Clone, Serialize)]
pub(crate) struct Shared {
    /// Absent for one that works in its empty workspace, as a judge does.
    #[serde(skip)]
    pub(crate) directory: Option<PathBuf>,
    /// The agent's settings come from an empty folder, and not from the user's.
    pub(crate) is_isolated: bool,
    #[serde(skip)]
    pub(crate) options: Vec<Flag>,
    pub(crate) captures_last_message: bool,
    /// The MCP servers that the suite names anywhere.
    #[serde(skip)]
    pub(crate) servers: Vec<String>,
    /// Those that its options bring.
    #[serde(skip)]
    pub(crate) own_servers: Vec<String>,
    /// All of it as it is written, so that its identity is the same in every checkout.
    pub(crate) written: serde_json::Value,
    /// Whether its program may be asked for its version. A wrapper might take that for a task.
    #[serde(skip)]
    pub(crate) tells_version: bool,
}

#[derive(Clone)]
pub(crate) struct Flag {
    pub(crate) name: &'static str,
    pub(crate) value: Option<String>,
}

impl Shared {
    /// Whether a server that did not load spoils an attempt. Among the user's own there is often one
    /// that is broken, and that the case has nothing to do with.
    pub(crate) fn needs_server(&self, server: &str, case: &Case) -> bool {
        let is_named = |check: &Check| matches!(check, Check::Assertion(it) if it.tools().iter().any(|it| it.may_be_of(server)));
        let has_plugins = self.options.iter().any(|flag| flag.name.starts_with("--plugin-"));
        self.is_isolated
            || self.own_servers.iter().any(|own| own == server)
            || (has_plugins && server.starts_with("plugin:"))
            || case.checks.iter().any(|check| is_named(check))
    }
}

impl Arm {
    /// Itself, and then as each case with settings of its own has it.
    pub(crate) fn with_variants(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.variants.values())
    }

    pub(crate) fn inherits(&self) -> bool {
        self.shared.is_some() && !self.is_scripted()
    }
}

impl Suite {
    /// What a reader of the verdict must know was not kept apart.
    pub(crate) fn caveats(&self) -> Vec<String> {
        let any = |holds: fn(&Arm, &Shared) -> bool| {
            let mut arms = self.arms.iter().flat_map(Arm::with_variants);
            arms.any(|arm| arm.shared.as_ref().is_some_and(|shared| holds(arm, shared)))
        };
        let caveats = [
            (any(|_, _| true), "shared directory"),
            (any(|arm, _| arm.inherits()), "your environment"),
            (any(|arm, shared| arm.inherits() && !shared.is_isolated), "your agent settings"),
        ];
        caveats.into_iter().filter(|(holds, _)| *holds).map(|(_, it)| it.to_owned()).collect()
    }
}
