use std::path::Path;

use super::delimited;
use crate::template::{self, Language};
use crate::{Glob, Reader, Row};

const ALPHABET: [&str; 16] =
    ["a", "é", "答", ",", ";", "\t", "\"", "\n", " ", "{{", "}}", "{{b}}", "*", "[", "\\", "("];

fn random_text(random: &mut fastrand::Rng, most: usize) -> String {
    (0..random.usize(..most)).map(|_| ALPHABET[random.usize(..ALPHABET.len())]).collect()
}

fn rows(text: &str, wanted: &[&str]) -> Vec<Row> {
    let mut problems = Vec::new();
    let records = delimited::read(0, text, wanted, &mut problems);
    assert_eq!(problems, [], "{text:?}");
    records
        .into_iter()
        .map(|(_, cells)| Row { place: 0, cells, columns: Default::default() })
        .collect()
}

#[test]
fn any_value_survives_a_spreadsheet_and_matches_only_itself() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..300 {
        let values: Vec<String> =
            (0..3).map(|_| format!("<{}>", random_text(&mut random, 8))).collect();
        let mut builder = csv::WriterBuilder::new();
        builder.delimiter(b",;\t"[round % 3]).terminator(csv::Terminator::CRLF);
        let mut writer = builder.from_writer(Vec::new());
        let above = [["A title, and more", ""], ["", ""], ["值", "b"]];
        for record in above.into_iter().chain(values.iter().map(|value| [value, "x"])) {
            writer.write_record(record).unwrap();
        }
        let rows = rows(&String::from_utf8(writer.into_inner().unwrap()).unwrap(), &["值", "b"]);
        assert_eq!(rows.len(), values.len());
        for (row, value) in rows.iter().zip(&values) {
            let fill = |language| template::fill("{{值}}", row, language).ok().unwrap();
            assert_eq!(fill(Language::Text), *value);
            let (regex, glob) = (fill(Language::Regex), fill(Language::Glob));
            let (regex, glob) = (regex::Regex::new(&regex).unwrap(), glob.parse::<Glob>().unwrap());
            assert!(regex.is_match(value) && glob.matches(value), "{value:?}");
            let other = value.replacen('<', "<a", 1);
            assert!(!regex.is_match(&other) && !glob.matches(&other), "{value:?}");
        }
    }
}

#[test]
fn a_header_is_found_when_no_column_is_named() {
    for text in ["Title\n\na;b\n1;2\n3;4", ",a,b\n0,1,2\n1,3,4", "a\n1\n3"] {
        let firsts = rows(text, &[]).into_iter().map(|row| row.cell("a").unwrap().text.clone());
        assert_eq!(Vec::from_iter(firsts), ["1", "3"], "{text:?}");
    }
}

#[test]
fn one_column_may_hold_the_separator_of_another_country() {
    let rows = rows("prompt\r\nOne, two\r\nThree\r\n", &["prompt"]);
    assert_eq!(rows[0].cell("prompt").unwrap().text, "One, two");
}

#[test]
fn no_text_causes_a_panic() {
    let (mut random, row) = (fastrand::Rng::with_seed(2), rows("b\n1", &["b"]).remove(0));
    for _ in 0..2000 {
        let (text, mut problems) = (random_text(&mut random, 30), Vec::new());
        let records = delimited::read(0, &text, &["a"], &mut problems);
        assert!(records.iter().all(|(bytes, _)| text.get(bytes.clone()).is_some()), "{text:?}");
        let mut reader = Reader::default();
        reader.add_file(Path::new("rows.csv"), text.clone(), problems);
        reader.fill(&text, &row, crate::Span::new(0, 0, 0));
        drop(reader.finish(Some(())).map_err(|problems| problems.to_string()));
    }
}
