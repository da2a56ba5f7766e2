//! One request to a model, and its reply.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ureq::tls::{RootCerts, TlsConfig};

use crate::api::{chat, messages};
use crate::{Api, Conversation, Message, Reply};

const CONNECT_PATIENCE: Duration = Duration::from_secs(15);
/// A provider that is silent for this long has stalled, which is its fault and not the agent's.
const REPLY_PATIENCE: Duration = Duration::from_secs(240);
const MAX_RESPONSE_BYTES: u64 = 64 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Endpoint {
    pub api: Api,
    /// As the vendor's own SDK takes it: OpenAI's ends in `/v1`, and Anthropic's does not.
    pub base_url: String,
    /// A local server may need none.
    pub key: Option<String>,
    pub model: String,
}

/// A request that brought no reply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct ApiError {
    /// Absent when the connection failed or the response made no sense.
    pub status: Option<u16>,
    pub message: String,
}

impl ApiError {
    /// Whether the same request could work a little later. OpenAI reports a spent quota as a 429.
    pub fn may_pass(&self) -> bool {
        is_transient(self.status) && !self.message.contains("insufficient_quota")
    }
}

/// Whether a failure with this HTTP status, or with none, is of the kind that passes with time.
pub fn is_transient(status: Option<u16>) -> bool {
    matches!(status, None | Some(408 | 409 | 429 | 500..))
}

pub struct Client {
    endpoint: Endpoint,
    http: ureq::Agent,
}

impl Client {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { http: http_agent(&endpoint.base_url), endpoint }
    }

    /// Asks for the next reply, and adds it to the conversation.
    pub fn reply(&self, conversation: &mut Conversation) -> Result<Reply, ApiError> {
        let Endpoint { api, model, .. } = &self.endpoint;
        let read: Option<(Reply, Message)> = match api {
            Api::Messages => messages::read_response(
                &self.post(messages::PATH, &messages::request(model, conversation))?,
            ),
            Api::Chat => {
                chat::read_response(&self.post(chat::PATH, &chat::request(model, conversation))?)
            }
        };
        let (reply, message) = read.ok_or_else(|| no_status("the response holds no reply"))?;
        conversation.messages.push(message);
        Ok(reply)
    }

    fn post(&self, path: &str, body: &Value) -> Result<Value, ApiError> {
        let Endpoint { api, base_url, key, .. } = &self.endpoint;
        let url = format!("{}{path}", base_url.trim_end_matches('/'));
        let mut request = self
            .http
            .post(&url)
            .config()
            .timeout_global(Some(REPLY_PATIENCE))
            .build()
            .content_type("application/json");
        if *api == Api::Messages {
            request = request.header("anthropic-version", "2023-06-01");
        }
        request = match (api, key) {
            (Api::Messages, Some(key)) => request.header("x-api-key", key),
            (Api::Chat, Some(key)) => request.header("authorization", format!("Bearer {key}")),
            (_, None) => request,
        };
        let unreachable = |error: ureq::Error| no_status(&format!("{url}: {error}"));
        let mut response = request.send(body.to_string()).map_err(unreachable)?;
        let bytes = response
            .body_mut()
            .with_config()
            .limit(MAX_RESPONSE_BYTES)
            .read_to_vec()
            .map_err(unreachable)?;
        let (status, text) = (response.status(), String::from_utf8_lossy(&bytes));
        if !status.is_success() {
            return Err(ApiError {
                status: Some(status.as_u16()),
                message: format!("HTTP {status}: {}", text.trim()),
            });
        }
        serde_json::from_str(&text)
            .map_err(|error| no_status(&format!("the response is not JSON: {error}")))
    }
}

fn no_status(message: &str) -> ApiError {
    ApiError { status: None, message: message.to_owned() }
}

/// An HTTP client for `url`, which trusts the system's certificates and heeds its proxy variables.
pub fn http_agent(url: &str) -> ureq::Agent {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(provider));
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        // A redirect would carry the key to wherever it points.
        .max_redirects(0)
        .timeout_connect(Some(CONNECT_PATIENCE));
    let is_local = ["http://127.0.0.1", "http://localhost", "http://[::1]"]
        .iter()
        .any(|local| url.starts_with(local));
    if is_local { config.proxy(None) } else { config }.build().new_agent()
}
