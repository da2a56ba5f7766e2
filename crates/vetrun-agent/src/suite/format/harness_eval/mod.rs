//! The suites of `@alis-build/harness-eval`: one file, or a folder with `suite.yaml` and `cases/`.
//!
//! Each entry of the matrix is an arm, and each assertion a check with a threshold of its own.

mod arm;
mod assertions;
mod cases;
mod config;
mod judge;
mod options;
mod typed;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use vetrun_engine::{Gate, Thresholds};
use vetrun_input::{Count, Located, OneOrMore, Reader, Unread};

use super::{Draft, Original};
use crate::AgentName;
pub use crate::check::Account;
use crate::check::Check;
use crate::judge::{JudgeCheck, Overrides};
use crate::script::Step;
use crate::suite::Arm;
use crate::suite::case_file::CaseFile;
use crate::suite::file::SuiteFile;
use crate::suite::load::{Loader, is_name};
use cases::WrittenCase;
pub use cases::collation_key;
use config::Config;
pub(crate) use judge::load_examiner;
pub use options::adapter_named;
use typed::{Typed, each};

/// The suite's own file, in a suite that is a folder.
const FILE: &str = "suite.yaml";
const KEYS: [&str; 6] = ["adapter", "defaultConfig", "matrix", "cases", "judge", "pipeline"];

/// What a report repeats of its suite.
pub struct HarnessEval {
    pub adapter: &'static str,
    /// By id.
    pub cases: HashMap<String, HarnessCase>,
    /// The entries of the matrix, by label.
    pub entries: HashMap<String, Value>,
}

pub struct HarnessCase {
    /// Those of a cell, after its `caseId`.
    pub fields: Map<String, Value>,
    /// Of its assertions.
    pub descriptions: Vec<String>,
}

struct Entry {
    label: Located<String>,
    config: Config,
    axes: Option<Value>,
}

/// The folder, if it is a suite.
pub(in crate::suite) fn folder_at(folder: &Path) -> Option<PathBuf> {
    let named = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    named.join(FILE).exists().then(|| named.to_owned())
}

/// Our own `matrix` is a mapping.
pub(super) fn recognises(root: &Unread) -> bool {
    let entries = root.get("matrix").filter(Unread::is_list).map(|matrix| matrix.items());
    root.get("defaultConfig").is_some()
        || entries.into_iter().flatten().any(|entry| entry.get("label").is_some())
}

