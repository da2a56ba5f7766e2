//! `vetrun check` on flawed skills, and Waza's `check` and `tokens` over the same lint.

use serde_json::{Value, json};

use crate::support::Project;

const SOUND: &str = "---\nname: notes\ndescription: Writes notes.\n---\n";

fn with_skill(manifest: impl AsRef<[u8]>) -> Project {
    let project = Project::with_stand_in(
        "skills: [notes]\ncases: [{id: a, prompt: answer ok, checks: [answer_contains: ok]}]",
    );
    project.write("notes/SKILL.md", manifest);
    project
}

/// Each warning, as `file:line cause`.
fn warnings(project: &Project) -> Vec<String> {
    let told = project.vetrun("check").exits(0).stderr;
    let describe = |warning: &str| {
        let (cause, rest) = warning.split_once('\n').unwrap();
        let place = rest.lines().next().unwrap().trim().trim_start_matches("--> notes/");
        format!("{} {cause}", place.rsplit_once(':').unwrap().0)
    };
    told.split("warning: ").skip(1).map(describe).collect()
}

#[test]
fn each_breach_of_the_specification_is_a_warning_at_its_line() {
    let long = |key: &str, length| format!("{key}: {}", "é".repeat(length));
    for (fields, expected) in [
        ("name: notes", "SKILL.md:1 this skill has no `description`"),
        ("name:\ndescription: d", "SKILL.md:1 this skill has no `name`"),
        ("description: d\nname: memos", "SKILL.md:3 the skill is named `memos`, but its folder"),
        ("name: No--tes\ndescription: d", "SKILL.md:2 `name` may hold only lowercase letters"),
        (&format!("description: d\n{}", long("name", 65)), "SKILL.md:3 `name` has 65 characters"),
        (
            &format!("name: notes\n{}", long("description", 1025)),
            "SKILL.md:3 `description` has 1025",
        ),
        ("name: notes\ndescription: [a, b]", "SKILL.md:3 `description` must be text"),
        ("name: notes\ndescription: d\nname: notes", "SKILL.md:4 `name` is given twice"),
        ("name: notes\ndescription: d\nversion: 1", "SKILL.md:4 `version` is not a field"),
        ("name: notes\ndescription: d\nmetadata: {a: [b]}", "SKILL.md:4 `metadata` must map"),
        (
            &format!("name: notes\ndescription: d\n{}", long("compatibility", 501)),
            "SKILL.md:4 `compatibility` has 501",
        ),
    ] {
        let found = warnings(&with_skill(format!("---\n{fields}\n---\nBody.\n")));
        assert!(found.first().is_some_and(|it| it.starts_with(expected)), "{fields}: {found:?}");
    }
    assert_eq!(warnings(&with_skill("# Notes\n")), ["SKILL.md:1 the front matter is missing"]);
    let unclosed = with_skill("---\nname: notes\n# Notes\n");
    assert_eq!(warnings(&unclosed), ["SKILL.md:1 the front matter is never closed"]);
}

#[test]
fn a_flawed_skill_runs_and_fails_only_a_strict_check() {
    let project = with_skill("---\nname: notes\ndescripton: Writes notes.\n---\n");
    project.vetrun("check").exits(0).tells("did you mean `description`?");
    project.vetrun("check --strict").exits(1).tells("a skill has flaws");
    assert!(!project.vetrun("run").stderr.contains("descripton"));
    assert_eq!(project.starts(), ["answer ok"]);
    project.write("notes/SKILL.md", SOUND);
    project.vetrun("check --strict").exits(0);
}

