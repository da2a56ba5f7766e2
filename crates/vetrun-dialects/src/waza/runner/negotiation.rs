//! Whether this runner can serve what a scheduler asks for.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Value, json};

use super::VERSION;
use super::diagnostic::{Code, Diagnostics};
use super::request::{self, Key, Offer, Version, Work};

pub(super) const EXACT_UNIT: &str = "exact-unit";
pub(super) const MOCK_TEXT: &str = "inline.mock-text";
pub(super) const COPILOT_TEXT: &str = "inline.copilot-text";
const CAPABILITIES: [&str; 5] =
    ["negotiation", EXACT_UNIT, MOCK_TEXT, "terminal-result", COPILOT_TEXT];

pub(super) fn advertisement() -> Value {
    json!({"schema_version": VERSION, "versions": [VERSION], "capabilities": CAPABILITIES})
}

pub(super) struct Negotiation {
    pub(super) offer: Offer,
    pub(super) objection: Option<(Objection, Diagnostics)>,
}

#[derive(Clone, Copy)]
pub(super) enum Objection {
    InvalidRequest,
    UnsupportedVersion,
    UnsupportedCapability,
}

impl Negotiation {
    /// With the work that the request holds, if it is more than an offer.
    pub(super) fn of(request: &[u8]) -> (Self, Option<Work>) {
        match request::read(request) {
            Ok((offer, work)) => (Self { objection: objection(&offer), offer }, work),
            Err(cause) => (Self::invalid(format!("the request is not valid: {cause}")), None),
        }
    }

    pub(super) fn invalid(cause: String) -> Self {
        let diagnostics = Diagnostics::one(Code::InvalidRequest, cause);
        Self { offer: Offer::default(), objection: Some((Objection::InvalidRequest, diagnostics)) }
    }

    pub(super) fn exit_code(&self) -> u8 {
        match self.objection {
            None => 0,
            Some((Objection::UnsupportedVersion | Objection::UnsupportedCapability, _)) => 5,
            Some((Objection::InvalidRequest, _)) => 6,
        }
    }

    pub(super) fn document(&self) -> Value {
        let Offer { versions, required, optional } = &self.offer;
        let (status, has_version) = match self.objection {
            None => ("compatible", true),
            Some((Objection::InvalidRequest, _)) => ("invalid_request", false),
            Some((Objection::UnsupportedVersion, _)) => ("unsupported_version", false),
            Some((Objection::UnsupportedCapability, _)) => ("unsupported_capability", true),
        };
        let asked = required.iter().chain(optional).filter(|_| self.objection.is_none());
        let selected = BTreeSet::from_iter(asked.filter(|key| is_available(key)).map(Key::as_str));
        let unavailable = optional.iter().filter(|key| has_version && !is_available(key));
        let mut negotiation = json!({
            "requested_versions": versions,
            "required_capabilities": required,
            "optional_capabilities": optional,
            "available_capabilities": CAPABILITIES,
            "selected_capabilities": selected,
            "unavailable_optional_capabilities": Vec::from_iter(unavailable),
        });
        if has_version {
            negotiation["version"] = VERSION.into();
        }
        json!({
            "kind": "waza.runner-negotiation",
            "schema_version": VERSION,
            "status": status,
            "negotiation": negotiation,
            "diagnostics": self.objection.as_ref().map(|(_, found)| found.all()).unwrap_or_default(),
        })
    }
}

fn objection(Offer { versions, required, optional }: &Offer) -> Option<(Objection, Diagnostics)> {
    let demanded: HashSet<&Key> = required.iter().collect();
    let conflicts = optional.iter().filter(|key| demanded.contains(key));
    let conflicts =
        conflicts.map(|key| format!("`{}` is both required and optional", key.as_str()));
    if let Some(conflicts) = Diagnostics::each(Code::ConflictingCapabilities, conflicts) {
        return Some((Objection::InvalidRequest, conflicts));
    }
    if !versions.iter().any(Version::is_supported) {
        let cause = format!("none of these versions is supported; add \"{VERSION}\" to `versions`");
        return Some((
            Objection::UnsupportedVersion,
            Diagnostics::one(Code::UnsupportedVersion, cause),
        ));
    }
    let lacking = required.iter().filter(|key| !is_available(key));
    let lacking = lacking.map(|key| format!("the capability `{}` is not available", key.as_str()));
    Some((
        Objection::UnsupportedCapability,
        Diagnostics::each(Code::UnsupportedCapability, lacking)?,
    ))
}

fn is_available(capability: &Key) -> bool {
    CAPABILITIES.contains(&capability.as_str())
}
