//! Builds with cargo, and finds what was built.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// Runs cargo with `args`, and gives the executable of the target named `target`.
pub(crate) fn build(args: &[&str], target: &str) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    // `cargo run` set these for us. Build scripts watch them, and would run again at every switch.
    let is_ours = |name: &OsString| {
        ["CARGO_PKG_", "CARGO_MANIFEST_"]
            .iter()
            .any(|start| name.to_string_lossy().starts_with(start))
    };
    std::env::vars_os()
        .map(|(name, _)| name)
        .filter(is_ours)
        .for_each(|name| _ = cargo.env_remove(name));
    let output = cargo
        .args(args)
        .arg("--message-format=json-render-diagnostics")
        .current_dir(crate::root())
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "the build failed");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let mut built = messages.flatten().filter(|message| message["target"]["name"] == target);
    built
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("cargo built no executable")
}
