//! Checks a published folder by its files alone. It plays no game.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use vetrun_engine::SuitePath;
use vetrun_spellbench::json::{Json, read_line};
use vetrun_spellbench::{CardNameDomain, DeckRow, RunSecret, deck_id};

use super::books::{Books, Isolation, Testimony};
use super::*;
use crate::tournament::config::{BotType, Config};
use crate::tournament::leaderboard::{Leaderboard, markdown};
use crate::tournament::ledger::{DeckEntry, Row};
use crate::tournament::preflight::rules_for;
use crate::tournament::schedule::Schedule;
use crate::tournament::setup::{Entrant, Setup};

/// The release of SpellBench's own arena whose folders we can check too.
const REFERENCE_VERSION: &str = "0.3.0";

/// A folder that is what its manifest says.
pub struct Soundness {
    pub status: RunStatus,
    /// Another arena's page is checked by its hash alone.
    pub is_page_rebuilt: bool,
}

/// An `Err` has every way in which the folder is not what its manifest says.
pub fn validate(folder: &Path) -> Result<Soundness, Vec<String>> {
    let mut audit = Audit { folder, findings: Vec::new() };
    match audit.all() {
        Ok(soundness) if audit.findings.is_empty() => return Ok(soundness),
        Ok(_) => {}
        Err(finding) => audit.findings.push(finding),
    }
    Err(audit.findings)
}

/// An `Err` is a finding that leaves nothing more to check.
struct Audit<'a> {
    folder: &'a Path,
    findings: Vec<String>,
}

impl Audit<'_> {
    fn all(&mut self) -> Result<Soundness, String> {
        let manifest = self.document(MANIFEST)?;
        let version: String = field(&manifest, "/tournament/arena_version")?;
        if ![ARENA_VERSION, REFERENCE_VERSION].contains(&&*version) {
            return Err(format!(
                "{MANIFEST} is from arena {version}, and only {ARENA_VERSION} and {REFERENCE_VERSION} can be checked here"
            ));
        }
        let files = self.files(&manifest)?;
        let setup = self.setup(&manifest)?;
        let said = testimony(&manifest, version, &setup)?;
        let promised = commitment(
            &said.secret,
            &json!({"benchmark_id": said.benchmark_id, "label": said.label}),
        );
        self.expect(COMMITMENT, &line(&promised), "the secret that the manifest reveals")?;
        self.expect(REGISTRY, &line(&registry(&setup)), "the config's bots")?;

        let schedule = Schedule::of(&setup.config);
        let books = self.ledger(&setup, &schedule, &said.secret)?;
        let board = books.leaderboard();
        let (status, is_ours) = (books.status(), said.arena_version == ARENA_VERSION);
        self.leaderboard(&board, status, is_ours)?;
        let rebuilt = books.manifest(&said, board.table.status, files);
        for (key, _) in manifest.as_object().into_iter().chain(rebuilt.as_object()).flatten() {
            let finding = format!("`{key}` in {MANIFEST} does not follow from the other files");
            if manifest.get(key) != rebuilt.get(key) && !self.findings.contains(&finding) {
                self.findings.push(finding);
            }
        }
        Ok(Soundness { status, is_page_rebuilt: is_ours })
    }

    fn read(&self, name: &str) -> Result<Vec<u8>, String> {
        fs::read(self.folder.join(name)).map_err(|error| self.unreadable(name, error))
    }

    fn unreadable(&self, name: &str, error: impl Display) -> String {
        format!("cannot read {}: {error}", self.folder.join(name).display())
    }

    fn document(&mut self, name: &str) -> Result<Value, String> {
        let bytes = self.read(name)?;
        let strict = Json::parse(&bytes).and_then(|json| json.read_leniently::<Value>());
        let document = strict.map_err(|flaw| format!("{name} is not strict JSON: {flaw}"))?;
        self.findings
            .extend((line(&document) != bytes).then(|| format!("{name} is not canonical")));
        Ok(document)
    }

    fn expect(&mut self, name: &str, bytes: &[u8], source: &str) -> Result<(), String> {
        let differs = self.read(name)? != bytes;
        self.findings.extend(differs.then(|| format!("{name} does not follow from {source}")));
        Ok(())
    }

    /// The list that the manifest would have if each of its hashes were right.
    fn files(&mut self, manifest: &Value) -> Result<Vec<Value>, String> {
        let mut files = Vec::new();
        for (index, name) in LISTED.into_iter().enumerate() {
            let found = listing(self.folder, name).map_err(|error| self.unreadable(name, error))?;
            if manifest["files"][index] != found {
                self.findings
                    .push(format!("{name} does not have the size and SHA-256 in {MANIFEST}"));
            }
            files.push(manifest["files"][index].clone());
        }
        Ok(files)
    }

    fn setup(&mut self, manifest: &Value) -> Result<Setup, String> {
        let mut reader = Config::reader();
        let Some((config, _)) = Config::read(&self.folder.join(CONFIG), &mut reader) else {
            return Err(Vec::from_iter(reader.errors().map(|error| error.to_string())).join("; "));
        };
        let mut bots = Vec::new();
        for (index, bot) in config.bots.iter().enumerate() {
            let mut entrant = Entrant::new(bot, None);
            // A checkpoint is not published, so its hash cannot be taken again.
            if bot.checkpoint.is_some() {
                entrant.bot_id = field(manifest, &format!("/tournament/bots/{index}/bot_id"))?;
            }
            bots.push(entrant);
        }
        let profile = field(manifest, "/engine_profile")?;
        let names: Vec<String> =
            field(manifest, "/information_rules/rules/card_name_domain/names")?;
        let cards = Vec::from_iter(names.into_iter().map(|name| DeckRow { name, count: 1 }));
        let rules = rules_for(&config, &profile, CardNameDomain::of(&cards));
        Ok(Setup {
            rules: rules
                .map_err(|unready| format!("{CONFIG} does not fit the engine: {unready}"))?,
            config,
            bots,
            engine: field(manifest, "/engine")?,
            profile,
            engine_files: field(manifest, "/engine_files")?,
        })
    }

    fn ledger<'a>(
        &mut self,
        setup: &'a Setup,
        schedule: &'a Schedule<'a>,
        secret: &RunSecret,
    ) -> Result<Books<'a>, String> {
        let unreadable = |error| self.unreadable(LEDGER, error);
        let mut input = BufReader::new(File::open(self.folder.join(LEDGER)).map_err(unreadable)?);
        let plan = schedule.outline(SuitePath::new(self.folder));
        let (mut trials, mut books) = (plan.trials(), Books::new(setup, schedule));
        let (mut text, mut decks) = (Vec::new(), vec![None; setup.config.decks().len()]);
        for number in 1.. {
            if !read_line(&mut input, &mut text).map_err(unreadable)? {
                break;
            }
            let at_line = |cause: &dyn Display| format!("line {number} of {LEDGER} {cause}");
            let trial = trials.next().ok_or_else(|| at_line(&"is past the schedule's end"))?;
            let row = Row::read(&text).map_err(|error| at_line(&format!("is no row: {error}")))?;
            if !row.result.is_consistent() {
                return Err(at_line(&"has a result that contradicts itself"));
            }
            let fixture = schedule.fixture(trial);
            let played = [0, 1].map(|seat| {
                let deck = fixture.decks[seat];
                decks[deck]
                    .get_or_insert_with(|| entry(&setup.config, deck, &row.decks[seat]))
                    .clone()
            });
            let (id, mover) =
                (secret.game(fixture.index).game_id, row.last_selection.map(|it| it.seat));
            if line(&Row::new(setup, fixture, id, played, row.result.clone(), mover)) != text {
                return Err(at_line(&"is not the game that the config and the secret schedule"));
            }
            books.enter(trial, &row);
        }
        self.findings.extend(
            books.overruns().then(|| format!("{LEDGER} goes on after the run had to stop")),
        );
        Ok(books)
    }

    /// Another arena words its notes and its page in its own way, so only its figures must agree.
    fn leaderboard(
        &mut self,
        board: &Leaderboard,
        status: RunStatus,
        is_ours: bool,
    ) -> Result<(), String> {
        if is_ours {
            self.expect(LEADERBOARD, &line(&board.to_json()), LEDGER)?;
            return self.expect(LEADERBOARD_PAGE, markdown(board, status).as_bytes(), LEDGER);
        }
        let agrees = has_figures(&self.document(LEADERBOARD)?, &board.to_json());
        self.findings
            .extend((!agrees).then(|| format!("{LEADERBOARD} does not follow from {LEDGER}")));
        Ok(())
    }
}

