//! `init`.

use serde_json::json;

use crate::support::Project;

#[test]
fn from_a_skill_to_a_first_verdict_takes_two_commands() {
    let project = Project::new();
    project.skill(".", "release-notes");
    project.vetrun("init").exits(0).prints("on `builtin`, for the skill `release-notes`");
    project.vetrun("run").exits(0).prints("scripted");
    assert_eq!(project.outcomes(), ["uses-release-notes/1 passed"]);
    project.vetrun("check --rehearse").exits(0);

    project.write("vetrun.yaml", "mine");
    project.vetrun("init").exits(2).tells("is there already");
    assert_eq!(project.read("vetrun.yaml"), "mine");
}

#[test]
fn skills_are_found_below_the_folder_and_no_agent_is_started() {
    let project = Project::new();
    for (folder, name) in [
        ("p/skills/odd: #one", "null"),
        ("p/.claude/skills/copy", "null"),
        ("p/.claude/skills/two", "two"),
        ("p/node_modules/x", "foreign"),
    ] {
        project.skill(folder, name);
    }
    project.executable("tools/codex", &format!("#!/bin/sh\n>{}", project.path("ran").display()));
    let path = format!("{}:/usr/bin:/bin", project.path("tools").display());
    let project = project.env("PATH", path);
    project.vetrun("init p").exits(0).prints("on `codex`").prints("vetrun run p");
    assert!(!project.path("ran").exists());
    project.vetrun("run p --agent builtin").exits(0);
    assert_eq!(project.outcomes(), ["uses-null/1 passed", "uses-two/1 passed"]);
}

#[test]
fn servers_are_taken_from_each_agents_file_and_no_secret_is_copied() {
    let project = Project::new().env("TRACKER_TOKEN", "from-the-user");
    project.executable(
        "server.sh",
        r#"#!/bin/sh
[ "$TOKEN" = from-the-user ] || exit 1
while read -r line; do
  id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
  [ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'$id',"result":{"protocolVersion":"2025-06-18","capabilities":{},"tools":[]}}'
done"#,
    );
    let claude = json!({"mcpServers": {
        "my.tracker": {"command": "${CLAUDE_PROJECT_DIR}/server.sh", "env": {"TOKEN": "${TRACKER_TOKEN}"}},
        "remote": {"type": "http", "url": "http://127.0.0.1:1/mcp", "headers": {"Authorization": "Bearer hunter2"}},
        "flags": {"command": "sh", "args": ["--api-key", "hunter2"]},
    }});
    project.write(".mcp.json", claude.to_string());
    project.write(
        ".codex/config.toml",
        "[mcp_servers.toml]\ncommand = \"./server.sh\"\nenv = {TOKEN = \"$TRACKER_TOKEN\"}
[mcp_servers.off]\ncommand = \"sh\"\nenabled = false",
    );
    project.write(
        ".vscode/mcp.json",
        "{\n\t// Mine.\n\t\"servers\": {\"gone\": {\"command\": \"no-such\"},},\n}",
    );
    project.write("opencode.json", "{");
    let ran = project.vetrun("init").exits(0).tells("opencode.json is left out");
    ran.tells("REMOTE_AUTHORIZATION_SECRET is not set").tells("`no-such` is not found");
    assert!(!project.read("vetrun.yaml").contains("hunter2"));
    project.vetrun("run").exits(0);
    assert_eq!(project.outcomes(), ["loads-my-tracker/1 passed", "loads-toml/1 passed"]);
}

#[test]
fn a_folder_with_neither_gets_a_sample_that_runs() {
    let project = Project::new();
    project.write(".mcp.json", r#"{"mcpServers": {"gone": {"command": "no-such"}}}"#);
    project.vetrun("init").exits(0).prints("a sample case");
    project.vetrun("run").exits(0);
    project.vetrun("init nowhere").exits(2).tells("is not a folder");
}
