//! All that is fixed before a tournament's first game. With the ledger it gives every document.

use serde::{Deserialize, Serialize};
use serde_json::json;
use vetrun_engine::{Error, Inputs, RunFile};
use vetrun_input::{Digest, json};
use vetrun_spellbench::{EngineIdentity, Profile, Rules};

use super::config::{Bot, Config};

/// Its name among a run's inputs.
pub(super) const INPUT: &str = "tournament";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Setup {
    pub(super) config: Config,
    /// In the config's order.
    pub(super) bots: Vec<Entrant>,
    pub(super) engine: EngineIdentity,
    pub(super) profile: Profile,
    pub(super) rules: Rules,
    pub(super) engine_files: Vec<EngineFile>,
}

/// A bot, as the registry lists it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entrant {
    pub(super) bot_id: Digest,
    pub(super) name: String,
    pub(super) version: String,
    engine: String,
    owner: String,
    pub(super) training_style_tags: Vec<String>,
    registered_at: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct EngineFile {
    /// Of the word in the engine's command.
    pub(super) index: usize,
    pub(super) file_name: String,
    pub(super) sha256: Digest,
    pub(super) bytes: u64,
}

impl Setup {
    pub(crate) fn of(run: &RunFile) -> Result<Self, Error> {
        let setup = serde_json::from_slice::<Self>(&run.input(INPUT)?).ok().filter(
            |Self { config, bots, .. }| {
                let games = || config.matchups().into_iter().map(|_| 2 * config.pairs_per_matchup);
                config.is_sound()
                    && bots.len() == config.bots.len()
                    && run.plan.cells.iter().map(|cell| cell.trials).eq(games())
            },
        );
        setup.ok_or_else(|| run.damaged("its tournament contradicts itself"))
    }

    /// The bots in the order of their ids.
    pub(crate) fn registry(&self) -> Vec<&Entrant> {
        let mut bots = Vec::from_iter(&self.bots);
        bots.sort_by_key(|bot| bot.bot_id);
        bots
    }

    pub(crate) fn anchor(&self) -> &Entrant {
        &self.bots[self.config.anchor()]
    }
}

impl Entrant {
    /// `weights` is the digest of its checkpoint.
    pub(crate) fn new(bot: &Bot, weights: Option<Digest>) -> Self {
        let mut descriptor = json!({
            "name": bot.name,
            "type": bot.r#type,
            "version": bot.version,
            "command": bot.command,
            "weights_sha256": weights,
            "evaluation_identity": bot.evaluation_identity,
        });
        descriptor
            .as_object_mut()
            .into_iter()
            .for_each(|it| it.retain(|_, value| !value.is_null()));
        let mut training_style_tags = bot.training_style_tags.clone();
        training_style_tags.sort();
        Self {
            bot_id: Digest::of(&json::canonical(&descriptor)),
            name: bot.name.clone(),
            version: bot.version.clone(),
            engine: bot.engine.clone(),
            owner: bot.owner.clone(),
            training_style_tags,
            registered_at: bot.registered_at,
        }
    }
}
