//! The most tokens that each file may have.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde::Deserialize;
use vetrun_input::Reader;
use vetrun_report::Failure;

const PROJECT_FILE: &str = ".waza.yaml";
const LIMITS_FILE: &str = ".token-limits.json";

const DEFAULTS: [(&str, usize); 4] =
    [("SKILL.md", 500), ("references/**/*.md", 1000), ("docs/**/*.md", 1500), ("*.md", 2000)];
const OVERRIDES: [(&str, usize); 2] = [("README.md", 3000), ("CONTRIBUTING.md", 2500)];
const UNMATCHED: (&str, usize) = ("none", 2000);
const WARNING_THRESHOLD: usize = 500;

pub(in crate::waza) struct Limits {
    /// The first that matches holds.
    rules: Vec<Rule>,
    /// From the working directory to the files' root. A pattern may start from either.
    prefix: PathBuf,
    /// A `SKILL.md` of this many tokens draws a warning.
    pub(in crate::waza) warning_threshold: usize,
}

struct Rule {
    pattern: String,
    matcher: Regex,
    limit: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProjectFile {
    tokens: Settings,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    warning_threshold: usize,
    limits: LimitsFile,
}

/// A mistyped key would leave files without the limit that was meant for them.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LimitsFile {
    #[serde(rename = "description")]
    _description: Option<String>,
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    defaults: Option<BTreeMap<String, usize>>,
    overrides: Option<BTreeMap<String, usize>>,
}

impl Limits {
    /// For the files under `root`. Both folders are absolute, and `here` is the working directory.
    pub(in crate::waza) fn of(root: &Path, here: &Path) -> Result<Self, Failure> {
        let nearest = |name: &str| root.ancestors().map(|it| it.join(name)).find(|it| it.is_file());
        let mut reader = Reader::new(true);
        let project = nearest(PROJECT_FILE).and_then(|path| reader.yaml::<ProjectFile>(&path));
        let Settings { warning_threshold, limits } = project.unwrap_or_default().tokens;
        let is_set = |file: &LimitsFile| file.defaults.is_some() || file.overrides.is_some();
        let written = Some(limits).filter(is_set).or_else(|| reader.yaml(&nearest(LIMITS_FILE)?));
        let (written, warnings) = reader.finish(Some(written))?;
        vetrun_report::console::problems(&warnings);

        let owned = |rules: &[(&str, usize)]| {
            rules.iter().map(|(it, limit)| (it.to_string(), *limit)).collect()
        };
        let (defaults, overrides) = match written.filter(is_set) {
            Some(file) => (file.defaults.unwrap_or_default(), file.overrides.unwrap_or_default()),
            None => (owned(&DEFAULTS), owned(&OVERRIDES)),
        };
        let (mut defaults, mut overrides) = (Vec::from_iter(defaults), Vec::from_iter(overrides));
        defaults.sort_by_key(|(glob, _)| -rank(glob));
        overrides.sort_by_key(|(suffix, _)| std::cmp::Reverse(suffix.len()));
        let by_suffix = overrides.into_iter().map(|(suffix, limit)| {
            Rule::new(&format!("(^|/){}$", regex::escape(&suffix)), suffix, limit)
        });
        let by_glob =
            defaults.into_iter().map(|(glob, limit)| Rule::new(&expression(&glob), glob, limit));
        Ok(Self {
            rules: by_suffix.chain(by_glob).collect::<Result<_, _>>()?,
            prefix: root.strip_prefix(here).map(Path::to_owned).unwrap_or_default(),
            warning_threshold: if warning_threshold == 0 {
                WARNING_THRESHOLD
            } else {
                warning_threshold
            },
        })
    }

    /// The pattern that matches a path from the root, and its limit.
    pub(in crate::waza) fn for_file(&self, path: &str) -> (&str, usize) {
        let prefixed = self.prefix.join(path).to_string_lossy().into_owned();
        let matches =
            |rule: &&Rule| rule.matcher.is_match(path) || rule.matcher.is_match(&prefixed);
        self.rules.iter().find(matches).map_or(UNMATCHED, |rule| (&rule.pattern, rule.limit))
    }
}

impl Rule {
    fn new(expression: &str, pattern: String, limit: usize) -> Result<Self, Failure> {
        let too_long =
            |_| Failure::new(format!("the pattern `{pattern:.80}` is too long"), "shorten it");
        Ok(Self { matcher: Regex::new(expression).map_err(too_long)?, pattern, limit })
    }
}

/// Only stars are special, and `**` is any text. So, as in Waza, `a/**/*.md` misses `a/b.md`.
fn expression(glob: &str) -> String {
    let start = if glob.contains('/') { "^/?" } else { "(^|/)" };
    let within_names =
        |part: &str| Vec::from_iter(part.split('*').map(regex::escape)).join("[^/]*");
    format!("{start}{}$", Vec::from_iter(glob.split("**").map(within_names)).join(".*"))
}

fn rank(glob: &str) -> isize {
    let count = |part: &str| glob.matches(part).count().cast_signed();
    let literal = if count("*") == 0 { 10_000 } else { 0 };
    let lone_stars = count("*") - 2 * count("**");
    literal + 100 * count("/") + 10 * lone_stars - 50 * count("**") + glob.len().cast_signed()
}
