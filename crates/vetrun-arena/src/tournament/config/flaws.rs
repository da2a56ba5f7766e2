//! What can be wrong with a config whose values all have their types.

use std::collections::HashSet;
use std::fmt::Display;
use std::hash::Hash;
use std::ops::RangeInclusive;

use serde_json::json;
use vetrun_duel::Builtin;
use vetrun_input::suggest;
use vetrun_spellbench::{Limits, StartingPlayer, check_decklist, check_extension_name, deck_id};

use super::{Bot, BotType, Config, DeckChoice, DeckPairing, StrengthGate};

const WORKERS: RangeInclusive<u32> = 1..=61;
const REPLICATES: RangeInclusive<u32> = 1000..=100_000;
const MOST_BOOTSTRAP_DRAWS: u64 = 50_000_000;
/// With one pair a matchup, more bots than this would need more draws than that.
const MOST_BOTS: usize = 316;
const LEADS: RangeInclusive<i32> = -800..=800;

pub(super) struct Flaw {
    /// Like `bots/2/name`.
    pub(super) path: String,
    pub(super) cause: String,
    pub(super) help: String,
}

#[derive(Default)]
struct Flaws(Vec<Flaw>);

impl Config {
    pub(super) fn flaws(&self) -> Vec<Flaw> {
        let mut flaws = Flaws::default();
        flaws.filled("tournament_dir", &self.tournament_dir);
        flaws.filled("format", &self.format);
        flaws.command("engine/command", &self.engine.command);
        flaws.within("workers", self.workers, WORKERS);
        flaws.within("bootstrap_replicates", self.bootstrap_replicates, REPLICATES);
        flaws.within("pairs_per_matchup", self.pairs_per_matchup, 1..=50_000);
        flaws.bots(self);
        flaws.decks(self);
        flaws.settings(self);
        // The schedule is only what was meant if the rest is sound.
        if flaws.0.is_empty() {
            flaws.schedule(self);
        }
        flaws.0
    }
}

impl Flaws {
    fn add(&mut self, path: impl Display, cause: impl Display, help: impl Display) {
        let [path, cause, help] = [path.to_string(), cause.to_string(), help.to_string()];
        self.0.push(Flaw { path, cause, help });
    }

    fn filled(&mut self, path: impl Display, text: &str) {
        if text.is_empty() {
            self.add(path, "this cannot be empty", "give it a value");
        }
    }

    fn within<T: PartialOrd + Display>(&mut self, path: &str, value: T, range: RangeInclusive<T>) {
        if !range.contains(&value) {
            let help = format!("choose from {} to {}", range.start(), range.end());
            self.add(path, format!("`{}` cannot be {value}", path.replace('/', ".")), help);
        }
    }

    fn distinct<T: Hash + Eq>(&mut self, path: &str, noun: &str, items: impl Iterator<Item = T>) {
        let mut seen = HashSet::new();
        for (index, item) in items.enumerate() {
            if !seen.insert(item) {
                let cause = format!("this repeats an earlier {noun}");
                self.add(format!("{path}/{index}"), cause, "change or remove one of them");
            }
        }
    }

    fn names(&mut self, path: &str, noun: &str, names: &[String]) {
        self.distinct(path, noun, names.iter());
        names
            .iter()
            .zip(0..)
            .for_each(|(name, index)| self.filled(format!("{path}/{index}"), name));
    }

