//! Waza's advisory checks, which have no bearing on readiness.

use regex::Regex;
use vetrun_agent::lint::Manifest;

use super::report::{Item, Status};

const ACTION: &str = "process|extract|deploy|configure|analyze|create|build|run|execute|validate|\
    check|test|install|set up|implement|step|first|then|next|finally|workflow|pipeline|procedure|\
    when|after|before";

/// Wording that tends to make a skill do harm, once it occurs more often than this.
const RISKS: [(&str, usize, &str); 3] = [
    ("but alternatively|however you can also|another approach is", 0, "it offers rival procedures"),
    (r"(?m)^step\s+1\s*:", 1, "it has more than one `Step 1:`"),
    ("must not|never|always|forbidden|prohibited", 5, "it has more than five absolute rules"),
];

/// Details that hold on one machine only.
const PARTICULARS: [(&str, &str); 3] = [
    (r"/(usr|etc|home|var|opt)/|[a-z]:\\", "it holds an absolute path"),
    (r"\b[0-9]{1,3}(\.[0-9]{1,3}){3}\b", "it holds an IP address"),
    (r":[0-9]{4,5}\b", "it holds a port"),
];
const URL_WITH_PATH: &str = r#"https?://[^\s"'<>]+/[^\s"'<>]+"#;
const DOCUMENTATION: [&str; 4] = ["github.com", "arxiv.org", "docs.", "learn.microsoft.com"];

/// `modules` counts the Markdown files in `references/`.
pub(super) fn items(manifest: &Manifest, tokens: usize, modules: usize) -> Vec<Item> {
    let text = manifest.text().to_lowercase();
    let description = manifest.field("description").unwrap_or_default().to_lowercase();
    let of_modules = match modules {
        0..=1 => Status::Ok,
        2..=3 => Status::Optimal,
        _ => Status::Warning,
    };
    let (of_size, class) = match (tokens, modules) {
        (501.., _) | (_, 4..) => (Status::Warning, "comprehensive"),
        (200.., 1..) => (Status::Optimal, "detailed"),
        _ => (Status::Ok, "compact"),
    };
    let risks = RISKS.iter().filter(|(pattern, most, _)| matches(pattern, &text).len() > *most);
    let is_passive = matches(ACTION, &description).is_empty();
    let particulars = PARTICULARS.iter().filter(|(pattern, _)| !matches(pattern, &text).is_empty());
    let is_documentation = |url: &&str| DOCUMENTATION.iter().any(|site| url.contains(site));
    let has_url = !matches(URL_WITH_PATH, &text).iter().all(is_documentation);
    let particulars =
        particulars.map(|(_, flaw)| *flaw).chain(has_url.then_some("it holds a URL with a path"));
    vec![
        Item::new(
            "module-count",
            of_modules,
            format!("reference modules: {modules}; 2 or 3 work best"),
        ),
        Item::new("complexity", of_size, format!("{class} ({tokens} tokens, {modules} modules)")),
        Item::without(
            "negative-delta-risk",
            risks.map(|(.., flaw)| flaw.to_string()),
            "no risky wording",
        ),
        Item::without(
            "procedural-content",
            is_passive.then(|| "the description names no action or step".to_owned()),
            "the description names an action or a step",
        ),
        Item::without(
            "over-specificity",
            particulars.map(str::to_owned),
            "nothing ties it to one machine",
        ),
    ]
}

fn matches<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    let found = |regex: Regex| regex.find_iter(text).map(|it| it.as_str()).collect();
    Regex::new(pattern).map(found).unwrap_or_default()
}
