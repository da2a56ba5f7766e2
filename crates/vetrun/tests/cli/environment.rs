//! What an agent is given of the user's machine: variables, toolchains and a way to sign in.

use std::path::Path;

use crate::support::{Project, cases};

fn answering(settings: &str, words: &str) -> Project {
    Project::with_stand_in(&format!(
        "{settings}\n{}",
        cases(&[("a", &format!("init; answer \"{words}\""), "not_called: web")])
    ))
}

fn answer(project: &Project) -> String {
    project.vetrun("run").exits(0);
    project.trials()[0]["answer"].as_str().unwrap().to_owned()
}

#[test]
fn a_passed_variable_is_part_of_the_identity_and_a_secret_is_not() {
    let project =
        answering("pass_env: [BUNDLE, UNSET]\nsecrets: [TRACKER]", "$(cat $BUNDLE) $TRACKER");
    project.vetrun("run").exits(2).tells("TRACKER is not set");
    project.write("../home/ca.pem", "certificate");
    let bundle = project.path("../home/ca.pem");
    let project = project.env("BUNDLE", bundle).env("TRACKER", "first-token-1");
    assert_eq!(answer(&project), "certificate [secret]");

    let project = project.env("TRACKER", "second-token-2");
    project.vetrun("run --resume").exits(0);
    project.env("BUNDLE", "other").vetrun("run --resume").exits(2).tells("changed in: env");
}

#[test]
fn a_key_is_in_no_run_file_export_or_log_even_when_the_agent_prints_it() {
    let keys = [
        ("ANTHROPIC_API_KEY", "sk-ant-KEYKEY0123456789"),
        ("TRACKER", "tr/KEYKEY+0123456789"),
        ("GITHUB_TOKEN", "ghp_KEYKEY0123456789"),
    ];
    let print = r#"K="$ANTHROPIC_API_KEY $TRACKER $GITHUB_TOKEN"; init; echo $K | tee leak >&2; touch $ANTHROPIC_API_KEY"#;
    // The third puts a key across the place where a long quotation is cut.
    let endings = [
        r#"begin Bash; fail "$K"; answer "$K""#,
        "exit 1",
        r#"printf %s%0224d $ANTHROPIC_API_KEY 0 >&2; exit 1"#,
    ];
    let prompts = endings.map(|ending| format!("{print}; {ending}"));
    let checks = "called: shell, answer_contains: x, run: 'cat leak; echo $TRACKER; false'";
    let list: Vec<_> = ["a", "b", "c"]
        .into_iter()
        .zip(&prompts)
        .map(|(id, prompt)| (id, &**prompt, checks))
        .collect();
    let project = Project::with_stand_in(&format!(
        "secrets: [TRACKER]\npass_env: [GITHUB_TOKEN]\n{}",
        cases(&list)
    ));
    let project = keys.into_iter().fold(project, |project, (name, key)| project.env(name, key));

    let commands = [
        "run",
        "grade",
        "show a",
        "show b",
        "export --format jsonl",
        "export --format junit",
        "export --format trajectory-view",
    ];
    let said = commands
        .map(|command| project.vetrun(command))
        .map(|ran| ran.stdout + &ran.stderr)
        .concat();
    assert!(said.contains("[secret] [secret] [secret]"), "{said}");
    assert!(![said, project.everything_stored()].concat().contains("Y0123456789"));
}

#[test]
fn a_proxys_password_and_a_secret_files_contents_are_masked() {
    let project =
        answering("pass_env: [HTTPS_PROXY]\nsecrets: [KEY_FILE]", "$HTTPS_PROXY $(cat $KEY_FILE)");
    project.write("../home/key", "key-0123456789-0123456789\n");
    let file = project.path("../home/key");
    let project =
        project.env("HTTPS_PROXY", "http://me:pass-word-1@localhost:1").env("KEY_FILE", file);
    assert_eq!(answer(&project), "http://me:[secret]@localhost:1 [secret]");
}

#[test]
fn a_clouds_credentials_go_only_with_its_switch() {
    let project = answering("", "${AWS_SECRET_ACCESS_KEY:-none} ${AWS_REGION:-none}");
    let project =
        project.env("AWS_SECRET_ACCESS_KEY", "dummy/secret/1").env("AWS_REGION", "eu-west-1");
    assert_eq!(answer(&project), "none none");
    assert_eq!(answer(&project.env("CLAUDE_CODE_USE_BEDROCK", "1")), "[secret] eu-west-1");
}

#[test]
fn dollars_under_a_subscription_are_list_prices() {
    let project = answering("", "hi").env("CLAUDE_CODE_OAUTH_TOKEN", "dummy-token-1");
    project.vetrun("run").exits(0).prints("$0.25 at list price");
    project.vetrun("doctor").exits(0).prints("CLAUDE_CODE_OAUTH_TOKEN").prints("confines files");
}

