//! The flags that widen a sandbox, for the kinds whose files have no place for that.

use std::path::PathBuf;

use clap::Args;

const HEADING: &str = "Conformance suites and tournaments";

#[derive(Args, Default)]
pub struct SandboxArgs {
    /// Let the program or the bots read this too; can be repeated
    #[arg(long, value_name = "PATH", help_heading = HEADING)]
    pub sandbox_read: Vec<PathBuf>,
    /// Let them write this too; can be repeated
    #[arg(long, value_name = "PATH", help_heading = HEADING)]
    pub sandbox_write: Vec<PathBuf>,
    /// Let them reach every file
    #[arg(long, conflicts_with_all = ["sandbox_read", "sandbox_write"], help_heading = HEADING)]
    pub no_sandbox: bool,
}
