//! Requests and responses, and the envelope that all of them share.

mod agent;
mod engine;

use serde::{Deserialize, Serialize};

pub use agent::*;
pub use engine::*;

use crate::json::{Canonical, Json, Mismatch, Object, require};

pub const PROTOCOL: &str = "spellbench/v2";
pub const PROTOCOL_MINOR: u32 = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hello {
    pub protocol_minor: u32,
}

/// The body of an `error` response. Only its code has a meaning.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Failure<Code> {
    pub code: Code,
    pub message: String,
}

impl<Code> Failure<Code> {
    pub fn new(code: Code, message: impl std::fmt::Display) -> Self {
        Self { code, message: message.to_string() }
    }
}

/// A line as an engine or a bot has read it.
#[derive(Debug)]
pub struct Received<Request, Code> {
    /// What the response must carry. It is empty when the line had no usable id.
    pub request_id: String,
    pub request: Result<Request, Failure<Code>>,
}

/// Where the reading of a request failed. Both roles have a code for each.
enum Stage {
    Json,
    Request,
    Protocol,
}

impl<Request, Code> Received<Request, Code> {
    fn read(
        line: &[u8],
        code: fn(Stage) -> Code,
        body: fn(&str, &Json<'_>) -> Result<Request, Mismatch>,
    ) -> Self {
        let mut request_id = String::new();
        let mut read = || {
            let malformed = |flaw| (Stage::Request, flaw);
            let json = Json::from_line(line).map_err(|flaw| (Stage::Json, flaw))?;
            let mut fields = json.into_object().map_err(malformed)?;
            request_id = fields.take("request_id").map_err(malformed)?;
            if request_id.is_empty() {
                return Err(malformed(Mismatch::new("request_id is empty")));
            }
            if fields.take::<String>("protocol").map_err(malformed)? != PROTOCOL {
                return Err((Stage::Protocol, other_protocol()));
            }
            let request_type: String = fields.take("request_type").map_err(malformed)?;
            body(&request_type, &Json::Object(fields)).map_err(malformed)
        };
        let request = read().map_err(|(stage, flaw)| Failure::new(code(stage), flaw));
        Self { request_id, request }
    }
}

fn other_protocol() -> Mismatch {
    Mismatch::new(format_args!("protocol must be {PROTOCOL:?}"))
}

/// Takes the envelope off a response, and gives its type.
fn open_response(message: &mut Object<'_>, request_id: &str) -> Result<String, Mismatch> {
    if message.take::<String>("protocol")? != PROTOCOL {
        return Err(other_protocol());
    }
    let echoed: String = message.take("request_id")?;
    require!(echoed == request_id, "request_id must be {request_id:?}, and is {echoed:?}");
    message.take("response_type")
}

#[derive(Serialize)]
struct Envelope<'a, Body> {
    protocol: &'static str,
    request_id: &'a str,
    #[serde(flatten)]
    body: &'a Body,
}

fn write(body: &impl Serialize, request_id: &str, output: &mut Vec<u8>) {
    // Every key is a string and a `Vec` takes all, so this cannot fail.
    let _ = serde_json::to_writer(&mut *output, &Envelope { protocol: PROTOCOL, request_id, body });
    output.push(b'\n');
}

fn to_canonical(body: &impl Serialize, request_id: &str) -> Result<Canonical, Mismatch> {
    Canonical::of(&Envelope { protocol: PROTOCOL, request_id, body })
}
