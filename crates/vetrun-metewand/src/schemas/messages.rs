//! The entry points that are a choice among records, each with the fields that say which it is.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use crate::Diagnostic;
use crate::authoring::{Initialized, Scaffolded};
use crate::protocol::{
    Call, Done, Evaluate, EvaluateReply, Execute, ExecuteReply, FailureReply, Hello, HelloReply,
    Materialize, MaterializeReply, Prepare, Reset, Shutdown,
};
use crate::record::scalar::Text;
use crate::record::{
    CacheReport, CheckReport, Envelope, Explanation, ExportReceipt, RunEvent, RunReport, Status,
};

pub(super) fn machine_output(generator: &mut SchemaGenerator) -> Schema {
    let result = |wanted: Value, data: Schema| {
        json!({
            "if": {"properties": {"kind": {"const": "result"}, "data": wanted}},
            "then": {"properties": {"data": data}}
        })
    };
    let of = |command: &str, fields: &[&str]| json!({"type": "object", "required": fields, "properties": {"command": {"const": command}}});
    let mut check = of_command::<CheckReport>("check", generator);
    require(&mut check, "reference_cases");
    let rules = json!([
        {
            "if": {"properties": {"kind": {"const": "diagnostic"}}},
            "then": {"properties": {"data": generator.subschema_for::<Diagnostic>()}}
        },
        result(of("init", &["command"]), authored::<Initialized>("init", generator)),
        result(of("scaffold", &["command"]), authored::<Scaffolded>("scaffold", generator)),
        result(of("check", &["command", "workers"]), check),
    ]);
    let mut schema = Envelope::<Value>::json_schema(generator);
    schema.insert("description".into(), "Whatever a command prints for programs.".into());
    schema.insert("allOf".into(), rules);
    schema
}

/// The result of a command that makes files, and names each once.
fn authored<T: JsonSchema>(command: &str, generator: &mut SchemaGenerator) -> Schema {
    let mut schema = of_command::<T>(command, generator);
    if let Some(Value::Object(paths)) = schema.pointer_mut("/properties/paths") {
        paths.insert("uniqueItems".into(), true.into());
    }
    schema
}

pub(super) fn run_output(generator: &mut SchemaGenerator) -> Schema {
    let event = generator.subschema_for::<RunEvent>();
    let tagged = of_command::<RunEvent>("run", generator);
    generator.definitions_mut().insert(RunEvent::schema_name().into(), tagged.to_value());
    let report = of_command::<RunReport>("run", generator);
    let diagnostic = generator.subschema_for::<Diagnostic>();
    json_schema!({
        "description": "What `run` prints: its events, then its report or a diagnostic.",
        "oneOf": [
            envelope("event", event, generator),
            envelope("result", report, generator),
            envelope("diagnostic", diagnostic, generator),
        ]
    })
}

pub(super) fn inspection_output(generator: &mut SchemaGenerator) -> Schema {
    let status = of_command::<Status>("status", generator);
    let explanation = of_command::<Explanation>("explain", generator);
    envelope("result", json_schema!({"oneOf": [status, explanation]}), generator)
}

pub(super) fn export_output(generator: &mut SchemaGenerator) -> Schema {
    envelope("result", of_command::<ExportReceipt>("export", generator), generator)
}

pub(super) fn cache_output(generator: &mut SchemaGenerator) -> Schema {
    envelope("result", of_command::<CacheReport>("cache", generator), generator)
}

pub(super) fn worker_protocol(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "description": "One line between the runner and a worker.",
        "oneOf": [
            request::<Hello>(generator),
            request::<Materialize>(generator),
            request::<Prepare>(generator),
            request::<Execute>(generator),
            request::<Reset>(generator),
            request::<Evaluate>(generator),
            request::<Shutdown>(generator),
            reply::<HelloReply>(true, generator),
            reply::<MaterializeReply>(true, generator),
            reply::<ExecuteReply>(true, generator),
            reply::<EvaluateReply>(true, generator),
            reply::<Done>(true, generator),
            reply::<FailureReply>(false, generator),
        ]
    })
}

fn request<C: Call + JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
    message::<C>("method", C::METHOD.into(), generator)
}

fn reply<T: JsonSchema>(ok: bool, generator: &mut SchemaGenerator) -> Schema {
    message::<T>("ok", ok.into(), generator)
}

fn message<T: JsonSchema>(tag: &str, value: Value, generator: &mut SchemaGenerator) -> Schema {
    let mut schema = T::json_schema(generator);
    set_field(&mut schema, tag, &json_schema!({"const": value}));
    set_field(&mut schema, "id", &generator.subschema_for::<Text>());
    schema
}

fn envelope(kind: &str, data: Schema, generator: &mut SchemaGenerator) -> Schema {
    let mut schema = Envelope::<Value>::json_schema(generator);
    set_field(&mut schema, "kind", &json_schema!({"const": kind}));
    set_field(&mut schema, "data", &data);
    schema
}

fn of_command<T: JsonSchema>(command: &str, generator: &mut SchemaGenerator) -> Schema {
    let (mut schema, name) = (T::json_schema(generator), json_schema!({"const": command}));
    match schema.get_mut("oneOf").and_then(Value::as_array_mut) {
        Some(variants) => {
            for variant in variants.iter_mut().filter_map(|it| it.try_into().ok()) {
                set_field(variant, "command", &name);
            }
        }
        None => set_field(&mut schema, "command", &name),
    }
    schema
}

fn set_field(object: &mut Schema, name: &str, field: &Schema) {
    object.ensure_object().entry("properties").or_insert(json!({}))[name] = json!(field);
    require(object, name);
}

fn require(object: &mut Schema, name: &str) {
    if let Value::Array(required) = object.ensure_object().entry("required").or_insert(json!([]))
        && !required.iter().any(|it| it == name)
    {
        required.push(name.into());
    }
}
