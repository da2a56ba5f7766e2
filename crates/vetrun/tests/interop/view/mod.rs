//! The viewer in the system's Chromium. Each test sets a scene, and a script beside this walks it.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::viewer::HOSTILE;
use crate::support::{Project, Ran, cases, repository, wait_until};
use crate::{given, scripted};

fn browse(project: &Project, script: &str, scene: Value) {
    let folder = repository().join("crates/vetrun/tests/interop/view");
    let mut node = Command::new("node");
    node.arg(folder.join(script)).arg(scene.to_string()).env("PATH", {
        let mut path = given("INTEROP_PATH").into_os_string();
        path.push(":/usr/bin:/bin");
        path
    });
    node.env("TMPDIR", project.path("../tmp")).stdout(Stdio::piped()).stderr(Stdio::piped());
    Ran::of(node.spawn().unwrap()).exits(0).prints("walked");
}

fn single_file(project: &Project) -> String {
    project.vetrun("export --format html --output run.html").exits(0);
    format!("file://{}", project.path("run.html").display())
}

#[test]
fn a_red_run_leads_to_the_deciding_call_served_and_as_one_file() {
    let project = Project::with_red_run();
    let viewer = project.view("");
    let scene = json!({"urls": [viewer.url, single_file(&project)], "hostile": HOSTILE});
    browse(&project, "red_run.mjs", scene);
}

#[test]
fn the_store_is_listed_compared_and_followed() {
    let project = Project::with_red_run();
    project.vetrun("run").exits(0);
    let waits = "init; while [ ! -e $TRACES/go ]; do sleep 0.05; done; answer yes";
    project.stand_in_suite(&cases(&[("waits", waits, "answer_contains: yes")]));
    let started = |count| {
        let child = project.start("run");
        let patience = std::time::Duration::from_secs(60);
        wait_until("the agent starts", patience, || project.starts().len() == count);
        child
    };
    let mut killed = started(5);
    killed.kill().unwrap();
    killed.wait().unwrap();
    project.add_unreadable_runs();
    let live = started(6);

    let viewer = project.view("");
    let scene = json!({"url": viewer.url, "go": project.path("../traces/go")});
    let walked = std::panic::catch_unwind(|| browse(&project, "store.mjs", scene));
    project.write("../traces/go", "");
    Ran::of(live).exits(0);
    walked.unwrap();
}

#[test]
fn judges_and_the_other_kinds_have_their_pages() {
    let script = "{shell: echo the tide is low}, {say: Done.}, \
                  {judge: {verdict: pass, evidence: [the tide is low]}}";
    let judged = scripted("builtin", "", "judge: It looked at the tide.", script);
    judged.vetrun("run").exits(0);

    let conformance = Project::new();
    let assertions = json!([{"type": "json-path", "path": "$.count", "equals": 3}]);
    let case = json!({"id": "counts", "description": "d", "invoke": {"verb": "{\"count\":2}"}, "assertions": assertions});
    conformance.write("suite/cases/counts.json", case.to_string());
    conformance.vetrun("run suite --program echo").exits(1);

    let benchmark =
        Project::benchmark("worker-reuse: true", &[("one", ""), ("other", "")]).measuring(6);
    benchmark.vetrun("run metewand.yaml").exits(0);

    let tournament = Project::new();
    let bot = |name| json!({"name": name, "version": "2.0.0", "type": "builtin"});
    let config = json!({
        "schema": "spellbench-tournament-config/v2",
        "tournament_dir": "results",
        "format": "duel-bo1",
        "engine": {"command": [env!("CARGO_BIN_EXE_vetrun"), "as", "spellbench", "engine"]},
        "deck_pool": [{"catalog_id": "Embers"}],
        "bots": [bot("uniform"), bot("heuristic")],
        "include_self_play": false,
        "pairs_per_matchup": 1,
        "stats_seed": 1,
    });
    tournament.write("config.json", config.to_string());
    tournament.vetrun("run config.json").exits(0);

    let scene = json!({
        "judged": single_file(&judged),
        "conformance": single_file(&conformance),
        "benchmark": single_file(&benchmark),
        "tournament": single_file(&tournament),
    });
    browse(&judged, "kinds.mjs", scene);
}