impl Loader<'_> {
    pub(super) fn harness_eval_draft(&mut self, path: &Path) -> Option<Draft> {
        let file = if path.is_dir() { path.join(FILE) } else { path.to_owned() };
        let folder = file.parent().unwrap_or(path);
        self.hidden.add(&file);
        self.reader = Reader::new(self.reader.is_lenient()).as_javascript();
        let root = self.reader.parse(&file, None)?;
        self.reader.mapping(&root, &KEYS)?;
        let agent = self.harness_agent(&root);
        let default = root.get("defaultConfig").map(|it| self.harness_config(&it, folder, &[]));
        let judge = root.get("judge").map(|judge| self.judge_block(&judge, folder));
        let matrix = self.reader.required(&root, "matrix");
        let matrix = matrix.and_then(|matrix| self.reader.filled_list(&matrix));
        let entries = matrix.and_then(|all| each(all, |entry| self.matrix_entry(entry, folder)));
        let cases = self.listed_cases(&root, path, folder);
        let cases = cases.and_then(|all| each(all, |case| self.harness_case(case, folder)));
        let (agent, default, mut entries, mut cases) =
            (agent?, default.unwrap_or_default(), entries?, cases?);

        self.keep_apart("label", entries.iter_mut().map(|entry| &mut entry.label));
        self.keep_apart("id", cases.iter_mut().map(|case| &mut case.id));
        let layers = entries.iter().map(|entry| &entry.config).chain([&default]);
        let layers = layers.chain(cases.iter().filter_map(|case| case.config.as_ref()));
        layers.for_each(|layer| self.warn_of_other_blocks(layer, agent));
        let arms =
            Vec::from_iter(entries.iter().map(|it| self.entry_arm(it, agent, &default, &cases)));

        let thresholds = cases.iter().map(|case| {
            (case.id.value.clone(), case.assertions.iter().map(|it| it.value.1).collect())
        });
        let gate = Gate::EachCheck(Thresholds(thresholds.collect()));
        let original = Original::HarnessEval(Box::new(HarnessEval {
            adapter: options::of(agent)?.adapter,
            cases: cases.iter().map(|case| (case.id.value.clone(), shown_case(case))).collect(),
            entries: entries.iter().map(|it| (it.label.value.clone(), shown_entry(it))).collect(),
        }));
        let is_judged =
            self.request.dialect.is_none() && cases.iter().any(|it| !it.expectations.is_empty());
        let examiner = is_judged
            .then(|| self.examiner(judge.unwrap_or_default(), &Overrides::default()))
            .flatten();
        let span = root.span();
        let cases = cases.into_iter().map(|case| self.case_file(case, &arms, &file)).collect();
        let file = Located { value: SuiteFile::default(), span };
        let draft = Draft::new(file, Located { value: cases, span });
        Some(Draft { arms: Some(arms), gate: Some(gate), examiner, original, ..draft })
    }

    fn harness_agent(&mut self, root: &Unread) -> Option<AgentName> {
        if self.request.without_skills {
            let help = "add an entry to its `matrix` that lacks the plugin";
            self.reader.error(None, "this suite names no skills to leave out", help);
        }
        match (self.request.agent, root.get("adapter")) {
            (Some(agent), _) if options::of(agent).is_none() => {
                let help = "choose from `claude`, `codex`, `gemini`";
                self.reader.error(None, format!("{agent} cannot run a harness-eval suite"), help);
                None
            }
            (Some(agent), _) => Some(agent),
            (None, None) => Some(AgentName::Claude),
            (None, Some(adapter)) => {
                let names = options::VENDORS.each_ref().map(|vendor| vendor.adapter);
                adapter_named(&self.reader.word(&adapter, &names)?)
            }
        }
    }

    fn matrix_entry(&mut self, written: &Unread, folder: &Path) -> Option<Entry> {
        let reader = &mut self.reader;
        reader.mapping(written, &["label", "config", "axes"])?;
        let label = reader.required(written, "label").and_then(|it| reader.filled_string(&it));
        let axes = written.get("axes").and_then(|axes| {
            each(reader.entries(&axes)?, |(_, axis)| reader.string(axis))?;
            reader.value(&axes)
        });
        let config = reader.required(written, "config")?;
        Some(Entry { config: self.harness_config(&config, folder, &[]), label: label?, axes })
    }

    fn listed_cases(&mut self, root: &Unread, path: &Path, folder: &Path) -> Option<Vec<Unread>> {
        if path.is_dir() {
            let inline = root.get("cases").map_or(Some(Vec::new()), |it| self.reader.list(&it));
            return Some(self.harness_cases_in(folder, inline?));
        }
        let below = folder.join(cases::FOLDER);
        if path.ends_with(FILE) && !self.harness_case_files(&below).is_empty() {
            let cause =
                format!("the cases in {} are not read, since a file is named", below.display());
            self.reader.ignored(root.span(), cause, "name the suite's folder");
        }
        self.reader.required(root, "cases").and_then(|cases| self.reader.filled_list(&cases))
    }

    /// harness-eval pools what has one name, and then credits the wrong assertions.
    fn keep_apart<'n>(&mut self, noun: &str, names: impl Iterator<Item = &'n mut Located<String>>) {
        let mut used = HashSet::new();
        for name in names {
            let mut numbered = (2..).map(|number| format!("{name} ({number})"));
            let other = used.contains(&name.value).then(|| numbered.find(|it| !used.contains(it)));
            if let Some(other) = other.flatten() {
                let cause = format!("the {noun} `{name}` is used twice");
                self.reader.ignored(
                    name.span,
                    cause,
                    format!("rename it, or it goes by `{other}`"),
                );
                name.value = other;
            }
            used.insert(name.value.clone());
        }
    }

    /// Several blocks side by side are for `--adapter` to choose from.
    fn warn_of_other_blocks(&mut self, layer: &Config, agent: AgentName) {
        let is_slip = layer.block(agent).is_none() && self.request.agent.is_none();
        for block in layer.blocks.iter().filter(|_| is_slip) {
            let cause = format!("`{}` has no effect on {agent}", block.vendor.block);
            let help = format!("remove it, or write `adapter: {}`", block.vendor.adapter);
            self.reader.warn(block.span, cause, help);
        }
    }

    fn entry_arm(
        &mut self,
        Entry { label, config, .. }: &Entry,
        agent: AgentName,
        default: &Config,
        cases: &[WrittenCase],
    ) -> Arm {
        let assertions = cases.iter().flat_map(|case| &case.assertions);
        let tools = assertions.flat_map(|assertion| assertion.value.0.tools());
        let servers = BTreeSet::from_iter(tools.filter_map(|tool| tool.server()));
        let mut merge = |layers: &[&Config], is_run: bool| {
            let mut arm = self.harness_arm(label, agent, layers, label.span);
            if is_run {
                self.require_harness_files(&arm, layers, label.span);
            }
            if let Some(shared) = &mut arm.shared {
                shared.servers.extend(servers.iter().map(|server| (*server).to_owned()));
                shared.tells_version &= is_run;
            }
            arm
        };
        let mut arm = merge(&[default, config], cases.iter().any(|case| case.config.is_none()));
        let own = cases.iter().filter_map(|case| Some((&case.id, case.config.as_ref()?)));
        arm.variants =
            own.map(|(id, own)| (id.value.clone(), merge(&[default, own, config], true))).collect();
        if arm.with_variants().any(|variant| variant.is_scripted() != arm.is_scripted()) {
            let cause = "only some of this entry's cases have the scripted model";
            self.reader.error(label.span, cause, "name it in the entry's own `config`");
        }
        self.check_name(label);
        arm
    }

    fn case_file(&mut self, case: WrittenCase, arms: &[Arm], suite: &Path) -> Located<CaseFile> {
        let scripted = arms.iter().find(|arm| arm.is_scripted());
        let scripted = scripted.map(|arm| arm.variants.get(&case.id.value).unwrap_or(arm));
        let directory = scripted.and_then(|arm| arm.shared.as_ref()?.directory.as_ref());
        let usual = || directory.map(|directory| usual_script(&case.prompt, directory, suite));
        let assertions = case.assertions.into_iter().map(|Located { value: (it, _), span }| {
            Located { value: Check::Assertion(Box::new(it)), span }
        });
        let value = CaseFile {
            script: case.script.or_else(usual),
            checks: assertions.chain(self.judged(case.expectations)).collect(),
            trials: Count::new(case.repetitions.try_into().unwrap_or(u32::MAX)),
            // A category can be any text, and only a name is of use to `--tag`.
            tags: OneOrMore(case.category.into_iter().filter(|it| is_name(it)).collect()),
            id: Some(case.id),
            prompt: Some(case.prompt),
            ..CaseFile::default()
        };
        Located { value, span: case.span }
    }

    /// Under harness-eval's own command line, judging is a later step.
    fn judged(&self, expectations: Vec<Located<String>>) -> Vec<Located<Check>> {
        let claims = Vec::from_iter(expectations.iter().map(|claim| claim.value.clone()));
        let checks = JudgeCheck::of_checklist(&claims).into_iter().zip(expectations);
        let located = |(check, claim): (_, Located<String>)| Located {
            value: Check::Judge(vetrun_input::Shorthand(check)),
            span: claim.span,
        };
        checks.filter(|_| self.request.dialect.is_none()).map(located).collect()
    }
}

/// It changes nothing, since it plays in the user's own folder: it reads a file that the prompt
/// names, or else the suite.
fn usual_script(prompt: &str, directory: &Path, suite: &Path) -> Vec<Step> {
    let words =
        prompt.split_whitespace().map(|word| word.trim_matches(|it: char| !it.is_alphanumeric()));
    let mut named = words.filter(|word| !word.contains("..") && directory.join(word).is_file());
    let file = named.next().map_or_else(|| suite.canonicalize().unwrap_or_default(), PathBuf::from);
    vec![Step::Read(file.to_string_lossy().into_owned()), Step::Say("Done.".to_owned())]
}

fn shown_case(case: &WrittenCase) -> HarnessCase {
    let descriptions = case.assertions.iter().map(|it| it.value.0.description()).collect();
    HarnessCase { fields: case.shown.clone(), descriptions }
}

fn shown_entry(Entry { label, config, axes }: &Entry) -> Value {
    let mut entry = json!({"label": label, "config": config.shown()});
    axes.iter().for_each(|axes| entry["axes"] = axes.clone());
    entry
}
