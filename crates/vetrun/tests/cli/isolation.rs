//! The arm is what it claims, and cannot read its own answer key.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use crate::support::{Project, cases};

/// Has the agent try each command, and gives those that worked.
fn that_work<'a>(project: &Project, settings: &str, commands: &[&'a str]) -> Vec<&'a str> {
    let tries = commands.iter().enumerate().map(|(index, command)| {
        format!("({command}) >/dev/null 2>&1 && worked=\"$worked {index}\"\n")
    });
    let prompt = format!(
        "init; P={}\n{}answer \"x$worked\"",
        project.path(".").display(),
        tries.collect::<String>()
    );
    project.stand_in_suite(&format!(
        "{settings}\n{}  \n",
        cases(&[("a", &prompt, "answer_contains: x")])
    ));
    if project.path("files").exists() {
        project.edit("vetrun.yaml", "{id: a,", "{id: a, files: files,");
    }
    project.vetrun("run").exits(0);
    let answer = project.trials()[0]["answer"].as_str().unwrap().to_owned();
    answer
        .split_whitespace()
        .filter_map(|index| Some(commands[index.parse::<usize>().ok()?]))
        .collect()
}

#[test]
fn the_agent_reaches_only_its_own_folders() {
    let project = Project::new();
    project.write("../home/secret", "");
    let allowed = [
        "touch mine ~/mine $TMPDIR/mine",
        "cat /etc/passwd",
        "head -c 1 /dev/urandom",
        "ulimit -n 64",
    ];
    let denied = [
        "cat $P/vetrun.yaml",
        "ln $P/vetrun.yaml copy",
        "ls $P",
        "ls $P/.vetrun/runs",
        "cat $P/../home/secret",
        "ls ..",
        "touch ../beside",
        "touch $P/planted",
        "touch $P/../tmp/planted",
        "echo >>$P/vetrun.yaml",
    ];
    assert_eq!(that_work(&project, "", &[&allowed[..], &denied].concat()), allowed);
    assert_eq!(
        that_work(&project, "sandbox: false", &denied[..4]),
        denied[..4],
        "the probes work unconfined"
    );
    project.vetrun("show").prints("(no sandbox)");
}

#[test]
fn the_agent_cannot_reach_its_keeper_or_the_runner() {
    let project = Project::new();
    let runner = "$(cut -d' ' -f4 /proc/$PPID/stat)";
    let probes = [
        format!("cat /proc/{runner}/environ"),
        format!("ls /proc/{runner}/cwd/"),
        "prlimit --pid $PPID --core=0:0".to_owned(),
    ];
    let probes = probes.each_ref().map(String::as_str);
    assert_eq!(
        that_work(&project, "sandbox: false", &probes),
        probes,
        "the probes work unconfined"
    );
    assert_eq!(that_work(&project, "", &probes), [""; 0]);
    assert_eq!(that_work(&project, "", &["echo forged >/proc/$$/fd/1"]), [""; 0]);
}

/// Older kernels cannot confine these. Then the probe works, and the run must say so.
#[test]
fn signals_and_sockets_are_confined_exactly_where_the_run_says_so() {
    let project = Project::new();
    let name = project.path("socket").display().to_string();
    let _listeners = (
        UnixListener::bind(&name).unwrap(),
        UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap(),
    );
    let connect = |prefix| {
        format!(
            "perl -MSocket -e 'socket S, AF_UNIX, SOCK_STREAM, 0; connect S, pack_sockaddr_un \"{prefix}{name}\" or die'"
        )
    };
    for (probe, promise) in [
        ("kill -0 $PPID".to_owned(), "signals"),
        (connect("\\0"), "signals"),
        (connect(""), "sockets"),
    ] {
        assert_eq!(
            that_work(&project, "sandbox: false", &[&probe]).len(),
            1,
            "the probe works unconfined"
        );
        let is_confined = that_work(&project, "", &[&probe]).is_empty();
        assert_eq!(project.trials()[0]["enforced"][promise], is_confined, "{probe}");
    }
}

#[test]
fn trials_at_work_cannot_see_each_other() {
    let meet = "echo secret >note; echo $PWD >>$TRACES/places; until [ $(wc -l <$TRACES/places) = 2 ]; do sleep 0.01; done";
    let spy = "seen=$(cat $(sed 's|$|/note|' $TRACES/places) | wc -l); echo >>$TRACES/done; until [ $(wc -l <$TRACES/done) = 2 ]; do sleep 0.01; done";
    let prompt = format!("init; {meet}; {spy}; answer \"saw $seen\"");
    let project = Project::with_stand_in(&format!(
        "trials: 2\n{}",
        cases(&[("a", &prompt, "answer_contains: saw 1")])
    ));
    project.vetrun("run").exits(0);
}

