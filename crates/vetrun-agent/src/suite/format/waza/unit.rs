//! One task of one eval, given as text and graded by its output alone.

use std::path::Path;

use vetrun_input::{Problems, Reader, Unread};

use super::task::TaskFile;
use crate::check::Check;
use crate::check::waza::{Expected, Grader, Setting};

pub struct Unit {
    reply: String,
    graders: Vec<(String, Check)>,
}

impl Unit {
    /// Reads only the prompt, its labels and the graders, and opens no file. A grader
    /// that asks about more than the output is refused.
    pub fn read(eval: &str, task: &str) -> Result<Self, Problems> {
        let mut reader = Reader::default();
        let unit = Self::read_with(eval, task, &mut reader);
        reader.finish(unit).map(|(unit, _)| unit)
    }

    fn read_with(eval: &str, task: &str, reader: &mut Reader) -> Option<Self> {
        let eval = reader.parse_text(Path::new("eval"), eval.to_owned())?;
        let task = reader.parse_text(Path::new("task"), task.to_owned())?;
        let entries = [&eval, &task].into_iter().filter_map(|root| root.get("graders"));
        let kinds = entries.flat_map(|list| list.items()).filter_map(|it| it.get("type")?.text());
        for kind in kinds.filter(|kind| kind.value != "text") {
            reader.error(kind.span, format!("a `{kind}` grader cannot be used here"), "use `text`");
        }
        if reader.has_failed() {
            return None;
        }
        let setting = Setting::default();
        let mut graders = Grader::read_all(&eval, &setting, reader);
        graders.extend(Grader::read_all(&task, &setting, reader));
        graders.extend(Expected::read(&task, &setting, reader).graders);
        Grader::refuse_namesakes(&Vec::from_iter(&graders), reader);
        let text = |part: Option<Unread>| Some(part?.text()?.value);
        let prompt = text(task.get("inputs").and_then(|it| it.get("prompt"))).unwrap_or_default();
        let file = TaskFile::labelled(text(task.get("name")), text(task.get("description")));
        Some(Self {
            reply: file.mock_reply(&prompt, &setting.context),
            graders: graders.iter().map(|it| (it.name.value.clone(), it.check(&prompt))).collect(),
        })
    }

    pub fn names(&self) -> Vec<&str> {
        self.graders.iter().map(|(name, _)| name.as_str()).collect()
    }

    pub fn mock_reply(&self) -> String {
        self.reply.clone()
    }

    /// Each grader's name, and whether it passes.
    pub fn grade(&self, output: &str) -> Vec<(String, bool)> {
        let passes = |check: &Check| check.holds_for_output(output) == Some(true);
        self.graders.iter().map(|(name, check)| (name.clone(), passes(check))).collect()
    }
}