fn field<T: DeserializeOwned>(manifest: &Value, pointer: &str) -> Result<T, String> {
    T::deserialize(manifest.pointer(pointer).unwrap_or(&Value::Null))
        .map_err(|error| format!("{pointer} in {MANIFEST} is unreadable: {error}"))
}

fn testimony(manifest: &Value, arena_version: String, setup: &Setup) -> Result<Testimony, String> {
    let isolation = setup.config.bots.iter().enumerate().map(|(index, bot)| {
        Ok(match (bot.r#type, field(manifest, &format!("/isolation/entries/{index}/isolation"))?) {
            (BotType::Builtin, _) => Isolation::BuiltinInProcess,
            (BotType::Subprocess, Isolation::BuiltinInProcess) => Isolation::Unsandboxed,
            (BotType::Subprocess, said) => said,
        })
    });
    let isolation = isolation.collect::<Result<_, String>>()?;
    let own = Testimony::own(setup, field(manifest, "/secrets/run_secret")?, isolation);
    if arena_version == own.arena_version {
        return Ok(own);
    }
    Ok(Testimony {
        arena_version,
        benchmark_id: manifest["run"]["benchmark_id"].clone(),
        label: manifest["run"]["label"].clone(),
        commitment_proof: manifest["secrets"]["commitment_proof"].clone(),
        allocation: manifest["allocation"].clone(),
        ..own
    })
}

/// Only the engine knows the name and the cards of a catalog's deck, so its first row is believed.
fn entry(config: &Config, deck: usize, first: &DeckEntry) -> DeckEntry {
    let choice = &config.decks()[deck];
    DeckEntry {
        deck_id: choice.decklist.as_deref().map_or_else(|| first.deck_id.clone(), deck_id),
        name: choice.name.clone().unwrap_or_else(|| first.name.clone()),
        catalog_id: choice.catalog_id.clone(),
    }
}

/// Whether `theirs` holds all of `ours`, but for what is only wording.
fn has_figures(theirs: &Value, ours: &Value) -> bool {
    const WORDING: [&str; 5] = ["notes", "algorithm", "fit_error", "reason", "label"];
    match (theirs, ours) {
        (Value::Object(_), Value::Object(ours)) => ours
            .iter()
            .all(|(key, ours)| WORDING.contains(&&**key) || has_figures(&theirs[key], ours)),
        (Value::Array(theirs), Value::Array(ours)) => {
            theirs.len() == ours.len()
                && theirs.iter().zip(ours).all(|(theirs, ours)| has_figures(theirs, ours))
        }
        _ => theirs == ours,
    }
}