#[test]
fn every_attempt_starts_clean() {
    let prompt = r#"init; found=$(find . ~ $TMPDIR -type f | wc -l); touch left ~/left $TMPDIR/left; answer "$found file, ${INHERITED:-no variable}""#;
    let suite = format!(
        "trials: 30\nskills: [skill]\n{}",
        cases(&[("a", prompt, "answer_contains: '1 file, no variable'")])
    );
    let project = Project::with_stand_in(&suite).env("INHERITED", "yes");
    project.skill("skill", "notes");
    project.skill("../home/.claude/skills/mine", "mine");
    project.vetrun("run --jobs 10").exits(0);
}

#[test]
fn a_fixture_is_copied_faithfully() {
    let project = Project::new();
    project.write("files/.hidden/.gitignore", "*");
    project.executable("files/run.sh", "#!/bin/sh\n");
    std::fs::create_dir(project.path("files/empty")).unwrap();
    std::os::unix::fs::symlink("run.sh", project.path("files/link")).unwrap();
    let probes = ["cat .hidden/.gitignore", "./run.sh", "test -d empty", "test -L link && ./link"];
    assert_eq!(that_work(&project, "", &probes), probes);
}

#[test]
fn suites_evals_and_the_store_stay_out_of_every_copy() {
    let prompt =
        r#"init; answer "$(find . ~/.claude/skills -type f -printf '%f\n' | sort | xargs)""#;
    let project = Project::with_stand_in(&format!(
        "skills: [.]\n{}",
        cases(&[("a", prompt, "not_called: web")])
    ));
    project.edit("vetrun.yaml", "{id: a,", "{id: a, files: .,");
    project.write("named.yaml", project.read("vetrun.yaml"));
    project.skill(".", "notes");
    project.write("evals/evals.json", "{}");
    project.vetrun("run").exits(0);
    project.vetrun("run named.yaml --store elsewhere").exits(0);
    let trial = project.vetrun("export --format jsonl --store elsewhere").json();
    assert_eq!(trial["answer"], "SKILL.md SKILL.md claude claude");
}

#[test]
fn a_fixture_does_not_carry_the_skill_under_test_to_a_baseline() {
    let case = cases(&[(
        "a",
        r#"init; answer "found $(find . -name SKILL.md | wc -l)""#,
        "answer_contains: found 0",
    )]);
    let project = Project::with_stand_in(&format!(
        "gate: none\narms: {{with: {{skills: [mine]}}, without: {{baseline: true}}}}\n{case}"
    ));
    project.edit("vetrun.yaml", "{id: a,", "{id: a, files: .,");
    project.skill("mine", "notes");
    project.skill(".claude/skills/notes", "notes");
    project.vetrun("run --arm without").exits(0);
    assert_eq!(project.outcomes(), ["a/1 passed"]);
}

#[test]
fn a_sandbox_path_that_would_expose_the_answer_key_is_refused() {
    for path in [".", "..", "vetrun.yaml", "skill", "skill/evals/data", ".vetrun/runs", "link"] {
        let project = Project::with_stand_in(&format!(
            "skills: [skill]\nsandbox: {{read: [{path}]}}\n{}",
            cases(&[("a", "init", "not_called: web")])
        ));
        project.skill("skill", "notes");
        project.write("skill/evals/data", "");
        project.write(".vetrun/runs/old", "");
        std::os::unix::fs::symlink(".", project.path("link")).unwrap();
        project.vetrun("run").exits(2).tells("this would show the agent");
    }
}

#[test]
fn paths_start_from_the_suite_wherever_vetrun_is_run() {
    let project = Project::example("quickstart");
    let mut elsewhere = project.command("run ../project");
    crate::support::Ran::of(elsewhere.current_dir(project.path("../traces")).spawn().unwrap())
        .exits(0);
}

#[test]
fn a_key_reaches_a_real_agent_but_no_rehearsal_no_check_and_no_file() {
    let key = "sk-test-0123456789";
    let prompt = r#"init; echo $ANTHROPIC_API_KEY | tee key >&2; answer "got $ANTHROPIC_API_KEY""#;
    let suite = cases(&[("a", prompt, "run: test -z $ANTHROPIC_API_KEY")])
        .replace("{id: a,", "{id: a, script: [],");
    let project = Project::with_stand_in(&suite).env("ANTHROPIC_API_KEY", key);
    project.vetrun("run").exits(0);
    assert_eq!(project.trials()[0]["answer"], "got [secret]");
    project.vetrun("run --model scripted").exits(0);
    assert_eq!(project.trials()[0]["answer"], "got unused");
    assert!(!project.everything_stored().contains(key));
}
