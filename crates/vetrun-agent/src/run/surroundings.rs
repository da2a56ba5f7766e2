//! What shapes an arm's attempts and yet is no part of their identity.
//!
//! A run can be resumed through another gateway, but only trials from the same one are reused.

use std::collections::BTreeMap;

use serde_json::json;
use vetrun_engine::Shape;

use super::{ReadyArm, Runner};
use crate::suite::{Model, Server};

impl Runner<'_> {
    /// For each arm, what must also be equal for reuse. `None` if that cannot be told.
    pub fn surroundings(&self) -> Vec<Option<Shape>> {
        self.arms.iter().map(ReadyArm::surroundings).collect()
    }

    /// What whoever asks for reuse should know.
    pub fn reuse_warnings(&self) -> Vec<String> {
        self.arms.iter().filter_map(ReadyArm::reuse_warning).collect()
    }
}

impl ReadyArm<'_> {
    fn surroundings(&self) -> Option<Shape> {
        let settings = self.arm.agent.profile().endpoint_settings;
        // A setting that names a file holds a credential or a certificate, wherever it lies today.
        let endpoint: BTreeMap<_, _> = (self.sign_in.iter())
            .filter(|(name, value)| settings.contains(&name.as_str()) && !value.starts_with('/'))
            .collect();
        // An agent's default model can depend on who pays.
        let payer = (self.arm.model == Model::Default).then(|| self.is_on_subscription());
        let shape = Shape::default()
            .with("endpoint", json!(endpoint))
            .with("payer", json!(payer))
            // Evidence lists them, and that list decides which checks are put to it.
            .with("servers_of_other_arms", json!(self.arm.kit.absent_servers));
        (self.unpinned_server().is_none() && self.arm.shared.is_none()).then_some(shape)
    }

    fn unpinned_server(&self) -> Option<&Server> {
        self.arm.servers.iter().find(|server| !server.is_pinned)
    }

    fn reuse_warning(&self) -> Option<String> {
        let (arm, agent) = (&self.arm.name, self.arm.agent);
        if self.arm.shared.is_some() {
            return Some(format!("arm `{arm}` is not reused, since its folder may have changed"));
        }
        if let Some(Server { name, .. }) = self.unpinned_server() {
            return Some(format!(
                "arm `{arm}` is not reused, since its MCP server `{name}` may have changed; give that server `files` or `version`"
            ));
        }
        (self.arm.model == Model::Default && agent.profile().abilities.tools).then(|| {
            format!(
                "arm `{arm}` is reused although the default model of {agent} may have changed; name a `model` to be sure"
            )
        })
    }
}
