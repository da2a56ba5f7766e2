//! One message as one line.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Done, Evaluate, EvaluateReply, Execute, ExecuteReply, FailureReply, Hello, HelloReply,
    Materialize, MaterializeReply, Prepare, Reset, Shutdown, WorkerError,
};
use crate::{canonical, record};

/// The most bytes in a line, with its line feed.
pub const FRAME_LIMIT: usize = 1 << 20;

/// A request, less its `id` and `method`.
pub trait Call: Serialize {
    const METHOD: &'static str;
    /// Less its `id` and `ok`.
    type Reply: Serialize + DeserializeOwned;
}

macro_rules! calls {
    ($($method:literal: $request:ty => $reply:ty,)*) => {$(
        impl Call for $request {
            const METHOD: &'static str = $method;
            type Reply = $reply;
        }
    )*};
}

calls! {
    "hello": Hello => HelloReply,
    "materialize": Materialize => MaterializeReply,
    "prepare": Prepare => Done,
    "execute": Execute => ExecuteReply,
    "reset": Reset => Done,
    "evaluate": Evaluate => EvaluateReply,
    "shutdown": Shutdown => Done,
}

/// A line that the protocol does not allow.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Violation(String);

fn violation(cause: impl ToString) -> Violation {
    Violation(cause.to_string())
}

/// The line of a request, with its line feed.
pub fn encode<C: Call>(id: &str, call: &C) -> Result<Vec<u8>, Violation> {
    #[derive(Serialize)]
    struct Frame<'a, C> {
        id: &'a str,
        method: &'a str,
        #[serde(flatten)]
        call: &'a C,
    }
    let frame = serde_json::to_value(Frame { id, method: C::METHOD, call }).map_err(violation)?;
    let mut line = canonical::to_vec(&frame);
    line.push(b'\n');
    if line.len() > FRAME_LIMIT {
        return Err(violation(format_args!("the `{}` request is over 1 MiB", C::METHOD)));
    }
    Ok(line)
}

/// Reads the answer to the request `id` from a line that has lost its line feed.
pub fn decode<C: Call>(id: &str, line: &[u8]) -> Result<Result<C::Reply, WorkerError>, Violation> {
    if line.len() >= FRAME_LIMIT {
        return Err(violation("the line is over 1 MiB"));
    }
    let Value::Object(mut fields) = canonical::parse(line).map_err(violation)? else {
        return Err(violation("it is not a JSON object"));
    };
    if fields.remove("id").is_none_or(|answered| answered != id) {
        return Err(violation(format_args!("its `id` is not the request's, {id:?}")));
    }
    let (ok, fields) = (fields.remove("ok"), Value::Object(fields));
    match ok {
        Some(Value::Bool(true)) => record::from_value(&fields).map(Ok),
        Some(Value::Bool(false)) => {
            record::from_value(&fields).map(|FailureReply { error }| Err(error))
        }
        _ => return Err(violation("its `ok` is neither true nor false")),
    }
    .map_err(violation)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_one_canonical_line() {
        let line = encode("3", &Execute { result_dir: "/r".into() }).unwrap();
        assert_eq!(line, b"{\"id\":\"3\",\"method\":\"execute\",\"result_dir\":\"/r\"}\n");
        encode("3", &Execute { result_dir: "r".repeat(FRAME_LIMIT) }).unwrap_err();
    }

    #[test]
    fn a_reply_must_answer_its_request_exactly() {
        let decode = |line: &str| decode::<Execute>("1", line.as_bytes());
        let reply = r#"{"id": "1", "ok": true, "result": {"manifest": "m"}, "statistics": {}, "implementation_time_ns": 2e1}"#;
        assert_eq!(decode(reply).unwrap().unwrap().implementation_time_ns, Some(20));
        for (old, new, cause) in [
            (r#""1""#, "1", "its `id`"),
            ("true", "1", "its `ok`"),
            ("true", "false", "unknown field"),
            (r#", "implementation_time_ns": 2e1"#, "", "is missing"),
            (r#"{"manifest": "m"}"#, r#"["m"]"#, "must be an object"),
            (r#""m""#, r#""""#, "some text"),
            ("{}", r#"{}, "more": 1"#, "unknown field `more`"),
        ] {
            let error = decode(&reply.replace(old, new)).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
        let failure =
            r#"{"id": "1", "ok": false, "error": {"code": "internal_error", "message": "m"}}"#;
        assert_eq!(decode(failure).unwrap().unwrap_err().message, "m");
    }
}
