//! An MCP server of an arm.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use vetrun_input::Located;
use vetrun_mcp::Mock;
use vetrun_process::find_program;

use super::load::Loader;
use super::{Purpose, Variables};

/// Give it one of `command`, `url` and `mock`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Server")]
pub(super) struct ServerFile {
    /// A program and its arguments. It starts in this file's folder, outside the sandbox.
    command: Option<Located<Vec<Located<String>>>>,
    /// More variables for the command. `${NAME}` is one from `env`, `pass_env` or `secrets`.
    #[serde(default)]
    env: IndexMap<String, Located<String>>,
    /// The address of a server over streamable HTTP.
    url: Option<Located<String>>,
    /// Headers for it, with `${NAME}` as in `env`.
    #[serde(default)]
    headers: IndexMap<String, Located<String>>,
    /// Tools with fixed answers, by name.
    mock: Option<Mock>,
}

pub(crate) struct Server {
    pub(crate) name: String,
    pub(crate) transport: Transport,
    /// As the suite has it, with no secret filled in.
    pub(crate) written: Value,
}

pub(crate) enum Transport {
    Stdio { program: PathBuf, args: Vec<String>, folder: PathBuf, env: BTreeMap<String, String> },
    Http { url: String, headers: BTreeMap<String, String> },
    Mock(Mock),
}

impl Loader<'_> {
    pub(super) fn server(
        &mut self,
        name: &Located<String>,
        file: &ServerFile,
        variables: &Variables,
    ) -> Option<Server> {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        if !is_plain
            || name.is_empty()
            || name.len() > 32
            || name.contains("__")
            || name.ends_with('_')
        {
            let help = "use up to 32 letters, digits, `-` and single `_`";
            self.reader.error(name.span, "this cannot be part of a tool's name", help);
        }
        let transport = match (&file.command, &file.url, &file.mock) {
            (Some(command), None, None) if file.headers.is_empty() => {
                self.stdio(command, &file.env, variables)?
            }
            (None, Some(url), None) if file.env.is_empty() => {
                if !["http://", "https://", "${"].iter().any(|start| url.starts_with(start)) {
                    self.reader.error(
                        url.span,
                        "this is not an HTTP address",
                        "start it with `https://`",
                    );
                }
                Transport::Http {
                    url: self.fill(url, variables),
                    headers: self.fill_all(&file.headers, variables),
                }
            }
            (None, None, Some(mock)) => Transport::Mock(mock.clone()),
            _ => {
                let help = "give it `command` (with `env`), `url` (with `headers`) or `mock`";
                self.reader.error(name.span, format!("`{name}` is not one kind of server"), help);
                return None;
            }
        };
        Some(Server { name: name.value.clone(), transport, written: json!(file) })
    }

    fn stdio(
        &mut self,
        command: &Located<Vec<Located<String>>>,
        env: &IndexMap<String, Located<String>>,
        variables: &Variables,
    ) -> Option<Transport> {
        let Some((name, args)) = command.split_first() else {
            self.reader.missing(
                command.span,
                "this names no program",
                "write it like `[python3, server.py]`",
            );
            return None;
        };
        let folder = self
            .reader
            .resolve(&Located { value: ".".to_owned(), span: name.span })
            .canonicalize()
            .ok()?;
        let path = if name.contains('/') {
            self.reader.resolve(name)
        } else {
            Path::new(&name.value).to_owned()
        };
        let program = find_program(&path, &std::env::var_os("PATH").unwrap_or_default());
        if program.is_none() && self.purpose != Purpose::Grade {
            let help = "install it, or mend the name; each argument is an item of the list";
            self.reader.error(name.span, format!("cannot find the program `{name}`"), help);
        }
        let args = args.iter().map(|arg| arg.value.clone()).collect();
        Some(Transport::Stdio {
            program: program.unwrap_or(path),
            args,
            folder,
            env: self.fill_all(env, variables),
        })
    }

    fn fill_all(
        &mut self,
        written: &IndexMap<String, Located<String>>,
        variables: &Variables,
    ) -> BTreeMap<String, String> {
        written.iter().map(|(name, value)| (name.clone(), self.fill(value, variables))).collect()
    }
}
