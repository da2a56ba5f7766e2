//! `config.mcp_servers` and `mcp_mocks`.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value};
use vetrun_input::{Located, Validator};
use vetrun_mcp::{Condition, Mock, MockAnswer, MockTool};

use super::file::Refused;
use super::located;
use crate::check::waza::GoRegex;
use crate::suite::load::Loader;
use crate::suite::server::ServerFile;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct McpServer {
    #[serde(rename = "type")]
    kind: Option<Located<String>>,
    command: Option<Located<String>>,
    args: Vec<Located<String>>,
    env: IndexMap<String, Located<String>>,
    url: Option<Located<String>>,
    headers: IndexMap<String, Located<String>>,
    tools: Vec<Located<String>>,
    cwd: Refused,
    timeout: Refused,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct McpMock {
    name: Located<String>,
    fixtures: Option<Located<String>>,
    #[serde(default)]
    tools: IndexMap<String, Tool>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Tool {
    description: String,
    input_schema: Option<Map<String, Value>>,
    responses: Vec<Response>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Response {
    #[serde(rename = "match")]
    arguments: Map<String, Value>,
    match_schema: Option<Validator>,
    match_regex: IndexMap<String, GoRegex>,
    #[serde(rename = "return")]
    result: Value,
    error: Option<String>,
    sequence: Refused,
    delay_ms: Refused,
}

impl Loader<'_> {
    pub(super) fn waza_servers(
        &mut self,
        real: IndexMap<Located<String>, McpServer>,
        mocks: Vec<McpMock>,
    ) -> IndexMap<Located<String>, ServerFile> {
        let real = real.into_iter().map(|(name, server)| (name, self.real_server(server)));
        let mut servers: IndexMap<_, _> = real.collect();
        for McpMock { name, fixtures, tools } in mocks {
            let mut all = fixtures.map(|folder| self.mock_fixtures(&folder)).unwrap_or_default();
            all.extend(tools);
            if all.is_empty() || all.values().any(|tool| tool.responses.is_empty()) {
                let cause = format!("the mock `{name}` needs tools, each with `responses`");
                self.reader.error(name.span, cause, "add them under `tools`, or in `fixtures`");
            }
            let tools = all.into_iter().map(|(name, tool)| (name, self.mock_tool(tool)));
            // A mock takes the place of a real server of its name.
            servers.insert(
                name,
                ServerFile { mock: Some(Mock(tools.collect())), ..ServerFile::default() },
            );
        }
        servers
    }

    fn real_server(&mut self, server: McpServer) -> ServerFile {
        let McpServer { kind, command, args, env, url, headers, tools, cwd, timeout } = server;
        cwd.report("a server's `cwd`", "it starts in the eval's folder", &mut self.reader);
        timeout.report("a server's `timeout`", "remove it", &mut self.reader);
        if let Some(kind) = kind.filter(|kind| !["local", "stdio", "http"].contains(&kind.as_str()))
        {
            let cause = format!("vetrun does not support `{kind}` servers");
            self.reader.error(kind.span, cause, "use stdio or streamable HTTP");
        }
        if let Some(tool) = tools.iter().find(|tool| tool.value != "*") {
            let cause = "vetrun offers all of a server's tools";
            self.reader.error(tool.span, cause, "write `tools: ['*']`");
        }
        let command = command
            .map(|program| Located { span: program.span, value: [vec![program], args].concat() });
        ServerFile { command, env, url, headers, ..ServerFile::default() }
    }

    /// Each file holds `tools`, or the one tool that it is named after.
    fn mock_fixtures(&mut self, folder: &Located<String>) -> IndexMap<String, Tool> {
        let mut tools = IndexMap::new();
        for path in self.reader.files(&located(format!("{folder}/**/*.json"), folder.span)) {
            self.hidden.add(&path);
            let Some(file) = self.reader.parse(&path, Some(folder.span)) else { continue };
            match file.get("tools") {
                Some(bundle) => {
                    let bundle = self.reader.decode::<IndexMap<String, Tool>>(&bundle, None);
                    tools.extend(bundle.unwrap_or_default());
                }
                None => tools.extend(self.reader.decode(&file, None).map(|it| (stem(&path), it))),
            }
        }
        tools
    }

    fn mock_tool(&mut self, Tool { description, input_schema, responses }: Tool) -> MockTool {
        let answer = |response: Response| {
            let help = "give one answer for each set of arguments";
            response.sequence.report("a mock's `sequence`", help, &mut self.reader);
            response.delay_ms.report("a mock's `delay_ms`", "remove it", &mut self.reader);
            let equal = Some(response.arguments).filter(|arguments| !arguments.is_empty());
            let fitting = response.match_schema.map(|schema| Condition::Fit(Arc::new(schema)));
            let matching = response.match_regex.into_iter();
            let matching = matching.map(|(name, go)| Condition::Match(name, go.regex));
            MockAnswer {
                conditions: equal
                    .map(Condition::Equal)
                    .into_iter()
                    .chain(fitting)
                    .chain(matching)
                    .collect(),
                result: response.result,
                error: response.error.filter(|error| !error.is_empty()),
                ..MockAnswer::default()
            }
        };
        MockTool {
            description,
            schema: input_schema,
            when: responses.into_iter().map(answer).collect(),
            error: Some("the mock has no response to these arguments".to_owned()),
            ..MockTool::default()
        }
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
