//! All that is fixed before a game starts.

use serde::{Deserialize, Serialize};
use vetrun_spellbench::*;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Game {
    pub keys: GameKeys,
    pub format: String,
    pub decks: [GameDeck; 2],
    pub rules: Rules,
    /// What the engine said before the run. It must say the same in each game.
    pub engine: EngineIdentity,
    pub profile: Profile,
    pub time_control: TimeControl,
    pub limits: Limits,
    pub resources: Resources,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GameDeck {
    pub deck: Deck,
    /// With one, the engine is sent this in place of the list.
    pub catalog_id: Option<String>,
}

impl From<&CatalogDeck> for GameDeck {
    fn from(listed: &CatalogDeck) -> Self {
        let deck = Deck::new(listed.name.clone(), listed.decklist.clone());
        Self { deck, catalog_id: Some(listed.catalog_id.clone()) }
    }
}

impl Game {
    pub fn reset(&self) -> Reset {
        let seats = Seat::BOTH.map(|seat| {
            let GameDeck { deck, catalog_id } = &self.decks[seat];
            let cards = match catalog_id {
                Some(id) => DeckCards::CatalogId(id.clone()),
                None => DeckCards::Decklist(deck.decklist.clone()),
            };
            SeatDeck { seat, deck: ResetDeck { deck_id: deck.deck_id.clone(), cards } }
        });
        Reset {
            game_id: self.keys.game_id.clone(),
            format: self.format.clone(),
            seats,
            rules: self.rules.clone(),
            game_secret: self.keys.game_secret,
            max_decisions: self.limits.max_decisions,
            max_steps: self.limits.max_steps,
        }
    }

    /// All that a seat may know at the start.
    pub fn start(&self, seat: Seat) -> GameStart {
        let is_visible = self.rules.opponent_decklist == OpponentDecklist::Visible;
        GameStart {
            game_id: self.keys.game_id.clone(),
            seat,
            format: self.format.clone(),
            own_deck: self.decks[seat].deck.clone(),
            opponent_deck: is_visible.then(|| self.decks[seat.other()].deck.clone()),
            rules: self.rules.clone(),
            engine: self.engine.clone(),
            engine_profile: self.profile.clone(),
            time_control: self.time_control,
            limits: self.limits,
            resources: self.resources,
            agent_seed: self.keys.agent_seeds[seat],
        }
    }
}
