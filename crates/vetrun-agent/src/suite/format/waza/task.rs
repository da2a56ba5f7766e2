//! A task: from its file, or from a row of `tasks_from`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use vetrun_input::{Count, Located, Reader, Span, Unread};

use super::file::{EvalFile, Refused};
use super::{located, template};
use crate::check::WorkspacePath;
use crate::check::waza::{Expected, Grader, Setting};
use crate::suite::load::Loader;

/// The mock quotes this much of each file.
const QUOTED_BYTES: usize = 1024;

pub(super) struct Written {
    pub(super) file: TaskFile,
    pub(super) graders: Vec<Grader>,
    pub(super) expected: Expected,
    pub(super) span: Span,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct TaskFile {
    #[serde(rename = "schemaVersion")]
    schema_version: IgnoredAny,
    pub(super) id: Option<Located<String>>,
    pub(super) name: Option<String>,
    description: Option<String>,
    pub(super) tags: Vec<Located<String>>,
    enabled: Option<bool>,
    pub(super) golden: bool,
    pub(super) timeout_seconds: Option<Count>,
    first_event_timeout_seconds: IgnoredAny,
    pub(super) context_dir: Option<String>,
    pub(super) skill_directories: Vec<Located<String>>,
    pub(super) instruction_files: Vec<Located<String>>,
    follow_up_prompts: Vec<String>,
    pub(super) inputs: Inputs,
    expected: IgnoredAny,
    graders: IgnoredAny,
    checkpoints: Refused,
    requirements: Refused,
    command_mocks: Refused,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Inputs {
    pub(super) prompt: Option<Located<String>>,
    prompt_file: Option<Located<WorkspacePath>>,
    pub(super) files: Vec<Resource>,
    context: BTreeMap<String, Located<Value>>,
    environment: BTreeMap<String, Located<IgnoredAny>>,
    pub(super) follow_up_prompts: Vec<String>,
    responder: Refused,
    #[serde(alias = "repositories")]
    repos: Refused,
    #[serde(alias = "working_directory")]
    workdir: Refused,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Resource {
    pub(super) path: Located<WorkspacePath>,
    content: Option<String>,
}

impl Resource {
    /// Absent for one that comes from the context directory.
    pub(super) fn content(&self) -> Option<&str> {
        self.content.as_deref().filter(|content| !content.is_empty())
    }
}

impl Written {
    /// `None` for a task that is not enabled, or cannot be read.
    pub(super) fn read(root: &Unread, setting: &Setting, reader: &mut Reader) -> Option<Self> {
        let mut file =
            reader.decode::<TaskFile>(root, None).filter(|it| it.enabled != Some(false))?;
        file.refuse_the_unsupported(reader);
        file.inputs.follow_up_prompts.append(&mut file.follow_up_prompts);
        let graders = Grader::read_all(root, setting, reader);
        Some(Self {
            file,
            graders,
            expected: Expected::read(root, setting, reader),
            span: root.span(),
        })
    }

    /// In the order of grading.
    pub(super) fn graders_after<'a>(&'a self, shared: &'a [Grader]) -> Vec<&'a Grader> {
        shared.iter().chain(&self.graders).chain(&self.expected.graders).collect()
    }
}

impl TaskFile {
    pub(super) fn labelled(name: Option<String>, description: Option<String>) -> Self {
        Self { name, description, ..Self::default() }
    }

    pub(super) fn prompt(&self) -> &str {
        self.inputs.prompt.as_ref().map_or("", |prompt| prompt)
    }

    /// What the `mock` executor says to a prompt of this task. `context` holds its fixtures.
    pub(super) fn mock_reply(&self, prompt: &str, context: &Path) -> String {
        let mut reply = format!("Mock response for: {prompt}");
        for (label, text) in [("Task", &self.name), ("Description", &self.description)] {
            let text = text.as_ref().filter(|text| !text.is_empty());
            reply.extend(text.map(|text| format!("\n{label}: {text}")));
        }
        let Inputs { context: facts, files, .. } = &self.inputs;
        if !facts.is_empty() {
            reply.push_str("\nContext:");
            reply
                .extend(facts.iter().map(|(key, value)| format!("\n  {key}: {}", as_in_go(value))));
        }
        if !files.is_empty() {
            reply.push_str(&format!("\nAnalyzed {} file(s):", files.len()));
            reply.extend(
                files.iter().map(|it| format!("\n  - {}\n{}", it.path.0, quote(it, context))),
            );
        }
        reply
    }

    fn refuse_the_unsupported(&self, reader: &mut Reader) {
        let inputs = &self.inputs;
        let refusals = [
            (&self.checkpoints, "`checkpoints`", "grade the whole conversation with `graders`"),
            (&self.requirements, "`requirements`", "remove them"),
            (&self.command_mocks, "`command_mocks`", "put a stand-in program first on the PATH"),
            (&inputs.responder, "a `responder`", "write the user's turns as `follow_up_prompts`"),
            (&inputs.repos, "a task's repositories", "check them out, and list them in `files`"),
            (&inputs.workdir, "a task's working directory", "say in the prompt where to work"),
        ];
        for (key, what, help) in refusals {
            key.report(what, help, reader);
        }
        if let Some(fixture) = inputs.context.get("fixture") {
            let cause = "vetrun does not support `context.fixture`";
            reader.error(fixture.span, cause, "list its files or folders in `files`");
        }
        if let Some(variable) = inputs.environment.values().next() {
            let help = "set variables under `env` in eval.vetrun.yaml";
            reader.ignored(variable.span, "`environment` has no effect", help);
        }
    }
}

fn quote(file: &Resource, context: &Path) -> String {
    let stored = || fs::read(context.join(file.path.as_path())).unwrap_or_default();
    let bytes = file.content().map_or_else(stored, Vec::from);
    match bytes.get(..QUOTED_BYTES).filter(|_| bytes.len() > QUOTED_BYTES) {
        Some(start) => format!("{}...(truncated)", String::from_utf8_lossy(start)),
        None => String::from_utf8_lossy(&bytes).into_owned(),
    }
}

/// As Go's `%v` prints it.
fn as_in_go(value: &Value) -> String {
    match value {
        Value::Null => "<nil>".to_owned(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(as_in_go)).join(" "))
        }
        Value::Object(fields) => {
            let fields = BTreeMap::from_iter(fields).into_iter();
            let fields = fields.map(|(key, value)| format!("{key}:{}", as_in_go(value)));
            format!("map[{}]", Vec::from_iter(fields).join(" "))
        }
        other => other.to_string(),
    }
}

impl Loader<'_> {
    pub(super) fn waza_tasks(
        &mut self,
        eval: &EvalFile,
        root: &Unread,
        setting: &Setting,
    ) -> Vec<Written> {
        if let Some(csv) = &eval.tasks_from {
            if let Some(passed_over) = eval.tasks.first() {
                let cause = "`tasks` has no effect beside `tasks_from`";
                self.reader.warn(passed_over.span, cause, "keep one of the two");
            }
            return self.rows(eval, csv, root, setting);
        }
        let mut paths = indexmap::IndexMap::<PathBuf, Span>::new();
        for glob in &eval.tasks {
            paths.extend(self.reader.files(glob).into_iter().map(|path| (path, glob.span)));
        }
        paths
            .iter()
            .filter_map(|(path, named_at)| self.task_file(path, *named_at, setting))
            .collect()
    }

