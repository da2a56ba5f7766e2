//! Makes a reason safe to print, whatever a child put in it.

use std::sync::LazyLock;

use regex::Regex;

const MOST_CHARS: usize = 1000;

/// Control strings, then the other escape sequences of ECMA-48.
static SEQUENCES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let patterns = [
        r"(?s)(?:\x1b[P\]X^_]|[\x90\x98\x9d\x9e\x9f]).*?(?:\x1b\\|[\x9c\x07])",
        r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]",
    ];
    patterns.into_iter().flat_map(Regex::new).collect()
});

/// Cuts the text to 1,000 characters, and then drops all that could steer a terminal. Tabs and
/// line ends stay.
pub fn sanitise(text: &str) -> String {
    let mut text: String = match text.chars().nth(MOST_CHARS) {
        Some(_) => text.chars().take(MOST_CHARS - 1).chain(['…']).collect(),
        None => text.to_owned(),
    };
    if text.contains(is_hazard) {
        for sequence in SEQUENCES.iter() {
            text = sequence.replace_all(&text, "").into_owned();
        }
        text.retain(|char| !is_hazard(char));
    }
    let is_kept = |(at, char): &(usize, char)| *char != '\r' || text[*at..].starts_with("\r\n");
    text.char_indices().filter(is_kept).map(|(_, char)| char).collect()
}

fn is_hazard(char: char) -> bool {
    let reorders = matches!(
        char,
        '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    reorders || (char.is_control() && !matches!(char, '\t' | '\n' | '\r'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_is_left() {
        for (raw, clean) in [
            ("a\tb\r\nc\n", "a\tb\r\nc\n"),
            ("\x1b[1;31mred\x1b[0m \u{9b}2Jx\x1b(B\x1bc", "red x"),
            ("a\x1b]0;ti\ntle\x07b\x1bPq\x1b\\c\u{9d}d\u{9c}e", "abce"),
            ("a\x1b]never ended", "anever ended"),
            ("a\0\x08\x7f\u{85}b\x1b", "ab"),
            ("a\u{202e}b\u{2028}c\u{2066}d\u{200f}", "abcd"),
            ("a\rb\r\0\nc\r", "ab\r\nc"),
        ] {
            assert_eq!(sanitise(raw), clean, "{raw:?}");
        }
    }

    #[test]
    fn it_is_cut_by_characters_before_it_is_cleaned() {
        assert_eq!(sanitise(&"😀".repeat(1000)), "😀".repeat(1000));
        assert_eq!(sanitise(&"😀".repeat(1001)), "😀".repeat(999) + "…");
        assert_eq!(sanitise(&("\0".repeat(998) + "abc")), "a…");
    }
}
