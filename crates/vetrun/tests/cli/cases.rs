//! Cases in many files and from data sets, tags, a case's own settings, `matrix`, and other formats.

use serde_json::json;

use crate::support::Project;

const SCRIPTED: &str = "agent: builtin\nmodel: scripted\n";

fn scripted(rest: &str) -> Project {
    let project = Project::new();
    project.write("vetrun.yaml", format!("{SCRIPTED}{rest}"));
    project
}

fn prompt_of(project: &Project, trial: &str) -> String {
    let context = project.vetrun(&format!("show latest {trial} --part context")).exits(0).json();
    context["prompt"].as_str().unwrap().to_owned()
}

const CAPITALS: &str = r#"
cases:
  - id: "{{country}}"
    dataset: rows.csv
    prompt: "Capital of {{ country }}?"
    checks: [answer_contains: "{{capital}}"]
    script: [say: "It is {{answer}}"]
"#;

#[test]
fn cases_come_from_many_files_with_paths_from_each() {
    let project = scripted("cases: [cases/**/*.yaml]\nchecks: [answer_contains: Done]");
    let rest = "checks: [file_exists: seed.txt], script: [say: Done]";
    project.write("cases/one.yaml", format!("{{id: one, prompt: p, files: seed.txt, {rest}}}"));
    project.write("cases/seed.txt", "");
    project.write(
        "cases/deep/two.yaml",
        format!("- {{id: two, prompt_file: ask.md, files: f, {rest}}}"),
    );
    project.write("cases/deep/ask.md", "Line {{one}}\r\nLine two\r\n");
    project.write("cases/deep/f/seed.txt", "");
    project.write("cases/x.yaml", "cases: [{id: three, prompt: p, script: [say: No]}]");
    project.write("cases/.#one.yaml", "an editor's lock");
    project.vetrun("run").exits(1);
    assert_eq!(project.outcomes(), ["two/1 passed", "one/1 passed", "three/1 failed"]);
    assert_eq!(prompt_of(&project, "two"), "Line {{one}}\nLine two");

    project.write("cases/y.yaml", "id: one\nprompt: p\ncheks: []");
    let ran = project.vetrun("check").exits(2).tells("cases/y.yaml:3:1");
    ran.tells("the one at cases/one.yaml:1");
    project.edit("vetrun.yaml", "**/*.yaml", "*.yml");
    project.vetrun("check").exits(2).tells("no file matches cases/*.yml");
}

#[test]
fn every_file_of_a_suite_and_of_its_siblings_stays_out_of_the_workspace() {
    let project = scripted("cases: cases/*.yaml");
    project.write(
        "cases/a.yaml",
        "{id: a, dataset: ../rows.csv, prompt_file: ../ask.md, files: .., script: [shell: find . -type f >../listed; cp ../listed .],
          checks: [run: 'test \"$(sort listed | xargs)\" = \"./bin/claude ./data.yaml ./notes.md\"']}"
            .replace("../listed", "$TMPDIR/listed"),
    );
    project.write("rows.csv", "secret\n42\n");
    project.write("ask.md", "Guess.");
    project.write("notes.md", "A neighbour.");
    project.write("data.yaml", "cases: [{input: 1, output: 2}]");
    project.write("nightly.yaml", "agent: builtin\ncases: [more/*.yaml]");
    project.write("more/b.yaml", "{id: b, dataset: b.csv, prompt: p}");
    project.write("more/b.csv", "secret\n43\n");
    project.vetrun("run").exits(0);
    project.edit("vetrun.yaml", "cases:", "sandbox: {read: [cases]}\ncases:");
    project.vetrun("check").exits(2).tells("this would show the agent");
}

