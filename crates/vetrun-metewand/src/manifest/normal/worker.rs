//! How a worker is started.

use serde::{Serialize, Serializer};
use serde_json::json;
use vetrun_input::{Located, Span};

use super::{Environment, Normalizer, needed, refuse};
use crate::manifest::component::{self, AnyRunner};
use crate::manifest::values::{Declaration, Distinct};
use crate::protocol::Role;
use crate::{EnvironmentKind, Launch, Name, RepositoryPath, Runner, Transport};

pub(crate) struct Worker {
    pub(crate) launch: Launch,
    pub(crate) args: Vec<String>,
    pub(crate) sources: Option<Distinct<RepositoryPath, 0>>,
    pub(crate) environment: Located<Name>,
    pub(crate) transport: Option<Transport>,
}

impl Serialize for Worker {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut worker = self.launch.record();
        worker["args"] = json!(self.args);
        worker["sources"] = json!(self.sources);
        worker["environment"] = json!(self.environment);
        worker["protocol_transport"] = json!(self.transport);
        worker.serialize(serializer)
    }
}

impl Normalizer<'_> {
    pub(super) fn worker(
        &mut self,
        written: component::Worker,
        role: Role,
        span: Span,
    ) -> Option<Worker> {
        let launch = self.launch(&written, span);
        let environment = written.environment.or_else(|| self.default_environment(span));
        let (mut sources, mut args) = (written.sources, written.args.unwrap_or_default());
        match (&launch, &sources) {
            (Some(Launch::Function { runner, entrypoint, name }), _) => {
                let package: &[_] = match runner {
                    Runner::R => &["--vanilla", "-e", "metewand::serve_function()"],
                    _ => &["-m", "metewand"],
                };
                let call = [role.as_str(), &format!("{{sources}}/{entrypoint}"), name.as_str()];
                args = package.iter().chain(&call).map(|arg| (*arg).to_owned()).collect();
                let sources = sources.get_or_insert_default();
                if !sources.iter().any(|source| source.value == *entrypoint) {
                    sources.0.insert(0, Located { value: entrypoint.clone(), span });
                }
            }
            (_, Some(sources)) if sources.is_empty() => {
                self.reader.error(span, "`sources` cannot be empty", "list the worker's files");
            }
            (Some(Launch::Interpreted { .. }), None) => {
                self.reader.error(
                    span,
                    "`sources` is missing",
                    "list the worker's files, with its entrypoint",
                );
            }
            _ => {}
        }
        let transport = written.protocol_transport;
        Some(Worker { launch: launch?, args, sources, environment: environment?, transport })
    }

    fn launch(&mut self, written: &component::Worker, span: Span) -> Option<Launch> {
        let entrypoint = ("entrypoint", written.entrypoint.is_some());
        let program = ("program", written.program.is_some());
        if let Some(function) = &written.function {
            let others = [("runner", written.runner.is_some()), ("args", written.args.is_some())];
            refuse(&[others[0], entrypoint, program, others[1]], "a `function`", span, self.reader);
            let launch = function_launch(function);
            if launch.is_none() {
                let help = "write it like `solver.py:solve` or `solver.R:solve`";
                self.reader.error(function.span, "this names no function in a file", help);
            }
            return launch;
        }
        let runner = match needed(written.runner, "runner", span, self.reader)? {
            AnyRunner::Python => Runner::Python,
            AnyRunner::R => Runner::R,
            AnyRunner::Julia => Runner::Julia,
            AnyRunner::Command => {
                refuse(&[entrypoint], "the `command` runner", span, self.reader);
                let program = needed(written.program.clone(), "program", span, self.reader)?;
                return Some(Launch::Command { program: program.0 });
            }
        };
        refuse(&[program], &format!("the `{runner}` runner"), span, self.reader);
        let entrypoint = needed(written.entrypoint.clone(), "entrypoint", span, self.reader)?;
        Some(Launch::Interpreted { runner, entrypoint: entrypoint.value })
    }

    /// The one local environment, which is made if the manifest has no environment at all.
    fn default_environment(&mut self, span: Span) -> Option<Located<Name>> {
        if self.environments.is_empty() {
            let crate::Environment { name, kind, .. } = crate::Environment::local();
            self.environments.insert(name, Environment { kind, definition: json!({"kind": kind}) });
        }
        let mut locals =
            self.environments.iter().filter(|(_, it)| it.kind == EnvironmentKind::Local);
        if let (Some((name, _)), None) = (locals.next(), locals.next()) {
            return Some(Located { value: name.clone(), span });
        }
        let help = "add it; it can be left out only where exactly one environment is `local`";
        self.reader.error(span, "`environment` is missing", help);
        None
    }
}

/// The schema of what a function builds: one file, `data.json`.
pub(super) fn function_dataset(span: Span) -> Located<Declaration> {
    let file = json!({"type": "object", "required": ["path"], "properties": {"path": {"const": "data.json"}}});
    let value = Declaration::Inline(json!({
        "$schema": crate::catalog::DIALECT,
        "type": "object",
        "required": ["schema_version", "complete", "files"],
        "properties": {
            "schema_version": {"const": 1},
            "complete": {"const": true},
            "files": {"type": "array", "minItems": 1, "maxItems": 1, "items": file},
        },
    }));
    Located { value, span }
}

fn function_launch(written: &str) -> Option<Launch> {
    let (file, name) = written.rsplit_once(':')?;
    let runner = match file.rsplit_once('.')?.1 {
        "py" => Runner::Python,
        "R" | "r" => Runner::R,
        _ => return None,
    };
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
    let entrypoint = file.parse().ok().filter(|_| is_name)?;
    Some(Launch::Function { runner, entrypoint, name: name.to_owned() })
}
