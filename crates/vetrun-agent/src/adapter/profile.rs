//! The plain facts about an agent.

use crate::trajectory::ToolKind;

pub(crate) struct Profile {
    pub(crate) name: &'static str,
    /// Its npm package, and the version that the tests run. Absent for one that needs no install.
    pub(crate) package: Option<(&'static str, &'static str)>,
    /// Where it looks for skills, from its home.
    pub(crate) skills_folder: &'static str,
    /// The character with which a prompt names a skill, which then loads with no call.
    pub(crate) skill_sigil: Option<char>,
    /// The file of standing instructions that it reads, from its home.
    pub(crate) instructions_file: &'static str,
    /// Its logs: each a folder in its home, and how the names of the files below it end.
    pub(crate) logs: &'static [(&'static str, &'static str)],
    /// A folder in its home that `--version` fills and that attempts can share, read-only.
    pub(crate) shared_cache: Option<&'static str>,
    pub(crate) tools: &'static [(&'static str, ToolKind)],
    /// Other names under which it lists a tool, each with the name that its calls have.
    pub(crate) aliases: &'static [(&'static str, &'static str)],
    /// Regular expressions for what it adds to a tool's result, and that is never the same twice.
    pub(crate) volatile: &'static [&'static str],
    /// The user's variables that it needs to reach its model, and that are secret.
    pub(crate) credentials: &'static [&'static str],
    /// Those that are not. One that names a file makes that file readable.
    pub(crate) endpoint_settings: &'static [&'static str],
    /// A cloud's credentials reach much more than a model, so they go only when it is chosen. Each is
    /// how the names of its variables start, and what chooses it.
    pub(crate) clouds: &'static [(&'static str, Choice)],
    /// Those of the credentials that belong to a subscription.
    pub(crate) subscription_tokens: &'static [&'static str],
    /// The file in its home that holds a login, where it has no variable for one.
    pub(crate) login_file: Option<&'static str>,
    /// What the model is called under `model: scripted`.
    pub(crate) scripted_model: &'static str,
    pub(crate) abilities: Abilities,
}

pub(crate) enum Choice {
    /// This variable is set.
    Variable(&'static str),
    /// The model's name starts like this.
    Model(&'static str),
}

/// What an agent can do and show. docs/agents.md has these as a table, and a test compares the two.
#[derive(Clone, Copy)]
pub(crate) struct Abilities {
    /// It calls tools where vetrun can see them, and takes skills, servers and follow-ups.
    pub(crate) tools: bool,
    pub(crate) subagents: bool,
    pub(crate) plugins: bool,
    pub(crate) reports_cost: bool,
    /// The kinds of tool that it can be denied.
    pub(crate) deniable: &'static [ToolKind],
}

impl Profile {
    /// For `..Profile::BARE`: an agent with none of these.
    pub(super) const BARE: Self = Self {
        name: "",
        package: None,
        skills_folder: ".agents/skills",
        skill_sigil: None,
        instructions_file: "AGENTS.md",
        logs: &[],
        shared_cache: None,
        tools: &[],
        aliases: &[],
        volatile: &[],
        credentials: &[],
        endpoint_settings: &[],
        clouds: &[],
        subscription_tokens: &[],
        login_file: None,
        scripted_model: "scripted",
        abilities: Abilities {
            tools: false,
            subagents: false,
            plugins: false,
            reports_cost: false,
            deniable: &[],
        },
    };

    pub(crate) fn kind_of(&self, tool: &str) -> Option<ToolKind> {
        let listed = self.tools.iter().find(|(name, _)| *name == tool).map(|(_, kind)| *kind);
        listed.or(tool.starts_with("mcp__").then_some(ToolKind::Mcp))
    }

    /// The names of its tools that are of one of these kinds.
    pub(super) fn tools_of(&self, kinds: &[ToolKind]) -> Vec<&'static str> {
        self.tools.iter().filter(|(_, kind)| kinds.contains(kind)).map(|(name, _)| *name).collect()
    }

    /// A slash command has to start the prompt. Any other sigil works anywhere in it.
    pub(crate) fn prompt_names_skill(&self, prompt: &str, skill: &str) -> bool {
        let Some(sigil) = self.skill_sigil else { return false };
        let mut words = prompt.split_whitespace().take(if sigil == '/' { 1 } else { usize::MAX });
        words.any(|word| {
            word.trim_end_matches(['.', ',', ':', ';', '!', '?']).strip_prefix(sigil) == Some(skill)
        })
    }

    pub(crate) fn sign_in_variables(&self) -> impl Iterator<Item = &'static str> {
        self.credentials.iter().chain(self.endpoint_settings).copied()
    }
}
