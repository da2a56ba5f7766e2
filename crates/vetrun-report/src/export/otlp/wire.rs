//! OTLP's JSON encoding: ids in hex, 64-bit integers as text, and enums as numbers.

use jiff::Timestamp;

use serde_json::{Value, json};

/// The spans of one trial, the root first.
pub struct Trace {
    pub(super) id: String,
    pub resource: Attributes,
    pub spans: Vec<Span>,
}

pub struct Span {
    pub(super) id: String,
    pub(super) parent: Option<String>,
    pub name: String,
    pub(super) kind: SpanKind,
    pub(super) times: [Timestamp; 2],
    pub attributes: Attributes,
    /// Each has a name, and took place at the span's end.
    pub(super) events: Vec<(&'static str, Attributes)>,
    pub error: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) enum SpanKind {
    Internal = 1,
    Client = 3,
}

#[derive(Clone, Default)]
pub struct Attributes(Vec<(&'static str, Value)>);

impl Attributes {
    /// Takes the place of any earlier value. `None` is left out.
    pub fn set(&mut self, key: &'static str, value: impl Into<Value>) {
        self.0.retain(|(earlier, _)| *earlier != key);
        self.0.extend(Some((key, value.into())).filter(|(_, value)| !value.is_null()));
    }

    pub(super) fn with(mut self, key: &'static str, value: impl Into<Value>) -> Self {
        self.set(key, value);
        self
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(name, _)| *name == key)?.1.as_str()
    }

    fn encoded(&self) -> Value {
        self.0.iter().map(|(key, value)| json!({"key": key, "value": any_value(value)})).collect()
    }
}

fn any_value(value: &Value) -> Value {
    match value {
        Value::Bool(flag) => json!({"boolValue": flag}),
        Value::Number(whole) if whole.is_i64() => json!({"intValue": whole.to_string()}),
        Value::Number(number) => json!({"doubleValue": number}),
        Value::Array(items) => {
            json!({"arrayValue": {"values": Value::from_iter(items.iter().map(any_value))}})
        }
        Value::String(text) => json!({"stringValue": text}),
        other => json!({"stringValue": other.to_string()}),
    }
}

impl Trace {
    /// As an `ExportTraceServiceRequest`.
    pub fn request(&self) -> Value {
        let scope = json!({"name": "vetrun", "version": env!("CARGO_PKG_VERSION")});
        let spans = Value::from_iter(self.spans.iter().map(|span| span.encoded(&self.id)));
        let resource = json!({"attributes": self.resource.encoded()});
        let scopes = json!([{"scope": scope, "spans": spans}]);
        json!({"resourceSpans": [{"resource": resource, "scopeSpans": scopes}]})
    }
}

impl Span {
    fn encoded(&self, trace: &str) -> Value {
        let [start, end] = self.times.map(|time| time.as_nanosecond().to_string());
        let event = |(name, attributes): &(&str, Attributes)| {
            let attributes = attributes.encoded();
            json!({"timeUnixNano": end, "name": name, "attributes": attributes})
        };
        let events = Vec::from_iter(self.events.iter().map(event));
        let status = match &self.error {
            Some(message) => json!({"code": 2, "message": message}),
            None => json!({"code": 1}),
        };
        super::known(json!({
            "traceId": trace,
            "spanId": self.id,
            "parentSpanId": self.parent,
            "name": self.name,
            "kind": self.kind as u8,
            "startTimeUnixNano": start,
            "endTimeUnixNano": end,
            "attributes": self.attributes.encoded(),
            "events": Some(events).filter(|events| !events.is_empty()),
            "status": status,
        }))
    }
}