#[test]
fn files_as_users_save_them_are_clean() {
    let text = format!(
        "---\nname: 'notes' # short\ndescription: Use when: asked for {}\nargument-hint: [a] [b]\n\
        allowed-tools: Bash(git:*) Read\nmetadata:\n  version: 1.0\n  updated: 2026-01-02\n---\n",
        "é".repeat(1000)
    );
    let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
    for saved in [
        text.clone().into_bytes(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        format!("\n{}", text.replace('\n', " \n").trim_end()).into_bytes(),
        utf16.collect(),
    ] {
        assert_eq!(warnings(&with_skill(saved)), [""; 0]);
    }
}

#[test]
fn links_are_followed_on_disk_from_the_manifest_and_the_references() {
    let project = with_skill(format!(
        "{SOUND}[a](guide%20one.md#top) [b](https://example.invalid/x) [c](#top) <a@b.invalid>\n\
        `[code](gone.md)` [d](${{CLAUDE_SKILL_DIR}}/x.md) [e](references/)\n\
        ![f](references/Style.md)\n[g][up]\n[h](evals/answers.md)\n\n[up]: ../vetrun.yaml\n\n\
        ```\n[code](gone.md)\n```\n"
    ));
    project.write("notes/guide one.md", "[back](SKILL.md)\n[lost](lost.md)\n");
    project.write("notes/references/style.md", "[up](../SKILL.md) [lost](SKILL.md)\n");
    project.write("notes/evals/answers.md", "[unseen](gone.md)");
    project.write("notes/assets/template.md", "[title](url)");
    let broken = "is broken: there is no such file";
    assert_eq!(
        warnings(&project),
        [
            format!("SKILL.md:7 the link to `references/Style.md` {broken}"),
            "SKILL.md:8 the link to `../vetrun.yaml` leads out of the skill's folder".to_owned(),
            "SKILL.md:9 the link to `evals/answers.md` leads to a part of the suite, which the agent is not given".to_owned(),
            format!("guide one.md:2 the link to `lost.md` {broken}"),
            format!("references/style.md:1 the link to `SKILL.md` {broken}"),
        ]
    );
    project.vetrun("check").tells("did you mean `style.md`?");
}

#[test]
fn the_budget_is_in_tokens_and_lines_and_not_in_bytes() {
    // Each word is one token.
    let words = |count| format!("{SOUND}{}", " word".repeat(count));
    assert_eq!(warnings(&with_skill(words(4900))), [""; 0]);
    let found = warnings(&with_skill(words(5100)));
    assert!(found[0].starts_with("SKILL.md:1 this file has 511"), "{found:?}");
    assert_eq!(
        warnings(&with_skill(format!("{SOUND}{}", "a\n".repeat(497)))),
        ["SKILL.md:1 this file has 501 lines, over the budget of 500"]
    );
}

#[test]
fn the_examples_and_what_init_writes_have_no_flaw() {
    for name in ["quickstart", "spreadsheet"] {
        Project::example(name).vetrun("check --strict").exits(0);
    }
    let project = Project::new();
    project.skill("skills/notes", "notes");
    project.vetrun("init").exits(0);
    project.vetrun("check --strict").exits(0);
}

fn ready_skill(name: &str) -> String {
    let filler = "It drafts them from the log. ".repeat(5);
    format!(
        "---\nname: {name}\ndescription: >\n  {filler}\n  USE FOR: notes. DO NOT USE FOR: poems.\n---\n"
    )
}

fn readiness(project: &Project, skill: &str) -> Value {
    project.vetrun(&format!("as waza check {skill} --format json")).exits(0).json()["skills"][0]
        .take()
}

#[test]
fn waza_calls_a_skill_ready_only_if_all_its_conditions_hold() {
    let sound = ready_skill("notes");
    let with_field = |line: &str| sound.replace("description", &format!("{line}\ndescription"));
    for (manifest, pointer, expected) in [
        (sound.replace("DO NOT USE", "SKIP"), "/compliance/level", json!("Medium")),
        (SOUND.to_owned(), "/compliance/level", json!("Low")),
        (sound.replace("log", &"g".repeat(300)), "/compliance/level", json!("Invalid")),
        (with_field("model: opus"), "/specCompliance/1/passed", json!(false)),
        (ready_skill("memos"), "/specCompliance/3/passed", json!(false)),
        (with_field("license: <b>"), "/specCompliance/6/passed", json!(false)),
        (sound.clone() + &" word".repeat(500), "/tokenBudget/status", json!("exceeded")),
        (format!("{sound}[a](gone.md)"), "/links/brokenLinks/0/target", json!("gone.md")),
        (format!("{sound}[a](..)"), "/links/scopeEscapes/0/source", json!("SKILL.md")),
    ] {
        let report = readiness(&with_skill(&manifest), "notes");
        assert_eq!(
            (report.pointer(pointer), &report["ready"]),
            (Some(&expected), &json!(false)),
            "{report:#}"
        );
    }

    let project = with_skill(format!("{sound}INVOKES: git"));
    let report = readiness(&project, "notes/SKILL.md");
    assert_eq!((&report["ready"], &report["compliance"]["level"]), (&json!(true), &json!("High")));
    project.write("notes/references/a.txt", "");
    assert_eq!(readiness(&project, "")["links"]["orphanedFiles"], json!(["references/a.txt"]));
    project.write("evals/notes/eval.yaml", "name: n\ntasks: [task.yaml]\n");
    project.write("evals/notes/task.yaml", "id: a\ninputs: {prompt: Go.}\n");
    let schema = readiness(&project, "./notes")["schema"].to_string();
    assert!(
        schema.contains("requires `metrics`") && schema.contains("requires `name`"),
        "{schema}"
    );
    project.write("memos/SKILL.md", ready_skill("memos"));
    project
        .vetrun("as waza check")
        .exits(0)
        .prints("Compliance Score: High")
        .prints("CHECK SUMMARY");
    project.vetrun("as waza check note").exits(2).tells("did you mean `notes`?");
}

#[test]
fn waza_counts_the_tokens_of_markdown() {
    let project = Project::new();
    project.write("b.md", "\u{feff}hello world\r\n");
    project.write("docs/a.MDX", "one two three four\nfive");
    project.write("node_modules/c.md", "left out");
    project.write("d.txt", "only if named");
    let count = |flags: &str| project.vetrun(&format!("as waza tokens count {flags}"));
    assert_eq!(
        count("--format json").exits(0).json()["files"],
        json!({
            "b.md": {"tokens": 3, "characters": 12, "lines": 1},
            "docs/a.MDX": {"tokens": 6, "characters": 23, "lines": 2},
        })
    );
    assert_eq!(
        count("--tokenizer estimate --sort tokens --min-tokens 4 --no-total . d.txt")
            .exits(0)
            .stdout,
        "File          Tokens     Chars   Lines\n\
         --------------------------------------\n\
         docs/a.MDX         6        23       2\n\
         d.txt              4        13       1\n"
    );
    count("--format json --sort name").exits(2);
    count("gone.md").exits(2).tells("cannot read gone.md");
    project.vetrun("as waza tokens suggest").exits(2).tells("is not offered");
}

#[test]
fn waza_holds_each_file_to_the_limit_of_its_best_pattern() {
    let project = Project::new();
    project.skill("skills/notes", "notes");
    for file in ["README.md", "references/a.md", "references/deep/b.md"] {
        project.write(&format!("skills/notes/{file}"), "one two three");
    }
    let limits = || {
        let report = project.vetrun("as waza tokens check --format json").exits(0).json();
        let results = report["skills"][0]["results"].as_array().unwrap().iter();
        Vec::from_iter(
            results.map(|it| format!("{}={}", it["file"].as_str().unwrap(), it["limit"])),
        )
        .join(" ")
    };
    assert_eq!(
        limits(),
        "README.md=3000 SKILL.md=500 references/a.md=2000 references/deep/b.md=1000"
    );
    assert_eq!(project.vetrun("as waza tokens check --strict --quiet").exits(0).stdout, "");

    project.write("skills/notes/.token-limits.json", "{\n\t\"defaults\": {\"*.md\": 70}\n}");
    assert_eq!(limits(), "README.md=70 SKILL.md=70 references/a.md=70 references/deep/b.md=70");
    project.write(
        ".waza.yaml",
        "tokens:\n  limits:\n    defaults: {'*.md': 90, 'skills/*/references/*.md': 3}\n    overrides: {b.md: 2}\n",
    );
    assert_eq!(limits(), "references/deep/b.md=2 README.md=90 SKILL.md=90 references/a.md=3");
    let over = "references/deep/b.md: 3 tokens (1 over limit of 2)";
    project.vetrun("as waza tokens check notes --strict --quiet").exits(2).prints(over);
    project.edit(".waza.yaml", "90", "many");
    project.vetrun("as waza tokens check").exits(2).tells(".waza.yaml:3");
}
