//! Short quotations of long text, for reasons.

use vetrun_engine::Secrets;
use vetrun_process::Output;

const QUOTED_CHARS: usize = 240;

/// The start of `text`, on one line. It is cut at a space where it can be, so that a secret is
/// whole, and masked, or gone.
pub(crate) fn start_of(text: &str) -> String {
    let text = text.trim();
    let kept = match text.char_indices().nth(QUOTED_CHARS) {
        None => return one_line(text),
        Some((limit, _)) => &text[..limit],
    };
    let whole_words = kept.rsplit_once(char::is_whitespace).map_or(kept, |(words, _)| words);
    format!("{} …", one_line(whole_words))
}

/// The end of a program's output, which is where it says what went wrong.
pub(crate) fn end_of(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(&output[output.len().saturating_sub(8 * QUOTED_CHARS)..]);
    let text = text.trim();
    let kept = match text.char_indices().nth_back(QUOTED_CHARS) {
        None => return one_line(text),
        Some((limit, _)) => &text[limit..],
    };
    let whole_words = kept.split_once(char::is_whitespace).map_or(kept, |(_, words)| words);
    format!("… {}", one_line(whole_words))
}

fn one_line(text: &str) -> String {
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    lines.join(" ⏎ ")
}

/// A sentence, then what the program printed if it printed anything.
pub(crate) fn with_output(sentence: String, output: &[u8]) -> String {
    match end_of(output) {
        said if said.is_empty() => sentence,
        said => format!("{sentence}: {said}"),
    }
}

/// The same for a script's two streams. They are masked first, as half a secret is not found later.
pub(crate) fn with_printed(sentence: String, output: &Output, secrets: &Secrets) -> String {
    with_output(sentence, &secrets.masked(&[&output.stdout[..], &output.stderr].join(&b'\n')))
}
