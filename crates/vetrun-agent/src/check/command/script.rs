//! A shell script whose exit status can be trusted.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use vetrun_input::{ShellText, invalid};

use crate::check::written::says_nothing;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(inline, description = "")]
pub(crate) struct Script(pub(crate) String);

/// Hooks have these, so authors expect them here, where each would be silently empty.
const UNSET: [(&str, &str); 2] = [
    ("VETRUN_SUITE_DIR", "name what it needs from there in `files`"),
    ("VETRUN_ATTEMPT_ID", "look at outside state with a `probe`"),
];

impl<'de> Deserialize<'de> for Script {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let script = String::from(ShellText::deserialize(deserializer)?);
        if let Some((name, help)) = UNSET.into_iter().find(|(name, _)| script.contains(name)) {
            return Err(invalid(format_args!("a `run` check has no {name}"), help));
        }
        let commands = commands(&script);
        let (_, before_the_last) = commands.split_last().ok_or_else(says_nothing)?;
        let mut judged =
            before_the_last.iter().take_while(|command| !command.syntax.contains("<<"));
        match judged.find(|command| command.is_toothless()) {
            Some(Command { written, .. }) => Err(invalid(
                format_args!("the shell would go on after `{written}` fails"),
                "end that line with `|| exit 1`",
            )),
            None => Ok(Self(script)),
        }
    }
}

/// A line, with those that continue it.
struct Command<'a> {
    written: &'a str,
    /// Without comments, and without what is inside quotes and parentheses.
    syntax: String,
}

impl Command<'_> {
    /// A shell goes on after a failed `! …` or `… && …`, even under `set -e`.
    fn is_toothless(&self) -> bool {
        let words = Vec::from_iter(self.syntax.split_whitespace());
        let steers = |word: &&str| {
            ["||", "if", "elif", "while", "until", "continue", "break", "exit", "return", "{"]
                .contains(word)
        };
        (words.first() == Some(&"!") || words.contains(&"&&"))
            && !words.iter().any(steers)
            && !self.syntax.contains(';')
    }
}

fn commands(script: &str) -> Vec<Command<'_>> {
    let (mut commands, mut syntax, mut start) = (Vec::new(), String::new(), 0);
    let (mut quote, mut depth) = (None, 0_usize);
    let mut letters = script.char_indices().chain([(script.len(), '\n')]).peekable();
    while let Some((at, letter)) = letters.next() {
        let is_unfinished =
            || depth > 0 || quote.is_some() || syntax.trim_end().ends_with(['&', '|']);
        match (quote, letter) {
            (_, '\n') if at == script.len() || !is_unfinished() => {
                let command = Command {
                    written: script[start..at].trim(),
                    syntax: std::mem::take(&mut syntax),
                };
                commands.extend(Some(command).filter(|command| !command.syntax.trim().is_empty()));
                start = at + 1;
            }
            (None | Some('"'), '\\') => drop(letters.next_if(|(at, _)| *at < script.len())),
            (Some(open), _) => quote = quote.filter(|_| letter != open),
            (None, '#') if syntax.chars().last().is_none_or(char::is_whitespace) => {
                while letters.next_if(|(_, next)| *next != '\n').is_some() {}
            }
            (None, '\'' | '"' | '(' | ')') => {
                quote = Some(letter).filter(|letter| !"()".contains(*letter));
                depth =
                    (depth + usize::from(letter == '(')).saturating_sub(usize::from(letter == ')'));
                syntax.push('_');
            }
            (None, _) => syntax.extend((depth == 0).then_some(letter)),
        }
    }
    commands
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_whose_failure_a_shell_ignores_are_found() {
        for (script, is_toothless) in [
            ("! grep -q 'print(' a.py", true),
            ("! grep -q 'a;b' a.py # why", true),
            ("  test -f a && test -f b", true),
            ("test $(wc -l <a) = 1 &&\n  test -f b", true),
            ("! grep -q x a || exit 1", false),
            ("[ -f a ] && continue", false),
            ("if test -f a &&\n test -f b; then", false),
            ("python3 -c '\n! a && b\n'", false),
            ("x=$(cd a && pwd)", false),
            ("echo \\\n ! a", false),
        ] {
            let found = Vec::from_iter(commands(script).iter().map(Command::is_toothless));
            assert_eq!(found, [is_toothless], "{script}");
        }
    }
}
