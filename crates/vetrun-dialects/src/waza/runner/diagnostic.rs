//! What a document says went wrong, within the protocol's limits.

use serde::Serialize;

const MAX_MESSAGE_BYTES: usize = 4096;
/// At four bytes each they still fit.
const KEPT_CHARS: usize = 900;
const MAX_IN_ENVELOPE: usize = 16;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Code {
    InvalidArguments,
    InvalidFlags,
    InvalidRequest,
    ConflictingCapabilities,
    UnsupportedVersion,
    UnsupportedCapability,
    InvalidSelection,
    InvalidIdentity,
    FailedChecks,
    InfrastructureFailure,
    Cancelled,
    Timeout,
    UnrepresentableEvidence,
    AdditionalDiagnostics,
}

#[derive(Clone, Serialize)]
pub(super) struct Diagnostic {
    code: Code,
    message: Message,
}

/// Never empty, and never too long.
#[derive(Clone, Serialize)]
pub(super) struct Message(String);

impl<T: Into<String>> From<T> for Message {
    fn from(text: T) -> Self {
        let text = text.into();
        Self(match text.len() {
            0 => "no cause was given".to_owned(),
            1..=MAX_MESSAGE_BYTES => text,
            _ => format!("{text:.KEPT_CHARS$} [truncated]"),
        })
    }
}

/// At least one.
#[derive(Clone, Serialize)]
pub(super) struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    pub(super) fn one(code: Code, message: impl Into<Message>) -> Self {
        Self(vec![Diagnostic { code, message: message.into() }])
    }

    /// One for each message, if there is any.
    pub(super) fn each(code: Code, messages: impl IntoIterator<Item = String>) -> Option<Self> {
        let all = messages.into_iter().map(|message| Diagnostic { code, message: message.into() });
        Some(Self(all.collect())).filter(|Self(all)| !all.is_empty())
    }

    pub(super) fn all(&self) -> &[Diagnostic] {
        &self.0
    }

    /// As many as an envelope holds. The last then counts the rest.
    pub(super) fn for_envelope(self) -> Vec<Diagnostic> {
        let Self(mut all) = self;
        if all.len() > MAX_IN_ENVELOPE {
            let rest = all.drain(MAX_IN_ENVELOPE - 1..).count();
            let message = format!("{rest} more are left out; `runner validate` lists them").into();
            all.push(Diagnostic { code: Code::AdditionalDiagnostics, message });
        }
        all
    }
}