#[test]
fn a_login_is_linked_and_never_copied() {
    let (old, new) = ("old-refresh-token-0123456789", "new-refresh-token-0123456789");
    for write in ["cat >~/.codex/auth.json", "rm ~/.codex/auth.json; cat >~/.codex/auth.json"] {
        let project = Project::new();
        let refresh = format!(
            "#!/bin/sh\n[ $1 = --version ] && exec echo 1.0\ncat ~/.codex/auth.json\necho '{{\"t\":\"{new}\"}}' | {{ {write}; }}\n"
        );
        project.executable("bin/codex", &refresh);
        project.write("login/.codex/auth.json", format!("{{\"t\":\"{old}\"}}"));
        let agent = "agent: {name: codex, binary: bin/codex, login: login}\nretries: 0";
        project.write(
            "vetrun.yaml",
            format!("{agent}\n{}", cases(&[("a", "Go.", "not_called: web")])),
        );
        project.vetrun("run").exits(3);
        assert!(project.read("login/.codex/auth.json").contains(new));
        assert!(
            project.everything_stored().contains("[secret]")
                && !project.everything_stored().contains(old)
        );

        project.write("../home/.codex/auth.json", "{}");
        project.edit("vetrun.yaml", "login: login", "login: '~/'");
        project.vetrun("run").exits(2).tells("your own login");
    }
}

#[test]
fn toolchains_on_the_path_are_read_only_and_bring_nothing_else_along() {
    let project = answering(
        "",
        "$(shimmed) $(linked) $(in_venv) $(cat $H/.cargo/credentials.toml $H/.local/share/login; touch $H/.pyenv/x && echo wrote)",
    );
    let home = project.path("../home").display().to_string();
    project.edit("vetrun.yaml", "$H", &home);
    let says = |word: &str| format!("#!/bin/sh\necho {word}\n");
    project.executable(
        "../home/.pyenv/shims/shimmed",
        &format!("#!/bin/sh\nexec {home}/.pyenv/versions/3/bin/real\n"),
    );
    project.executable("../home/.pyenv/versions/3/bin/real", &says("pyenv"));
    project.executable("../home/tools/lib/node_modules/kit/cli", &says("npm"));
    project.executable(
        "../home/venv/bin/in_venv",
        &format!("#!/bin/sh\nexec cat {home}/base/lib/word\n"),
    );
    project.write("../home/venv/pyvenv.cfg", format!("home = {home}/base/bin\n"));
    for (file, text) in [
        ("base/bin/python", ""),
        ("base/lib/word", "venv"),
        (".cargo/bin/x", ""),
        (".cargo/credentials.toml", "token"),
        (".local/bin/x", ""),
        (".local/include/node/node.h", ""),
        (".local/share/login", "token"),
    ] {
        project.write(&format!("../home/{file}"), text);
    }
    std::os::unix::fs::symlink(
        project.path("../home/tools/lib/node_modules/kit/cli"),
        project.path("../home/.local/bin/linked"),
    )
    .unwrap();
    let path = [".pyenv/shims", ".local/bin", ".cargo/bin", "venv/bin", ""]
        .map(|folder| format!("{home}/{folder}"))
        .join(":");
    assert_eq!(answer(&project.env("PATH", path)), "pyenv npm venv");
}

#[test]
fn cargo_build_and_git_commit_work_in_the_clean_home() {
    let work = "cargo init -q --name tide && cargo build -q --offline && git add -A && git commit -qm Start && target/debug/tide";
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    let project = answering("requires: [cargo --version, git --version]", &format!("$({work})"));
    // With rustup, through its proxies as a user has them. Without, straight from the toolchain.
    let project = match option_env!("RUSTUP_HOME").zip(option_env!("CARGO_HOME")) {
        Some((rustup, cargo)) => {
            project.env("RUSTUP_HOME", rustup).env("PATH", format!("{cargo}/bin"))
        }
        None => project.env("PATH", toolchain),
    };
    assert_eq!(answer(&project), "Hello, world!");
}

#[test]
fn a_requirement_that_fails_in_the_sandbox_stops_the_run_before_any_spend() {
    let project = answering(
        "requires: ['true', no-such-tool --version, cat ../../../project/vetrun.yaml]",
        "hi",
    );
    project
        .vetrun("run")
        .exits(2)
        .tells("there is no command `no-such-tool`")
        .tells("Permission denied");
    assert_eq!((project.starts().len(), project.run_files().len()), (0, 0));
}

#[test]
fn extra_arguments_reach_the_agent() {
    assert!(answer(&answering("args: [--effort, low]", "$*")).ends_with("--effort low"));
}
