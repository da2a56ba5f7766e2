//! What an arm runs, and who serves its model.

use super::ReadyArm;
use crate::AgentName;
use crate::trajectory::Subject;

impl ReadyArm<'_> {
    pub(super) fn subject(&self) -> Subject {
        Subject {
            version: Some(self.installed.version.clone()),
            model: self.arm.model_name().map(str::to_owned),
            provider: self.provider().map(str::to_owned),
        }
    }

    /// By the API that the agent is set up to speak. A gateway behind it cannot be seen.
    fn provider(&self) -> Option<&str> {
        let value = |name: &str| self.sign_in.get(name).map(String::as_str);
        let is_on = |name: &str| value(name).is_some_and(|it| !["0", "false"].contains(&it));
        let model = self.arm.model_name();
        let named = match self.arm.agent {
            AgentName::Claude if is_on("CLAUDE_CODE_USE_BEDROCK") => "aws.bedrock",
            AgentName::Claude if is_on("CLAUDE_CODE_USE_VERTEX") => "gcp.vertex_ai",
            AgentName::Claude if is_on("CLAUDE_CODE_USE_FOUNDRY") => "azure.ai.inference",
            AgentName::Claude => "anthropic",
            AgentName::Codex => "openai",
            AgentName::Gemini if is_on("GOOGLE_GENAI_USE_VERTEXAI") => "gcp.vertex_ai",
            AgentName::Gemini if is_on("GOOGLE_API_KEY") && !is_on("GEMINI_API_KEY") => {
                "gcp.vertex_ai"
            }
            AgentName::Gemini => "gcp.gemini",
            AgentName::Copilot if is_on("COPILOT_PROVIDER_BASE_URL") => {
                value("COPILOT_PROVIDER_TYPE").unwrap_or("openai")
            }
            AgentName::Copilot => "github",
            AgentName::Opencode => model?.split_once('/')?.0,
            AgentName::Builtin if crate::adapter::speaks_anthropic(model?, &self.sign_in) => {
                "anthropic"
            }
            AgentName::Builtin => "openai",
            AgentName::Command => return None,
        };
        Some(conventional(named))
    }
}

/// OpenTelemetry's name for a provider that opencode or Copilot calls otherwise.
fn conventional(provider: &str) -> &str {
    match provider {
        "amazon-bedrock" => "aws.bedrock",
        "azure" => "azure.ai.openai",
        "github-copilot" => "github",
        "google" => "gcp.gemini",
        "google-vertex" | "google-vertex-anthropic" => "gcp.vertex_ai",
        "mistral" => "mistral_ai",
        "moonshotai" => "moonshot_ai",
        "xai" => "x_ai",
        other => other,
    }
}
