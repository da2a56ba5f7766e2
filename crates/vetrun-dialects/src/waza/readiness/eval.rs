//! Whether a skill's eval is valid: it loads, and has the keys that only Waza's schema demands.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use vetrun_agent::{Purpose, Request, Suite};
use vetrun_engine::Store;
use vetrun_input::{Problems, Reader, Unread};

const OF_EVAL: [&str; 5] = ["name", "skill", "config", "metrics", "tasks"];
const OF_CONFIG: [&str; 4] = ["trials_per_task", "timeout_seconds", "executor", "model"];
const OF_METRIC: [&str; 3] = ["name", "weight", "threshold"];
const OF_TASK: [&str; 3] = ["id", "name", "inputs"];
const RETIRED_GRADERS: [&str; 2] = ["regex", "keyword"];

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Schema {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    eval_errors: Vec<String>,
    /// By their file, from the eval's folder.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    task_errors: BTreeMap<String, Vec<String>>,
    pub(super) valid: bool,
}

impl Schema {
    pub(super) fn of(eval: &Path, store: &Store) -> Self {
        let unloadable = Suite::load(eval, Request::default(), store, Purpose::Grade).err();
        let (mut schema, folder) = (Self::default(), eval.parent().unwrap_or(eval));
        for error in unloadable.iter().chain([&beyond_loading(eval)]).flat_map(Problems::errors) {
            let list = match error.place.filter(|(file, _)| *file != eval) {
                None => &mut schema.eval_errors,
                Some((file, _)) => {
                    let file = file.strip_prefix(folder).unwrap_or(file).to_string_lossy();
                    schema.task_errors.entry(file.into_owned()).or_default()
                }
            };
            let line = error.place.map(|(_, line)| format!("line {line}: ")).unwrap_or_default();
            let message = format!("{line}{}", error.cause);
            if !list.contains(&message) {
                list.push(message);
            }
        }
        Self { valid: schema.eval_errors.is_empty() && schema.task_errors.is_empty(), ..schema }
    }

    pub(super) fn errors(&self) -> impl Iterator<Item = String> {
        let of_tasks = self
            .task_errors
            .iter()
            .flat_map(|(file, errors)| errors.iter().map(move |error| format!("{file}, {error}")));
        self.eval_errors.iter().cloned().chain(of_tasks)
    }
}

fn beyond_loading(path: &Path) -> Problems {
    let mut reader = Reader::default();
    let Some(eval) = reader.parse(path, None) else { return reader.into_problems() };
    let items = |root: &Unread, key| root.get(key).map(|list| list.items()).unwrap_or_default();
    let mut demands: Vec<(Unread, &[&str])> = vec![(eval.clone(), &OF_EVAL)];
    demands.extend(eval.get("config").map(|config| (config, &OF_CONFIG[..])));
    demands.extend(items(&eval, "metrics").into_iter().map(|metric| (metric, &OF_METRIC[..])));
    for glob in items(&eval, "tasks").iter().filter_map(Unread::text) {
        for file in reader.files(&glob) {
            demands.extend(reader.parse(&file, Some(glob.span)).map(|task| (task, &OF_TASK[..])));
        }
    }
    for (node, keys) in demands {
        let is_absent = |key: &&&str| node.get(key).is_none_or(|value| value.items().is_empty());
        for key in keys.iter().filter(is_absent) {
            reader.error(node.span(), format!("Waza's schema requires `{key}`"), "");
        }
        let kinds = items(&node, "graders").into_iter().filter_map(|it| it.get("type")?.text());
        for kind in kinds.filter(|kind| RETIRED_GRADERS.contains(&kind.as_str())) {
            reader.error(kind.span, format!("Waza's schema has `text` in place of `{kind}`"), "");
        }
    }
    reader.into_problems()
}
