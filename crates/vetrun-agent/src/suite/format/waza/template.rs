//! The part of Go's `text/template` that a prompt has use for: values, comments and conditions.

/// `lookup` gives the value of a field, such as `Vars.city` or `TaskName`.
pub(super) fn render(
    template: &str,
    lookup: &dyn Fn(&str) -> Option<String>,
) -> Result<String, String> {
    let (mut text, mut rest, mut branches) = (String::new(), template, Vec::<Branch>::new());
    while let Some((before, after)) = rest.split_once("{{") {
        let (action, after) = after.split_once("}}").ok_or("a `{{` is never closed")?;
        let trims_left = action.strip_prefix('-').filter(|it| it.starts_with(char::is_whitespace));
        let action = trims_left.unwrap_or(action);
        let trims_right = action.strip_suffix('-').filter(|it| it.ends_with(char::is_whitespace));
        let action = trims_right.unwrap_or(action).trim();
        let is_shown = branches.iter().all(|branch| *branch == Branch::Taken);
        if is_shown {
            text.push_str(if trims_left.is_some() { before.trim_end() } else { before });
        }
        rest = if trims_right.is_some() { after.trim_start() } else { after };
        if action.starts_with("/*") && action.ends_with("*/") {
            continue;
        }
        let choose = |words: &[&str]| {
            holds(words, lookup).map(|holds| if holds { Branch::Taken } else { Branch::Open })
        };
        match (&words(action)[..], branches.last_mut()) {
            (["if", condition @ ..], _) if is_shown => branches.push(choose(condition)?),
            (["if", ..], _) => branches.push(Branch::Past),
            (["else"], Some(branch @ Branch::Open)) => *branch = Branch::Taken,
            (["else", "if", condition @ ..], Some(branch @ Branch::Open)) => {
                *branch = choose(condition)?
            }
            (["else", ..], Some(branch)) => *branch = Branch::Past,
            (["end"], Some(_)) => drop(branches.pop()),
            (words, _) if is_shown => text.push_str(&value(words, lookup)?),
            (["range" | "with", ..], _) => return Err(unsupported(action)),
            _ => {}
        }
    }
    branches.is_empty().then(|| text + rest).ok_or_else(|| "an `if` has no `end`".to_owned())
}

#[derive(PartialEq)]
enum Branch {
    /// No branch of this `if` has been taken yet.
    Open,
    Taken,
    Past,
}

/// Split at white space, but not within quotes.
fn words(action: &str) -> Vec<&str> {
    let mut is_quoted = false;
    let parts = action.split(|sign: char| {
        is_quoted ^= sign == '"';
        sign.is_whitespace() && !is_quoted
    });
    parts.filter(|word| !word.is_empty()).collect()
}

fn holds(words: &[&str], lookup: &dyn Fn(&str) -> Option<String>) -> Result<bool, String> {
    match words {
        ["not", operand] => Ok(!holds(&[operand], lookup)?),
        [test @ ("eq" | "ne"), one, other] => {
            Ok((value(&[one], lookup)? == value(&[other], lookup)?) == (*test == "eq"))
        }
        // They are numbers, and always 0.
        [".Iteration" | ".Attempt"] => Ok(false),
        _ => Ok(!value(words, lookup)?.is_empty()),
    }
}

fn value(words: &[&str], lookup: &dyn Fn(&str) -> Option<String>) -> Result<String, String> {
    let literal = |word: &str| serde_json::from_str::<String>(word).ok();
    let field = match words {
        [word] if word.starts_with('"') => return literal(word).ok_or_else(|| unsupported(word)),
        [word] => word.strip_prefix('.').map(str::to_owned),
        ["index", ".Vars", name] => literal(name).map(|name| format!("Vars.{name}")),
        _ => None,
    };
    let field = field.ok_or_else(|| unsupported(&words.join(" ")))?;
    lookup(&field).ok_or_else(|| format!("`.{field}` has no value"))
}

fn unsupported(action: &str) -> String {
    format!("vetrun does not support `{{{{{action}}}}}`")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rendered(template: &str) -> Result<String, String> {
        let values = [("Vars.city", "Oslo {{x}}"), ("Vars.two words", "2"), ("Vars.none", "")];
        render(template, &|field| Some(values.iter().find(|it| it.0 == field)?.1.to_owned()))
    }

    #[test]
    fn actions_are_carried_out() {
        let cases = [
            ("To {{.Vars.city}}.", "To Oslo {{x}}."),
            (r#"a  {{- index .Vars "two words" -}} b{{/* c */}}"#, "a2b"),
            ("{{if .Vars.none}}{{.Vars.gone}}{{else if .Vars.city}}b{{else}}c{{end}}", "b"),
            (r#"{{if ne .Vars.none ""}}{{if .Vars.city}}a{{else}}b{{end}}{{else}}c{{end}}"#, "c"),
        ];
        for (template, text) in cases {
            assert_eq!(rendered(template).as_deref(), Ok(text));
        }
    }

    #[test]
    fn what_cannot_be_filled_is_named() {
        assert_eq!(rendered("{{.Vars.town}}").unwrap_err(), "`.Vars.town` has no value");
        assert!(rendered("{{range .Vars}}{{end}}").unwrap_err().contains("range .Vars"));
        assert!(rendered("{{if .Vars.city}}").is_err() && rendered("{{end}}").is_err());
    }

    #[test]
    fn no_template_causes_a_panic() {
        let parts =
            ["{{", "}}", "-", " ", "if", "else", "end", "\"", ".Vars.city", "é", "/*", "*/"];
        let mut random = fastrand::Rng::with_seed(1);
        let made = (0..5000).filter_map(|_| {
            rendered(&String::from_iter((0..10).map(|_| parts[random.usize(..parts.len())]))).ok()
        });
        assert!(made.count() > 0);
    }
}