#[test]
fn a_data_set_as_excel_saves_it_gives_the_clean_result() {
    let clean = "country,capital,answer\nPeru,Lima,\"Lima, I think\"\nÖsterreich,Wien,Graz\n";
    let excel = "Capitals, 2026;;\r\n;;\r\nCountry;Capital ;Answer;\r\nPeru;Lima;Lima, I think;\r\n;;;\r\n\r\nÖsterreich;Wien;Graz;\r\n;;;\r\n";
    let tabs = excel.replace(';', "\t");
    let unicode = [0xfeff].into_iter().chain(tabs.encode_utf16()).flat_map(u16::to_le_bytes);
    let files: [Vec<u8>; 4] = [
        clean.into(),
        format!("\u{feff}{excel}").into(),
        format!("sep=;\r\n{excel}").into(),
        unicode.collect(),
    ];
    for file in files {
        let project = scripted(CAPITALS);
        project.write("rows.csv", file);
        project.vetrun("run").exits(1);
        assert_eq!(project.outcomes(), ["Peru/1 passed", "Österreich/1 failed"]);
        assert_eq!(project.trajectory("Peru")["answer"], "It is Lima, I think");
    }
}

#[test]
fn a_problem_in_a_data_set_names_its_cause_and_its_row() {
    let header = "country,capital,answer\r\n";
    let problems: [(&[u8], &str, &str); 8] = [
        (b"Peru,Lima,a\r\nChad,,b\r\n", "rows.csv:3:1", "this is empty"),
        (b"Peru,Lima,a\r\nChad\r\n", "rows.csv:3:1", "no value for `capital`"),
        (b"Peru,Lima,a,b\r\nChad,c,d\r\n", "rows.csv:2:1", "4 cells, and the header 3"),
        (b"Peru,Lima,\"a\r\nChad,c,d\r\n", "rows.csv:2:1", "never closed"),
        (b"\"Peru,Lima,a\r\n\"Chad,c,d\r\n", "rows.csv:2:1", "never closed"),
        (b"Peru,Lima,a\r\nPeru,c,d\r\n", "rows.csv:3:1", "the one at rows.csv:2"),
        (b"\xd6sterreich,Wien,a\r\n", "rows.csv:2:1", "not UTF-8"),
        (b",,\r\n", "vetrun.yaml:6:14", "has no rows"),
    ];
    let project = scripted(CAPITALS);
    for (rows, place, cause) in problems {
        project.write("rows.csv", [header.as_bytes(), rows].concat());
        project.vetrun("check").exits(2).tells(place).tells(cause);
    }
    project.write("rows.csv", "country,capitol,answer\nPeru,Lima,a\nChad,c,d\n");
    let ran = project.vetrun("check").exits(2).tells("did you mean `capitol`?");
    assert_eq!(ran.stderr.matches("error").count(), 1, "{ran}");
}

