//! The options of each adapter, in the order in which they become flags.

use crate::AgentName;

pub(super) struct Vendor {
    pub(super) agent: AgentName,
    /// Its name as an `adapter`.
    pub(super) adapter: &'static str,
    /// The key of its block in a config.
    pub(super) block: &'static str,
    /// Each key, with its flag if it is one.
    pub(super) options: &'static [(&'static str, &'static str, Kind)],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Switch,
    Text,
    SwitchOrText,
    Word(&'static [&'static str]),
    Count,
    Amount,
    /// A file to read, from the suite's folder, or JSON in its place.
    Input,
    /// A file to write, from the suite's folder.
    Output,
    /// A flag for each item.
    Texts,
    Inputs,
    /// One flag, with commas between the items.
    Joined,
}

use Kind::{Amount, Count, Input, Inputs, Joined, Output, Switch, SwitchOrText, Text, Texts, Word};

const PERMISSION_MODES: &[&str] =
    &["default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"];

pub(super) static VENDORS: [Vendor; 3] = [
    Vendor {
        agent: AgentName::Claude,
        adapter: "claude-code",
        block: "claudeCode",
        options: &[
            ("binary", "", Text),
            ("isolateConfig", "", Switch),
            ("pluginDirs", "--plugin-dir", Inputs),
            ("pluginUrls", "--plugin-url", Texts),
            ("addDirs", "--add-dir", Inputs),
            ("mcpConfig", "--mcp-config", Input),
            ("permissionMode", "--permission-mode", Word(PERMISSION_MODES)),
            ("effort", "--effort", Word(&["low", "medium", "high", "xhigh", "max"])),
            ("agent", "--agent", Text),
            ("fallbackModel", "--fallback-model", Text),
            ("tools", "--tools", Text),
            ("settings", "--settings", Input),
            ("settingSources", "--setting-sources", Text),
            ("maxTurns", "--max-turns", Count),
            ("maxBudgetUsd", "--max-budget-usd", Amount),
            ("systemPrompt", "--system-prompt", Text),
            ("systemPromptFile", "--system-prompt-file", Input),
            ("appendSystemPrompt", "--append-system-prompt", Text),
            ("appendSystemPromptFile", "--append-system-prompt-file", Input),
            ("debug", "--debug", SwitchOrText),
            ("debugFile", "--debug-file", Output),
            ("allowedTools", "--allowedTools", Joined),
            ("disallowedTools", "--disallowedTools", Joined),
            ("strictMcpConfig", "--strict-mcp-config", Switch),
            ("includeHookEvents", "--include-hook-events", Switch),
            ("noSessionPersistence", "--no-session-persistence", Switch),
            ("disableSlashCommands", "--disable-slash-commands", Switch),
            ("bare", "--bare", Switch),
            ("safeMode", "--safe-mode", Switch),
            ("allowDangerouslySkipPermissions", "--allow-dangerously-skip-permissions", Switch),
            ("dangerouslySkipPermissions", "--dangerously-skip-permissions", Switch),
        ],
    },
    Vendor {
        agent: AgentName::Codex,
        adapter: "codex",
        block: "codex",
        options: &[
            ("binary", "", Text),
            ("isolateConfig", "", Switch),
            ("captureLastMessage", "", Switch),
            ("askForApproval", "--ask-for-approval", Word(&["untrusted", "on-request", "never"])),
            ("addDirs", "--add-dir", Inputs),
            ("profile", "--profile", Text),
            ("sandbox", "--sandbox", Word(&["read-only", "workspace-write", "danger-full-access"])),
            (
                "dangerouslyBypassApprovalsAndSandbox",
                "--dangerously-bypass-approvals-and-sandbox",
                Switch,
            ),
            ("dangerouslyBypassHookTrust", "--dangerously-bypass-hook-trust", Switch),
            ("ephemeral", "--ephemeral", Switch),
            ("ignoreUserConfig", "--ignore-user-config", Switch),
            ("skipGitRepoCheck", "--skip-git-repo-check", Switch),
            ("outputSchema", "--output-schema", Input),
            ("outputLastMessage", "--output-last-message", Output),
            ("configOverrides", "-c", Texts),
        ],
    },
    Vendor {
        agent: AgentName::Gemini,
        adapter: "gemini-cli",
        block: "geminiCli",
        options: &[
            ("binary", "", Text),
            ("isolateConfig", "", Switch),
            ("approvalMode", "--approval-mode", Word(&["default", "auto_edit", "yolo", "plan"])),
            ("sandbox", "--sandbox", Text),
            ("skipTrust", "--skip-trust", Switch),
            ("includeDirectories", "--include-directories", Texts),
            ("allowedMcpServerNames", "--allowed-mcp-server-names", Texts),
            ("extensions", "--extensions", Texts),
            ("debug", "--debug", Switch),
        ],
    },
];

/// The value of an option that no layer sets.
pub(super) fn usual(agent: AgentName, key: &str) -> Option<serde_json::Value> {
    Some(match (agent, key) {
        (AgentName::Claude, "isolateConfig") | (_, "captureLastMessage" | "skipTrust") => {
            true.into()
        }
        (_, "askForApproval") => "never".into(),
        (_, "approvalMode") => "yolo".into(),
        _ => return None,
    })
}

pub(super) fn of(agent: AgentName) -> Option<&'static Vendor> {
    VENDORS.iter().find(|vendor| vendor.agent == agent)
}

pub fn adapter_named(name: &str) -> Option<AgentName> {
    VENDORS.iter().find(|vendor| vendor.adapter == name).map(|vendor| vendor.agent)
}
