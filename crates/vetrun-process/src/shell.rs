//! Shell commands for code that is itself a supervised child, such as the built-in agent.

use std::io::{self, Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

/// Runs `script` and gives its exit code, as a shell would report it, with the first `limit` bytes
/// of its stdout and stderr. Whatever it leaves running is the caller's keeper's to end.
#[expect(clippy::disallowed_methods, reason = "the caller is under a keeper already")]
pub fn run(script: &str, limit: u64) -> io::Result<(i32, Vec<u8>)> {
    // A file and not a pipe, which a background job would hold open.
    let mut log = tempfile::tempfile()?;
    let status = std::process::Command::new(std::env::var_os("SHELL").unwrap_or("/bin/sh".into()))
        .args(["-c", "--", script])
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?)
        .status()?;
    let mut output = Vec::new();
    log.rewind()?;
    log.take(limit).read_to_end(&mut output)?;
    Ok((status.code().unwrap_or(128 + status.signal().unwrap_or(0)), output))
}
