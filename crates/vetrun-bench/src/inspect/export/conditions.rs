//! Which records were measured under the same conditions.

use serde::Deserialize;
use serde_json::{Value, json};
use vetrun_input::Digest;
use vetrun_metewand::canonical;
use vetrun_metewand::record::{Compatibility, ControlClass, ControlEvidence, Object};

/// Of the record `id`, from what its provenance says, which may be nothing. The machine that
/// exports is never asked.
pub(super) fn of(id: &str, provenance: &Value) -> Compatibility {
    let data = &provenance["data"];
    let (context, execution, measured) =
        (&data["context"], &data["execution"], &data["measurements"]);
    let policy = &context["execution_policy"];
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let listed = |part: &Value| Vec::<Object>::deserialize(&part["controls"]).ok();
    let (control_class, control_evidence, controls) = match (listed(execution), listed(context)) {
        (Some(observed), _) => (weakest(&observed), ControlEvidence::Observed, Some(observed)),
        (None, Some(declared)) => {
            (ControlClass::Unknown, ControlEvidence::Declared, Some(declared))
        }
        (None, None) => (ControlClass::Unknown, ControlEvidence::Unavailable, None),
    };
    let environment_class = text(&execution["environment_class"])
        .or_else(|| text(&context["implementation"]["environment"]["fingerprint"]["class"]));
    let is_classified =
        control_class != ControlClass::Unknown && environment_class.is_some() && policy.is_object();

    let coverage = |figure: &Value| json!({"status": figure["status"], "reason": figure["reason"]});
    let accounting = [
        ("cpu_time", coverage(&measured["cpu_time_ns"])),
        ("cpu_time_scope", measured["cpu_time_scope"].clone()),
        ("peak_rss", coverage(&measured["peak_rss_bytes"])),
        ("peak_rss_scope", measured["peak_rss_scope"].clone()),
    ];
    Compatibility {
        timing_scope: text(&policy["timing_scope"]),
        primary_time: text(&policy["primary_time"]),
        environment_class,
        unclassified_record: (!is_classified).then(|| id.to_owned()),
        execution_semantics_version: provenance["execution_semantics_version"].as_u64(),
        measurements_version: measured["version"].as_u64(),
        control_class,
        control_evidence,
        controls,
        execution_policy: policy.as_object().cloned(),
        accounting: accounting.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
    }
}

pub(super) fn id(conditions: &Compatibility) -> String {
    format!("export-v1:{}", Digest::of(&canonical::to_vec(&json!(conditions))))
}

fn weakest(controls: &[Object]) -> ControlClass {
    let class = |control: &Object| ControlClass::deserialize(control.get("status")?).ok();
    controls.iter().map(class).min().flatten().unwrap_or(ControlClass::Unknown)
}