#[test]
fn text_from_a_data_set_never_becomes_shell_syntax() {
    let project = scripted(
        r#"
setup: printf %s "$VETRUN_ROW_TEXT" >"$VETRUN_WORKSPACE/given"
cases:
  - id: row
    dataset: rows.jsonl
    prompt: "{{text}}"
    teardown: test -z "$BASH_ENV" && printf %s "$VETRUN_ROW_TEXT" >seen
    checks:
      - run: cmp given copy && test "$(cat given)" = "$VETRUN_ROW_TEXT"
      - run: "! grep -q VETRUN_ROW environment"
    script: [write: {path: copy, text: "{{text}}"}, shell: env >environment]
"#,
    );
    let text = "'; touch ran; ' \"$(touch ran)\" `touch ran` {{PATH}}\n- run: touch ran";
    project.write("rows.jsonl", json!({"text": text, "PATH": "/", "BASH_ENV": "x"}).to_string());
    project.vetrun("run").exits(0);
    assert_eq!([project.read("seen"), prompt_of(&project, "row-1")], [text, text]);
    assert!(!project.path("ran").exists());

    let suite = project.read("vetrun.yaml");
    for (old, new, message) in [
        ("cmp given copy", "grep {{text}} copy", "use the variable \"$VETRUN_ROW_TEXT\""),
        ("setup: printf", "setup: echo {{ text }}; printf", "is not filled in here"),
        ("shell: env >environment", "shell: 'echo {{text}}'", "is not filled in here"),
        (
            "shell: env >environment",
            "call: {tool: Bash, args: {command: '{{text}}'}}",
            "is not filled",
        ),
        ("= \"$VETRUN_ROW_TEXT", "= \"$VETRUN_ROW_TXET", "did you mean `VETRUN_ROW_TEXT`?"),
    ] {
        project.write("vetrun.yaml", suite.replace(old, new));
        project.vetrun("check").exits(2).tells(message);
    }
    project.write("vetrun.yaml", format!("{SCRIPTED}cases: [{{id: a, dataset: rows.jsonl, prompt: p, script: [], checks: '{{{{c}}}}'}}]"));
    project.write("rows.jsonl", r#"{"c": [{"run": "touch ran"}]}"#);
    project.vetrun("check").exits(2).tells("a data set cannot supply a command");
}

#[test]
fn a_value_is_escaped_in_a_pattern_and_can_fill_a_number_or_a_list() {
    let project = scripted(
        r#"
checks: [answer_matches: "^{{expected}}$"]
cases:
  - id: "{{id}}"
    dataset: rows.jsonl
    prompt: "{{'{{'}}id}} is {{{id}}}, not {{\"a\": 1}}"
    tags: "{{tags}}"
    trials: "{{trials}}"
    script: [say: "{{said}}"]
"#,
    );
    project.write(
        "rows.jsonl",
        r#"{"id": 2.10, "expected": "(a.c", "said": "(a.c", "tags": ["x", "slow"], "trials": 2}

{"id": "b", "expected": "a.c", "said": "abc", "tags": "y", "trials": "1"}"#,
    );
    project.vetrun("run").exits(1);
    assert_eq!(project.outcomes(), ["2.10/1 passed", "2.10/2 passed", "b/1 failed"]);
    assert_eq!(prompt_of(&project, "b"), "{{id}} is {b}, not {{\"a\": 1}}");
    project.vetrun("check --tag slow --trials 3").exits(0).prints("1 case on 1 arm, 3 trials");
    project.vetrun("check --tag slw").exits(2).tells("did you mean `slow`?");
    project.vetrun("check --tag x --case b").exits(2).tells("together select no case");

    project.edit("rows.jsonl", r#""expected": "a.c""#, r#""expected": """#);
    project.vetrun("check").exits(2).tells("rows.jsonl:3:1").tells("no value for `expected`");
}

#[test]
fn a_case_has_its_own_limits() {
    let project = Project::with_stand_in(
        "timeout: 1m\ncases:
- {id: slow, prompt: init; sleep 30, timeout: 200ms, checks: [answer_contains: a]}
- {id: chatty, prompt: init; say a; say a; answer a, max_turns: 1, checks: [answer_contains: a]}
- {id: free, prompt: init; say a; say a; answer a, trials: 2, checks: [answer_contains: a]}",
    );
    project.vetrun("run").exits(1).prints("timeout: 200ms").prints("max_turns: 1");
    let expected = ["slow/1 failed", "chatty/1 failed", "free/1 passed", "free/2 passed"];
    assert_eq!(project.outcomes(), expected);
    project.edit("vetrun.yaml", "200ms", "300ms");
    project.vetrun("run --resume").exits(2).tells("case `slow` changed in: timeout");
}

#[test]
fn the_skills_of_a_case_never_reach_an_arm_without_skills() {
    let project = scripted(
        "skills: [usual]
cases:
- {id: own, prompt: p, skills: [special], script: [skill: special], checks: [skill_used: special, called: skill]}
- {id: plain, prompt: p, script: [skill: special], checks: [called: skill]}",
    );
    project.skill("usual", "usual");
    project.skill("special", "special");
    project.vetrun("run --without-skills").exits(1);
    let outcomes = project.outcomes();
    assert_eq!(
        outcomes[..3],
        ["own/default/1 passed", "own/without-skills/1 failed", "plain/default/1 failed"]
    );

    project.edit(
        "vetrun.yaml",
        "cases:",
        "arms: {with: {}, without: {skills: [], baseline: true}}\ncases:",
    );
    project.vetrun("run --case own").exits(0);
    assert_eq!(project.outcomes(), ["own/with/1 passed", "own/without/1 failed"]);
    project.edit("vetrun.yaml", "with: {}", "with: {skills: [usual]}");
    project.vetrun("check").exits(2).tells("arm `with` names its own skills");
}

#[test]
fn a_matrix_makes_an_arm_of_each_agent_and_model() {
    let project = Project::new();
    project.skill("s", "s");
    project.write(
        "vetrun.yaml",
        "matrix: {agent: [builtin], model: [scripted:a, scripted:x/b]}\nskills: [s]
cases: [{id: c, prompt: p, script: [say: hi], checks: [answer_contains: hi]}]",
    );
    project.vetrun("run --without-skills --arm *x-b").exits(0);
    let arm = "c/builtin-scripted:x-b";
    assert_eq!(
        project.outcomes(),
        [format!("{arm}/1 passed"), format!("{arm}-without-skills/1 passed")]
    );
    assert_eq!(project.trajectory(arm)["session"]["model"], "x/b");
    project.vetrun("check --model scripted:a").exits(0).prints("on 1 arm");
    project.edit("vetrun.yaml", "skills:", "arms: {one: {}, two: {model: m}}\nskills:");
    project.vetrun("check").exits(2).tells("the matrix sets this too");
    project.edit("vetrun.yaml", "model: m", "trials: 2");
    project.vetrun("check").exits(0).prints("on 4 arms, 6 trials");
}

#[test]
fn the_evals_of_skill_creator_run_as_they_stand_and_stay_hidden() {
    let project = Project::new();
    project.skill("sheet", "sheet");
    project.write("sheet/evals/files/in.csv", "1,2");
    let look = "init; answer \"$(find . \"$HOME/.claude/skills\" -type f | sed 's/.*skills.//' | sort | xargs)\"; exit";
    let evals = json!({"skill_name": "sheet", "evals": [
        {"id": 1, "prompt": look, "expected_output": "A sum", "files": ["evals/files/in.csv"],
         "expectations": ["It sums PAIR", "It says so"]},
        {"id": 2, "prompt": look, "expected_output": "A chart", "files": [], "difficulty": "hard"},
    ]});
    // As Python writes a character beyond the first plane.
    project.write("sheet/evals/evals.json", format!("{evals:#}").replace("PAIR", r"\ud83d\ude00"));
    let path = format!("{}:/usr/bin:/bin", project.path("bin").display());
    let project = project.env("PATH", path);

    project.vetrun("check sheet/evals/evals.json").exits(0).tells("`difficulty` is no key");
    project.vetrun("run sheet --model scripted").exits(3);
    assert_eq!(project.trajectory("1/1")["answer"], "./evals/files/in.csv sheet/SKILL.md");
    assert!(prompt_of(&project, "1/1").ends_with("\n\nInput files: evals/files/in.csv"));
    let claims = |trial: &serde_json::Value| {
        Vec::from_iter(trial["checks"].as_array().unwrap().iter().map(|it| it["check"].to_string()))
    };
    let claims = Vec::from_iter(project.trials().iter().flat_map(claims));
    let wanted = ["It sums 😀", "It says so", "A chart"];
    assert!(
        claims.len() == 3 && claims.iter().zip(wanted).all(|(it, text)| it.contains(text)),
        "{claims:?}"
    );

    project.edit("sheet/evals/evals.json", "expectations", "expectation");
    project.vetrun("check sheet").exits(2).tells("did you mean `expectations`?");
}

#[test]
fn what_is_not_run_yet_is_refused_by_name() {
    let case = "id: a, prompt: p, script: [], checks: [called: shell]";
    for (suite, name) in [
        (format!("container: python:3\ncases: [{{{case}}}]"), "a `container`"),
        (format!("arms: {{a: {{container: {{image: x}}}}}}\ncases: [{{{case}}}]"), "a `container`"),
        (format!("cases: [{{{case}, container: x}}]"), "a `container`"),
        ("name: x\nstimuli: [{name: a, prompt: p}]".to_owned(), "a Vally suite"),
    ] {
        let ran = scripted(&suite).vetrun("run").exits(2).tells(name);
        assert_eq!(ran.stderr.matches("error").count(), 1, "{ran}");
    }
}