    fn command(&mut self, path: &str, words: &[String]) {
        if words.is_empty() {
            self.add(path, "a command is needed", r#"write it like ["python3", "bot.py"]"#);
        }
        words
            .iter()
            .zip(0..)
            .for_each(|(word, index)| self.filled(format!("{path}/{index}"), word));
    }

    fn known_bot(&mut self, path: &str, name: &str, config: &Config) {
        if config.bot_named(name).is_none() {
            let help = suggest(name, config.bots.iter().map(|bot| &*bot.name));
            self.add(path, format!("there is no bot `{name}`"), help);
        }
    }

    fn bots(&mut self, config: &Config) {
        if !(1..=MOST_BOTS).contains(&config.bots.len()) {
            let cause = format!("there are {} bots", config.bots.len());
            return self.add("bots", cause, format!("list from 1 to {MOST_BOTS}"));
        }
        self.distinct("bots", "bot's name", config.bots.iter().map(|bot| &bot.name));
        config
            .bots
            .iter()
            .zip(0..)
            .for_each(|(bot, index)| self.bot(&format!("bots/{index}"), bot));
        config.rating_anchor.iter().for_each(|name| self.known_bot("rating_anchor", name, config));
        let listed = config.matchups.as_deref().unwrap_or_default();
        for (names, index) in listed.iter().zip(0..) {
            let path = format!("matchups/{index}");
            if !matches!(&names[..], [first, second] if first != second) {
                self.add(
                    &path,
                    "a matchup is of two different bots",
                    r#"write it like ["a", "b"]"#,
                );
            }
            for (name, side) in names.iter().zip(0..) {
                self.known_bot(&format!("{path}/{side}"), name, config);
            }
        }
        let unordered = listed.iter().map(|names| (names.iter().min(), names.iter().max()));
        self.distinct("matchups", "matchup", unordered);
        config.gate.iter().for_each(|gate| self.gate(gate, config));
    }

    fn bot(&mut self, path: &str, bot: &Bot) {
        let Bot { name, version, engine, owner, .. } = bot;
        let at = |key: &str| format!("{path}/{key}");
        let texts = [("name", name), ("version", version), ("engine", engine), ("owner", owner)];
        texts.into_iter().for_each(|(key, text)| self.filled(at(key), text));
        bot.checkpoint.iter().for_each(|file| self.filled(at("checkpoint"), file));
        self.names(&at("training_style_tags"), "tag", &bot.training_style_tags);
        self.names(&at("evaluation_inputs"), "path", &bot.evaluation_inputs);
        if bot.r#type == BotType::Subprocess {
            return self.command(&at("command"), bot.command.as_deref().unwrap_or_default());
        }
        if name.parse::<Builtin>().is_err() {
            let help = suggest(name, Builtin::ALL.iter().map(|builtin| builtin.name()));
            self.add(at("name"), format!("there is no built-in bot `{name}`"), help);
        } else if version != Builtin::VERSION {
            let cause = format!("the built-in `{name}` has no version {version}");
            self.add(at("version"), cause, format!("write `{}`", Builtin::VERSION));
        }
        let keys = [("command", bot.command.is_some()), ("checkpoint", bot.checkpoint.is_some())];
        for (key, _) in keys.into_iter().filter(|(_, is_given)| *is_given) {
            let help = "remove it, or set `type` to `subprocess`";
            self.add(at(key), format!("a built-in bot has no `{key}`"), help);
        }
    }

    fn gate(&mut self, gate: &StrengthGate, config: &Config) {
        self.known_bot("gate/stronger", &gate.stronger, config);
        self.known_bot("gate/than", &gate.than, config);
        if gate.stronger == gate.than {
            self.add("gate/than", "a bot is never stronger than itself", "name the other one");
        }
        self.within("gate/confidence_percent", gate.confidence_percent, 51..=99);
        if !matches!(gate.elo[..], [low, high] if low < high) {
            let help = "write the lead that should fail and a larger one that should pass: [0, 20]";
            self.add("gate/elo", "`elo` is not two leads in rising order", help);
        }
        gate.elo.iter().for_each(|lead| self.within("gate/elo", *lead, LEADS));
    }

    fn decks(&mut self, config: &Config) {
        let key = match (&config.decks, &config.deck_pool) {
            (Some(decks), None) if decks.len() != 2 => {
                let help = "give p0's and then p1's, or use `deck_pool`";
                return self.add("decks", "`decks` must hold two decks", help);
            }
            (Some(_), None) if config.deck_pairing != DeckPairing::Mirror => {
                return self.add(
                    "deck_pairing",
                    "this needs a pool",
                    "rename `decks` to `deck_pool`",
                );
            }
            (Some(_), None) => "decks",
            (None, Some(pool)) if !pool.is_empty() => "deck_pool",
            (None, _) => {
                let help = r#"add `decks`, or a `deck_pool` such as [{"catalog_id": "…"}]"#;
                return self.add("deck_pool", "there is no deck", help);
            }
            (Some(_), Some(_)) => {
                return self.add("deck_pool", "`decks` is given too", "keep one of the two");
            }
        };
        for (deck, index) in config.decks().iter().zip(0..) {
            self.deck(&format!("{key}/{index}"), deck);
        }
        let pool = config.deck_pool.iter().flatten();
        let contents =
            pool.map(|it| (&it.catalog_id, &it.name, it.decklist.as_deref().map(deck_id)));
        self.distinct("deck_pool", "deck", contents);
    }

