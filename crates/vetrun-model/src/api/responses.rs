//! OpenAI Responses, as the scripted model serves it.

use serde_json::Value;

use crate::Reply;

pub(crate) fn response(_id: &str, _model: &str, _reply: &Reply) -> Value {
    Value::Null
}

pub(crate) fn stream(_id: &str, _model: &str, _reply: &Reply) -> String {
    String::new()
}
