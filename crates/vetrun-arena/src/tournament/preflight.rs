//! Sees that the engine and the bots fit the config, while a failure is still nobody's loss.

use vetrun_engine::Unready;
use vetrun_input::suggest;
use vetrun_spellbench::{
    AgentHello, BotIdentity, CardNameDomain, Deck, DeckSource, EngineHello, Profile, Rules,
};

use super::config::{Bot, Config, DeckChoice};
use super::setup::Setup;
use crate::host::{GameDeck, Stop, Unfit};

/// The answer of a program that was asked for one before the run.
pub(super) fn heard<T>(
    answer: Result<Result<T, Unfit>, Stop>,
    what: &str,
    next_step: &str,
) -> Result<T, Unready> {
    match answer {
        Ok(Ok(answer)) => Ok(answer),
        Ok(Err(Unfit { cause, last_words })) => {
            let said = last_words.lines().map(|line| format!(" | {}", line.trim()));
            Err(Unready::new(format!("{what}: {cause}{}", String::from_iter(said)), next_step))
        }
        Err(Stop::Failed(error)) => Err(error.into()),
        Err(Stop::Interrupted) => {
            Err(Unready::new("interrupted before the first game", "run it again"))
        }
    }
}

/// The config's decks, as the engine has them.
pub(super) fn decks_for(config: &Config, hello: &EngineHello) -> Result<Vec<GameDeck>, Unready> {
    if !hello.formats.contains(&config.format) {
        let next_step = suggest(&config.format, hello.formats.iter().map(String::as_str));
        return Err(Unready::new(
            format!("the engine has no format `{}`", config.format),
            next_step,
        ));
    }
    config.decks().iter().map(|choice| deck(choice, hello)).collect()
}

fn deck(choice: &DeckChoice, hello: &EngineHello) -> Result<GameDeck, Unready> {
    let Some(id) = &choice.catalog_id else {
        let DeckChoice { name, decklist, .. } = choice.clone();
        let deck = Deck::new(name.unwrap_or_default(), decklist.unwrap_or_default());
        if !hello.deck_sources.contains(&DeckSource::Decklist) {
            let cause = format!("the engine takes no decklist, and `{}` is one", deck.name);
            return Err(Unready::new(cause, "name a deck of its catalog with `catalog_id`"));
        }
        return Ok(GameDeck { deck, catalog_id: None });
    };
    hello.catalog.iter().find(|deck| deck.catalog_id == *id).map(GameDeck::from).ok_or_else(|| {
        let next_step = suggest(id, hello.catalog.iter().map(|deck| &*deck.catalog_id));
        Unready::new(format!("the engine's catalog has no deck `{id}`"), next_step)
    })
}

pub(super) fn rules_for(
    config: &Config,
    profile: &Profile,
    card_name_domain: CardNameDomain,
) -> Result<Rules, Unready> {
    let rules = Rules {
        opponent_decklist: config.rules.opponent_decklist,
        mulligan: config.rules.mulligan.among(&profile.rules_supported.mulligan),
        starting_player: config.rules.starting_player,
        starting_seat: config.rules.starting_seat,
        card_name_domain,
        extensions: config.extensions.clone(),
        probe: false,
    };
    let next_step = "change `rules` or `extensions` in the config";
    profile.supports(&rules).map_err(|flaw| Unready::new(flaw.to_string(), next_step))?;
    let is_unaudited = |name: &&String| {
        has_native_ids(profile, name) && !config.native_id_audits.contains_key(*name)
    };
    match config.extensions.iter().find(is_unaudited) {
        Some(name) => Err(Unready::new(
            format!(
                "the extension `{name}` shows the engine's own ids, which can leak hidden cards"
            ),
            "cite its audit in `native_id_audits`, or leave it out",
        )),
        None => Ok(rules),
    }
}

pub(super) fn has_native_ids(profile: &Profile, extension: &str) -> bool {
    profile.extensions.iter().any(|declared| declared.name == extension && declared.native_ids)
}

pub(super) fn admit(bot: &Bot, hello: &AgentHello, setup: &Setup) -> Result<(), Unready> {
    let (BotIdentity { name, version }, requires) = (&hello.bot, &hello.requires);
    let refuse = |cause: String, next_step| {
        Err(Unready::new(format!("the bot `{}` {cause}", bot.name), next_step))
    };
    if (name, version) != (&bot.name, &bot.version) {
        let cause =
            format!("{} says in its hello that it is `{name:.100}` {version:.100}", bot.version);
        return refuse(cause, "make `name` and `version` the same in the config and in the bot");
    }
    if let Some(flag) = requires.observation.iter().find(|it| !setup.profile.observation.has(it)) {
        return refuse(
            format!("needs `{flag:.100}` in its observation"),
            "use an engine that declares it",
        );
    }
    match requires.extensions.iter().find(|name| !setup.rules.extensions.contains(name)) {
        Some(name) => {
            refuse(format!("needs the extension `{name:.100}`"), "add it to `extensions`")
        }
        None => Ok(()),
    }
}