    fn deck(&mut self, path: &str, deck: &DeckChoice) {
        match (&deck.catalog_id, &deck.name, &deck.decklist) {
            (Some(id), None, None) => self.filled(format!("{path}/catalog_id"), id),
            (None, Some(name), Some(rows)) => {
                self.filled(format!("{path}/name"), name);
                if let Err(flaw) = check_decklist(rows) {
                    let help = "list each card once, by its name in NFC, with a count from 1";
                    self.add(format!("{path}/decklist"), flaw, help);
                }
            }
            _ => {
                let help = "give `catalog_id` alone, or `name` and `decklist`";
                self.add(path, "this is neither kind of deck", help);
            }
        }
    }

    fn settings(&mut self, config: &Config) {
        let is_assigned = config.rules.starting_player == StartingPlayer::HostAssigned;
        if config.rules.starting_seat.is_some() != is_assigned {
            let help = "set it to `p0` or `p1` with `host_assigned`, and otherwise to null";
            self.add("rules/starting_seat", "`starting_seat` does not fit `starting_player`", help);
        }
        self.distinct("extensions", "extension", config.extensions.iter());
        for (name, index) in config.extensions.iter().zip(0..) {
            if let Err(flaw) = check_extension_name(name) {
                self.add(format!("extensions/{index}"), flaw, "write it as the engine declares it");
            }
        }
        for (name, audit) in &config.native_id_audits {
            let path = format!("native_id_audits/{name}");
            self.filled(&path, audit);
            if !config.extensions.contains(name) {
                self.add(path, format!("`{name}` is not enabled"), "add it to `extensions`");
            }
        }
        let Limits { max_decisions, max_steps, .. } = config.limits;
        let blocks = json!({
            "time_control": config.time_control, "limits": config.limits, "resources": config.resources,
        });
        for (block, values) in blocks.as_object().into_iter().flatten() {
            let values = values.as_object().into_iter().flatten();
            for (key, _) in values.filter(|(key, value)| *value == 0 && *key != "increment_ms") {
                self.add(
                    format!("{block}/{key}"),
                    format!("`{key}` cannot be 0"),
                    "write 1 or more",
                );
            }
        }
        for (key, cap, of_game) in [
            (
                "max_seat_decisions_per_game",
                config.limits.max_seat_decisions_per_game,
                max_decisions,
            ),
            ("max_seat_steps_per_game", config.limits.max_seat_steps_per_game, max_steps),
        ] {
            if cap.saturating_mul(2) >= of_game {
                let cause = format!("`{key}` is not under half of the game's {of_game}");
                let help = "lower it, or two bots could stall a game into an end that is not rated";
                self.add(format!("limits/{key}"), cause, help);
            }
        }
    }

    fn schedule(&mut self, config: &Config) {
        let (matchups, pairs) = (config.matchups(), u64::from(config.pairs_per_matchup));
        if matchups.is_empty() {
            let path = if config.matchups.is_some() { "matchups" } else { "include_self_play" };
            return self.add(path, "there is no game to play", "give two bots a matchup");
        }
        let pool = config.deck_pool.as_ref().map_or(1, Vec::len) as u64;
        let cycle = if config.deck_pairing == DeckPairing::Mirror { pool } else { pool * pool };
        if !pairs.is_multiple_of(cycle) {
            let cause = format!("{pairs} pairs would not play the {cycle} deck pairings equally");
            let help =
                format!("write a multiple of {cycle}, such as {}", pairs.next_multiple_of(cycle));
            self.add("pairs_per_matchup", cause, help);
        }
        let rated = matchups.iter().filter(|[first, second]| first != second).count().max(1) as u64;
        let draws = rated * pairs * u64::from(config.bootstrap_replicates);
        if draws > MOST_BOOTSTRAP_DRAWS {
            let cause =
                format!("the bootstrap would draw {draws} pairs, over {MOST_BOOTSTRAP_DRAWS}");
            self.add("pairs_per_matchup", cause, "lower this, or `bootstrap_replicates`");
        }
        let Some(StrengthGate { stronger, than, .. }) = &config.gate else { return };
        let is_tested = |bot: &usize| [stronger, than].contains(&&config.bots[*bot].name);
        if !matches!(&matchups[..], [only] if only.iter().all(is_tested)) {
            let cause = "the gate stops the run, so its two bots must be the only matchup";
            self.add("gate", cause, format!(r#"set "matchups": {}"#, json!([[stronger, than]])));
        }
    }
}
