//! What the engine says of itself.

use vetrun_spellbench::{
    DeckSource, EngineDefaults, EngineHello, EngineIdentity, Fairness, Kind, MulliganRule,
    ObservationFlags, OrderDefault, PROTOCOL_MINOR, PaymentDefault, Profile, RulesSupported,
    StartingPlayer,
};

use crate::catalog::Format;

/// Game digests hold the engine's identity. So this is not vetrun's version: it changes only with
/// the games that a secret gives.
const VERSION: &str = "1.0.0";
const FURTHER_KINDS: [Kind; 6] = [
    Kind::ActivateAbility,
    Kind::ChooseTarget,
    Kind::SelectObject,
    Kind::Mulligan,
    Kind::OrderPick,
    Kind::ChooseStartingPlayer,
];

#[derive(Clone, Copy, Default)]
pub struct Mode {
    /// Declare the probe, which shows that a decision tells nothing of hidden cards.
    pub probe: bool,
    /// Declare only the scoring game, with no mulligan and no toss, as the goldens' engine does.
    pub scoring_only: bool,
}

impl Mode {
    pub(super) fn formats(self) -> &'static [Format] {
        if self.scoring_only { &[Format::Scoring] } else { &[Format::Duel, Format::Scoring] }
    }

    pub(super) fn hello(self) -> EngineHello {
        let mut rules_supported = RulesSupported {
            mulligan: vec![MulliganRule::None],
            starting_player: vec![StartingPlayer::HostAssigned],
        };
        if !self.scoring_only {
            rules_supported.mulligan.push(MulliganRule::London);
            rules_supported.starting_player.push(StartingPlayer::TossWinnerChooses);
        }
        EngineHello {
            protocol_minor: PROTOCOL_MINOR,
            engine: EngineIdentity {
                name: "vetrun-duel".to_owned(),
                version: VERSION.to_owned(),
                source_revision: None,
                rules_snapshot_id: "vetrun-duel-rules-1".to_owned(),
                card_pool_identity: "vetrun-duel-cards-1".to_owned(),
            },
            formats: self.formats().iter().map(|format| format.name().to_owned()).collect(),
            deck_sources: vec![DeckSource::Catalog, DeckSource::Decklist],
            catalog: self.formats().iter().flat_map(|format| format.catalog()).collect(),
            profile: Profile {
                rules_supported,
                observation: ObservationFlags::default(),
                decision_kinds: [&Kind::REQUIRED[..], &FURTHER_KINDS].concat(),
                engine_defaults: EngineDefaults {
                    combat_damage_assignment: Some(OrderDefault::EngineOrder),
                    mana_payment: Some(PaymentDefault::EngineAutopay),
                    ..EngineDefaults::default()
                },
                rewind: false,
                fairness: Fairness { noninterference_probe: self.probe },
                extensions: Vec::new(),
            },
        }
    }
}
