//! What an engine says of itself.

use serde::{Deserialize, Serialize};

use crate::json::{Checked, each, require};
use crate::words::{check_extension_name, repeated, words};
use crate::{Kind, MulliganRule, Rules, StartingPlayer};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EngineIdentity {
    pub name: String,
    pub version: String,
    pub source_revision: Option<String>,
    pub rules_snapshot_id: String,
    pub card_pool_identity: String,
}

impl EngineIdentity {
    pub fn provenance(&self) -> Provenance {
        Provenance {
            engine_name: self.name.clone(),
            engine_version: self.version.clone(),
            rules_snapshot_id: self.rules_snapshot_id.clone(),
            card_pool_identity: self.card_pool_identity.clone(),
        }
    }

    pub(crate) fn check(&self) -> Checked {
        let parts = [&self.name, &self.version, &self.rules_snapshot_id, &self.card_pool_identity];
        require!(parts.iter().all(|part| !part.is_empty()), "engine has an empty string");
        Ok(())
    }
}

/// The identity that every decision and terminal repeats.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provenance {
    pub engine_name: String,
    pub engine_version: String,
    pub rules_snapshot_id: String,
    pub card_pool_identity: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub rules_supported: RulesSupported,
    pub observation: ObservationFlags,
    pub decision_kinds: Vec<Kind>,
    pub engine_defaults: EngineDefaults,
    pub rewind: bool,
    pub fairness: Fairness,
    pub extensions: Vec<Extension>,
}

impl Profile {
    /// Names the first of these rules that the engine does not declare.
    pub fn supports(&self, rules: &Rules) -> Checked {
        let RulesSupported { mulligan, starting_player } = &self.rules_supported;
        require!(
            mulligan.contains(&rules.mulligan),
            "the engine has no mulligan rule `{}`",
            rules.mulligan
        );
        require!(
            starting_player.contains(&rules.starting_player),
            "the engine has no starting_player rule `{}`",
            rules.starting_player
        );
        for name in &rules.extensions {
            let is_declared = self.extensions.iter().any(|extension| extension.name == *name);
            require!(is_declared, "the engine has no extension {name:?}");
        }
        require!(!rules.probe || self.fairness.noninterference_probe, "the engine has no probe");
        Ok(())
    }

    pub(crate) fn check(&self) -> Checked {
        let RulesSupported { mulligan, starting_player } = &self.rules_supported;
        require!(
            !mulligan.is_empty() && !starting_player.is_empty(),
            "rules_supported has an empty list"
        );
        require!(
            repeated(mulligan).is_none() && repeated(starting_player).is_none(),
            "rules_supported repeats a value"
        );
        for kind in Kind::REQUIRED {
            require!(self.decision_kinds.contains(&kind), "decision_kinds lacks {kind}");
        }
        require!(repeated(&self.decision_kinds).is_none(), "decision_kinds repeats a kind");
        each("extensions", &self.extensions, |extension| check_extension_name(&extension.name))?;
        let names = self.extensions.iter().map(|extension| &extension.name);
        require!(repeated(names).is_none(), "extensions repeats a name");
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RulesSupported {
    pub mulligan: Vec<MulliganRule>,
    pub starting_player: Vec<StartingPlayer>,
}

/// Which optional fields of the observation are filled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ObservationFlags {
    pub poison: bool,
    pub player_counters: bool,
    pub designations: bool,
    pub player_progress: bool,
    pub day_night: bool,
    pub passed_seats: bool,
    pub pending_triggers: bool,
    pub keywords: bool,
    pub full_name: bool,
    pub exiled_by: bool,
    pub stack_text: bool,
    pub permanent_details: bool,
    pub known_cards: bool,
}

impl ObservationFlags {
    /// Whether a flag of this name exists, and is on.
    pub fn has(&self, flag: &str) -> bool {
        serde_json::to_value(self).is_ok_and(|flags| flags[flag] == true)
    }
}

words! {
    OrderDefault { EngineOrder }
    PaymentDefault { EngineAutopay }
}

/// What the engine decides for a player. It asks about all that is null here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EngineDefaults {
    pub trigger_order: Option<OrderDefault>,
    pub replacement_order: Option<OrderDefault>,
    pub combat_damage_assignment: Option<OrderDefault>,
    pub mana_payment: Option<PaymentDefault>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fairness {
    pub noninterference_probe: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Extension {
    pub name: String,
    /// Whether its payload holds the engine's own ids of objects.
    pub native_ids: bool,
}
