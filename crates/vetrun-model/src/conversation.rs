//! A conversation with a model, in no vendor's format.

use std::ops::Add;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Conversation {
    pub system: String,
    pub tools: Vec<Tool>,
    pub messages: Vec<Message>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// A JSON Schema.
    pub parameters: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Message {
    User(String),
    /// A reply as its API sent it. Vendors sign parts of it, and want them back unchanged.
    Assistant(Value),
    Results(Vec<ToolResult>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub tokens: Option<Tokens>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// Text in place of an object is the input of a free-form tool.
    pub args: Value,
    /// The group that the tool is in, where an API has groups.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
}

impl ToolCall {
    /// A call that has no id yet.
    pub fn new(name: &str, args: Value) -> Self {
        Self { id: String::new(), name: name.to_owned(), args, namespace: None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolResult {
    pub call_id: String,
    pub output: String,
    pub is_error: bool,
}

/// Four counts that do not overlap. Vendors each mean something else by "input".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub uncached: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// Reasoning included.
    pub output: u64,
}

impl Tokens {
    /// From a prompt count that includes what was read from the cache.
    pub fn from_prompt(prompt: u64, cache_read: u64, output: u64) -> Self {
        Self { uncached: prompt.saturating_sub(cache_read), cache_read, cache_write: 0, output }
    }

    /// From the `usage` object of the Anthropic API.
    pub fn from_anthropic(usage: &Value) -> Option<Self> {
        Some(Self {
            uncached: usage["input_tokens"].as_u64()?,
            cache_read: usage["cache_read_input_tokens"].as_u64().unwrap_or(0),
            cache_write: usage["cache_creation_input_tokens"].as_u64().unwrap_or(0),
            output: usage["output_tokens"].as_u64()?,
        })
    }

    pub fn prompt(self) -> u64 {
        self.uncached.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }
}

impl Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            uncached: self.uncached.saturating_add(other.uncached),
            cache_read: self.cache_read.saturating_add(other.cache_read),
            cache_write: self.cache_write.saturating_add(other.cache_write),
            output: self.output.saturating_add(other.output),
        }
    }
}
