//! The built-in agent's tools. The sandbox confines them, so they check no paths themselves.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use vetrun_mcp::Client;
use vetrun_model::{Tool, ToolCall, ToolResult};

use super::Job;
use crate::suite::front_matter;

/// The most of one result that the model is shown.
const MAX_RESULT_BYTES: usize = 100_000;

pub(super) struct Toolbox {
    /// Each skill's folder and the text of its `SKILL.md`, by name.
    skills: BTreeMap<String, (PathBuf, String)>,
    /// Each server, with how the names of its tools start.
    servers: Vec<(String, Client)>,
    pub(super) offered: Vec<Tool>,
}

impl Toolbox {
    pub(super) fn new(job: &Job) -> io::Result<Self> {
        let mut skills = BTreeMap::new();
        for folder in job.skills.read_dir().into_iter().flatten() {
            let folder = folder?;
            if let Ok(bytes) = fs::read(folder.path().join("SKILL.md")) {
                let text = String::from_utf8_lossy(&bytes).into_owned();
                skills.insert(
                    folder.file_name().to_string_lossy().into_owned(),
                    (folder.path(), text),
                );
            }
        }
        let mut toolbox = Self { skills, servers: Vec::new(), offered: Vec::new() };
        toolbox.offered = toolbox.own_tools();
        toolbox.offered.retain(|tool| !job.denied.contains(&tool.name));
        for server in &job.servers {
            // It needs no relay process, and goes to the socket that the relay would.
            let (client, tools) =
                Client::connect(Path::new(server.args.last().map_or("", String::as_str)))?;
            let prefix = format!("mcp__{}__", server.name);
            toolbox.offered.extend(
                tools
                    .into_iter()
                    .map(|tool| Tool { name: format!("{prefix}{}", tool.name), ..tool }),
            );
            toolbox.servers.push((prefix, client));
        }
        Ok(toolbox)
    }

    pub(super) fn skill_names(&self) -> Vec<String> {
        self.skills.keys().cloned().collect()
    }

    /// Offers the skills by their front matter. Their instructions come only when asked for.
    pub(super) fn skill_listing(&self) -> String {
        if self.skills.is_empty() {
            return String::new();
        }
        let entries = self.skills.iter().map(|(name, (_, text))| {
            format!("<skill name=\"{name}\">\n{}\n</skill>\n", front_matter(text).join("\n"))
        });
        format!(
            "\nWhen one of these skills fits the task, load it first.\n{}",
            entries.collect::<String>()
        )
    }

    fn own_tools(&self) -> Vec<Tool> {
        let tool = |name: &str, description: &str, arguments: &[&str]| {
            let properties =
                Value::from_iter(arguments.iter().map(|name| (*name, json!({"type": "string"}))));
            let parameters =
                json!({"type": "object", "properties": properties, "required": arguments});
            Tool { name: name.to_owned(), description: description.to_owned(), parameters }
        };
        let mut tools = vec![
            tool("read", "Read a text file.", &["path"]),
            tool("write", "Create or replace a text file.", &["path", "text"]),
            tool("shell", "Run a shell command, and get its output.", &["command"]),
        ];
        if !self.skills.is_empty() {
            tools.push(tool("skill", "Load a skill's instructions.", &["name"]));
        }
        tools
    }

    /// The result, with the exit code of a command.
    pub(super) fn call(&mut self, call: &ToolCall) -> (ToolResult, Option<i32>) {
        let (bytes, exit_code, is_error) = match self.perform(call) {
            Ok((bytes, exit_code)) => (bytes, exit_code, exit_code.is_some_and(|code| code != 0)),
            Err(error) => (error.to_string().into_bytes(), None, true),
        };
        let mut output =
            String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_RESULT_BYTES)]).into_owned();
        if bytes.len() > MAX_RESULT_BYTES {
            output += "\n[the rest is cut off]";
        }
        if let Some(code @ 1..) = exit_code {
            output = format!("Exit code {code}\n{output}");
        }
        (ToolResult { call_id: call.id.clone(), output, is_error }, exit_code)
    }

    fn perform(&mut self, call: &ToolCall) -> io::Result<(Vec<u8>, Option<i32>)> {
        let argument = |name: &str| {
            call.args[name]
                .as_str()
                .ok_or_else(|| io::Error::other(format!("`{name}` must be a string")))
        };
        let enough = MAX_RESULT_BYTES as u64 + 1;
        let mut output = Vec::new();
        let is_offered = self.offered.iter().any(|tool| tool.name == call.name);
        let no_tool = || io::Error::other(format!("there is no tool `{}`", call.name));
        match call.name.as_str() {
            _ if !is_offered => return Err(no_tool()),
            "shell" => {
                let (exit_code, output) = vetrun_process::shell::run(argument("command")?, enough)?;
                return Ok((output, Some(exit_code)));
            }
            "read" => drop(File::open(argument("path")?)?.take(enough).read_to_end(&mut output)?),
            "write" => {
                let (path, text) = (Path::new(argument("path")?), argument("text")?);
                path.parent().map_or(Ok(()), fs::create_dir_all)?;
                fs::write(path, text)?;
                output = format!("Wrote {} bytes.", text.len()).into();
            }
            "skill" => {
                let name = argument("name")?;
                let (folder, text) = self
                    .skills
                    .get(name)
                    .ok_or_else(|| io::Error::other(format!("there is no skill `{name}`")))?;
                output =
                    format!("This skill's files are in {}.\n\n{text}", folder.display()).into();
            }
            name => {
                let server = self
                    .servers
                    .iter_mut()
                    .find_map(|(prefix, client)| Some((name.strip_prefix(&*prefix)?, client)));
                let (tool, client) = server.ok_or_else(no_tool)?;
                output = client.call(tool, &call.args)?.into();
            }
        }
        Ok((output, None))
    }
}