    fn task_file(&mut self, path: &Path, named_at: Span, setting: &Setting) -> Option<Written> {
        self.hidden.add(path);
        let root = self.reader.parse(path, Some(named_at))?;
        let mut task = Written::read(&root, setting, &mut self.reader)?;
        let inputs = &mut task.file.inputs;
        if let Some(Located { value: file, span }) = &inputs.prompt_file {
            if inputs.prompt.is_some() {
                self.reader.error(*span, "this task has a `prompt` too", "keep one of the two");
            }
            let file = path.with_file_name(file.as_path());
            self.hidden.add(&file);
            inputs.prompt = Some(located(self.reader.text(&file, Some(*span))?, *span));
        }
        Some(task)
    }

    fn rows(
        &mut self,
        eval: &EvalFile,
        csv: &Located<String>,
        root: &Unread,
        setting: &Setting,
    ) -> Vec<Written> {
        let path = self.reader.resolve(csv);
        if path.canonicalize().is_ok_and(|real| !real.starts_with(&setting.folder)) {
            self.reader.error(csv.span, "this is not below the eval's folder", "move it there");
        }
        self.hidden.add(&path);
        let Some(naming) = root.get("tasks_from") else { return Vec::new() };
        let rows = self.reader.dataset(&path, csv.span, &naming);
        if rows.first().is_some_and(|row| row.get("prompt").is_none()) {
            self.reader.error(csv.span, "this has no column `prompt`", "name it in the first row");
            return Vec::new();
        }
        let (first, last) = match eval.range.as_ref().map(|range| (&range[..], range.span)) {
            None => (1, rows.len()),
            Some(([first, last], _)) if first.get() <= last.get() => {
                (first.get() as usize, last.get() as usize)
            }
            Some((_, span)) => {
                self.reader.error(span, "this is no range", "write it like `[1, 10]`");
                return Vec::new();
            }
        };
        let now = jiff::Timestamp::now();
        let task = |(index, row): (usize, &vetrun_input::Row)| {
            let (span, numbered) = (row.span_in(csv.span), format!("row-{}", index + 1));
            let filled = |column| row.get(column).filter(|cell| !cell.is_empty());
            let name = filled("name").unwrap_or(&numbered);
            let lookup = |field: &str| match field {
                "JobID" => Some(format!("run-{}", now.as_second())),
                "Timestamp" => Some(format!("{now:.0}")),
                "TaskName" => Some(name.to_owned()),
                "Iteration" | "Attempt" => Some("0".to_owned()),
                _ => field.strip_prefix("Vars.").and_then(|variable| {
                    row.get(variable)
                        .map(str::to_owned)
                        .or_else(|| eval.inputs.get(variable).cloned())
                }),
            };
            let help = "use a column or one of `inputs` as `{{.Vars.NAME}}`, or `if` and `else`";
            let prompt = template::render(row.get("prompt").unwrap_or_default(), &lookup);
            let prompt = prompt.map_err(|cause| self.reader.error(span, cause, help)).ok()?;
            let file = TaskFile {
                id: Some(located(filled("id").unwrap_or(name), span)),
                name: Some(name.to_owned()),
                inputs: Inputs { prompt: Some(located(prompt, span)), ..Inputs::default() },
                ..TaskFile::default()
            };
            Some(Written { file, graders: Vec::new(), expected: Expected::default(), span })
        };
        rows.iter().take(last).skip(first - 1).enumerate().filter_map(task).collect()
    }
}
