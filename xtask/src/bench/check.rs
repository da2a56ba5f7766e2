//! How the time of `vetrun check` grows with the number of cases, however they are written.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::{measure, medians};

const SIZES: [usize; 2] = [1_000, 10_000];
/// The most that ten times the cases may take, as a multiple.
const LIMIT: f64 = 12.0;
const ROUNDS: usize = 9;

const SETTINGS: &str = "agent: builtin\nmodel: scripted\nskills: [skill]\n";

type Layout = fn(&Path, usize) -> Result<String>;
const LAYOUTS: [(&str, Layout); 3] =
    [("inline", inline), ("a file a case", in_files), ("from CSV", from_csv)];

pub(crate) fn run() -> Result<()> {
    let vetrun = super::vetrun()?;
    let check =
        |suite: &Path| measure(&[&vetrun.to_string_lossy(), "check", &suite.to_string_lossy()]);

    println!("{:16}{:>12}{:>12}{:>8}{:>10}", "", "1,000: ms", "10,000: ms", "ratio", "peak MiB");
    let mut holds = true;
    for (name, layout) in LAYOUTS {
        let folders = [tempfile::tempdir()?, tempfile::tempdir()?];
        for (folder, size) in folders.iter().zip(SIZES) {
            write_suite(folder.path(), size, layout)?;
        }
        // Interleaved, so that a busy moment falls on both alike.
        let (mut small, mut large) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            small.push(check(folders[0].path())?);
            large.push(check(folders[1].path())?);
        }
        let ([small, ..], [large, _, peak]) = (medians(&small), medians(&large));
        let (small, large, ratio) = (small * 1000.0, large * 1000.0, large / small);
        println!("{name:16}{small:12.0}{large:12.0}{ratio:8.1}{peak:10.0}");
        holds &= ratio <= LIMIT;
    }
    ensure!(holds, "a ratio is over {LIMIT}");
    Ok(())
}

fn write_suite(folder: &Path, size: usize, layout: Layout) -> Result<()> {
    for (path, text) in [("skill/SKILL.md", "---\nname: sums\n---\n"), ("fixture/notes.txt", "")] {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)?;
    }
    Ok(fs::write(folder.join("vetrun.yaml"), format!("{SETTINGS}{}", layout(folder, size)?))?)
}

/// One item of a list of cases. `top` leads from its file's folder to the suite's.
fn case(number: &str, double: &str, top: &str) -> String {
    format!(
        r#"- id: "double-{number}"
  prompt: "What is twice {number}? Write it into answer.txt."
  files: {top}/fixture
  tags: [sums]
  checks:
    - skill_used: sums
    - answer_matches: "is {double}$"
    - run: test -s answer.txt
  script:
    - skill: sums
    - write: {{ path: answer.txt, text: "{double}" }}
    - say: "It is {double}"
"#
    )
}

fn numbered(number: usize, top: &str) -> String {
    case(&number.to_string(), &(2 * number).to_string(), top)
}

fn inline(_: &Path, size: usize) -> Result<String> {
    Ok(format!("cases:\n{}", String::from_iter((0..size).map(|number| numbered(number, ".")))))
}

fn in_files(folder: &Path, size: usize) -> Result<String> {
    fs::create_dir(folder.join("cases"))?;
    for number in 0..size {
        fs::write(folder.join(format!("cases/{number}.yaml")), numbered(number, ".."))?;
    }
    Ok("cases: cases/*.yaml\n".to_owned())
}

fn from_csv(folder: &Path, size: usize) -> Result<String> {
    let rows = String::from_iter((0..size).map(|number| format!("{number},{}\n", 2 * number)));
    fs::write(folder.join("rows.csv"), format!("number,double\n{rows}"))?;
    Ok(format!("cases:\n{}  dataset: rows.csv\n", case("{{number}}", "{{double}}", ".")))
}
