//! The clean surroundings that an arm's agent and its checks run in.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use vetrun_process::{Command, Environment, Folders, Sandbox, Supervisor, find_program};

use crate::suite::{Arm, Hidden};

const SYSTEM_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

pub(crate) fn shell() -> &'static Path {
    ["/bin/bash", "/bin/sh"]
        .map(Path::new)
        .into_iter()
        .find(|shell| shell.exists())
        .unwrap_or(Path::new("/bin/sh"))
}

pub(crate) struct Confinement {
    pub(crate) sandbox: Sandbox,
    is_sandboxed: bool,
    /// Without the user's credentials, which only an adapter hands on.
    environment: Environment,
}

impl Confinement {
    pub(crate) fn new(arm: &Arm, hidden: &Hidden, supervisor: &Supervisor) -> Self {
        let mut sandbox =
            Sandbox::hiding([&hidden.0[..], &[supervisor.scratch_root().to_owned()]].concat());
        for reach in arm.sandbox.iter().flatten() {
            match reach.writable {
                true => sandbox.allow_writing(&reach.path),
                false => sandbox.allow_reading(&reach.path),
            }
        }
        let mut environment = Environment::from([
            ("PATH".into(), SYSTEM_PATH.into()),
            ("SHELL".into(), shell().into()),
            ("LANG".into(), "C.UTF-8".into()),
        ]);
        let is_sign_in = |name: &str| {
            arm.agent.adapter().profile().sign_in_variables().any(|known| known == name)
        };
        let own = arm.env.iter().filter(|(name, _)| !is_sign_in(name));
        environment.extend(own.map(|(name, value)| (name.into(), value.into())));
        Self { sandbox, is_sandboxed: arm.sandbox.is_some(), environment }
    }

    /// Lets a program run: its own file, its npm packages, and the interpreter that it names.
    pub(crate) fn admit(&mut self, program: &Path) {
        let Ok(real) = program.canonicalize() else { return };
        let packages = real.ancestors().filter(|folder| folder.ends_with("node_modules")).last();
        self.sandbox.allow_reading(packages.unwrap_or(&real));
        let Some(interpreter) = interpreter_of(&real) else { return };
        self.sandbox.allow_reading(&interpreter);
        if let Some(folder) = interpreter
            .parent()
            .filter(|folder| !SYSTEM_PATH.split(':').any(|known| Path::new(known) == *folder))
        {
            self.sandbox.allow_reading(&folder.with_file_name("lib"));
            let path = self.environment.entry("PATH".into()).or_default();
            *path = [folder.as_os_str(), path].join(":".as_ref());
        }
    }

    /// A command with no arguments yet, that starts in the workspace.
    pub(crate) fn command<'a>(&'a self, program: PathBuf, folders: &'a Folders) -> Command<'a> {
        let mut environment = self.environment.clone();
        environment.insert("HOME".into(), folders.home.clone().into());
        environment.insert("TMPDIR".into(), folders.temp.clone().into());
        Command {
            program,
            args: Vec::new(),
            environment,
            directory: folders.workspace.clone(),
            confinement: self.is_sandboxed.then(|| (&self.sandbox, folders.all())),
            sealed_stdout: false,
        }
    }
}

/// The program on a script's `#!` line, looked up on the user's PATH if it goes through `env`.
fn interpreter_of(script: &Path) -> Option<PathBuf> {
    let mut line = String::new();
    BufReader::new(File::open(script).ok()?.take(256)).read_line(&mut line).ok()?;
    let mut words = line.strip_prefix("#!")?.split_whitespace();
    let name = words.find(|word| !word.ends_with("/env") && !word.starts_with('-'))?;
    find_program(Path::new(name), &std::env::var_os("PATH")?)
}
