//! The restrictions that a policy asks for, and what comes of each.

use serde_json::Value;
use vetrun_metewand::record::{Control, ControlStatus};
use vetrun_metewand::{Diagnostic, ExecutionPolicy};
use vetrun_process::{Cpus, Restrained, Restraints};

use super::{Conditions, Failure};

/// Refuses, before any work, a policy that cannot be followed under these conditions.
pub fn refuse_unfit(policy: &ExecutionPolicy, conditions: Conditions) -> Result<(), Diagnostic> {
    restraints(policy, conditions, 0).and(policy.time_limit()).map(drop).map_err(|cause| {
        Diagnostic::new(
            "run_setup_failed",
            format_args!("in the execution policy `{}`, {cause}", policy.name),
        )
    })
}

/// Those of the implementation in this lane. An evaluator is not what is measured, and has none.
pub(super) fn restraints(
    policy: &ExecutionPolicy,
    conditions: Conditions,
    lane: usize,
) -> Result<Restraints, String> {
    if conditions == Conditions::Metewand {
        return Ok(Restraints::default());
    }
    let memory = |written: &str| {
        bytes(written)
            .ok_or_else(|| format!("`memory: {written}` is not a size such as `512 MiB` or `8 GB`"))
    };
    Ok(Restraints {
        cpus: policy
            .cpus
            .map(|count| Cpus { count: count.try_into().unwrap_or(usize::MAX), seat: lane }),
        memory_bytes: policy.memory.as_deref().map(memory).transpose()?,
    })
}

/// A bare `G` is refused, since tools differ on what it means.
fn bytes(written: &str) -> Option<u64> {
    let (number, unit) =
        written.split_at(written.find(char::is_alphabetic).unwrap_or(written.len()));
    let unit = unit.trim().to_ascii_uppercase();
    let scale = ["K", "M", "G", "T"].into_iter().zip(1..).find_map(|(prefix, power)| {
        match unit.strip_prefix(prefix)? {
            "B" => Some(1000_f64.powi(power)),
            "I" | "IB" => Some(1024_f64.powi(power)),
            _ => None,
        }
    });
    let scale = scale.or(matches!(unit.as_str(), "" | "B").then_some(1.0))?;
    Some((number.trim().parse::<f64>().ok()? * scale) as u64).filter(|bytes| *bytes > 0)
}

/// `restrained` is what the system said of the implementation, and `lost` any failure.
pub(super) fn report(
    policy: &ExecutionPolicy,
    restrained: Restrained,
    lost: Option<&Failure>,
) -> Vec<Control> {
    use ControlStatus::{BestEffort, Enforced, Unsupported};
    let held = |is_held| if is_held { Enforced } else { Unsupported };
    let yes = || Some(Value::Bool(true));
    let lost = lost.and_then(|failure| failure.details.get("control")?.as_str());
    let control = |(name, requested, status): (&str, Option<Value>, _)| {
        let status = if lost == Some(name) { Unsupported } else { status };
        // A limit on memory is inherited, and so each process has one of its own.
        let scope =
            if (name, status) == ("memory", Enforced) { "each_process" } else { "worker_lifetime" };
        Some(Control {
            name: name.into(),
            requested: requested?,
            required: false,
            status,
            scope: scope.into(),
        })
    };
    let controls = [
        ("network", Some(policy.network.into()), held(policy.network)),
        ("filesystem_isolation", yes(), Unsupported),
        ("dataset_immutability", yes(), BestEffort),
        ("process_tree", yes(), BestEffort),
        ("process_tree_accounting", yes(), Unsupported),
        ("private_working_directory", yes(), BestEffort),
        ("cpus", policy.cpus.map(Into::into), held(restrained.cpus)),
        ("threads", policy.threads.map(Into::into), Unsupported),
        ("memory", policy.memory.clone().map(Into::into), held(restrained.memory)),
    ];
    controls.into_iter().filter_map(control).collect()
}

#[cfg(test)]
mod tests {
    use super::bytes;

    #[test]
    fn a_size_has_one_meaning_or_none() {
        assert_eq!(bytes("8 GiB"), Some(8 << 30));
        assert_eq!(bytes("1.5Gi"), Some(3 << 29));
        assert_eq!(bytes("512mb"), Some(512_000_000));
        assert_eq!(bytes("4096"), Some(4096));
        for unclear in ["8G", "GiB", "0 MiB", "-1 GB", "1,5 GB", "plenty", "1e3 MB", ""] {
            assert_eq!(bytes(unclear), None, "{unclear}");
        }
    }
}
