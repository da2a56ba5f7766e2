use super::cached::SETTINGS;
use crate::support::Project;

const REGISTRY: &str = "registry: {release: 2026.10, index-url: 'http://127.0.0.1:1/index.json', \
    index-sha256: 0000000000000000000000000000000000000000000000000000000000000000}";

#[test]
fn every_mistake_is_told_with_its_line() {
    let project = Project::generating("");
    let pinned = format!("dataset: a:b@1, verification: decoded, {REGISTRY}");
    let bridge = |old, new| {
        format!("datasets: {{counted: {{datamonger: {{{}}}}}}}", pinned.replace(old, new))
    };
    for (line, cause) in [
        ("dataset: {}".to_owned(), "did you mean `datasets`?"),
        ("problems: {sun: {}}".to_owned(), "did you mean `sum`?"),
        ("implementations: {solver: {secret: A}}".to_owned(), "did you mean `secrets`?"),
        ("implementations: {solver: {secrets: [A=b]}}".to_owned(), "not the name of a variable"),
        ("datasets: {numbers: {secrets: A}}".to_owned(), "`numbers` is a fixed dataset"),
        (
            "problems: {sum: {dataset-checker: {program: sh, sources: [x]}}}".to_owned(),
            "nothing matches `x`",
        ),
        (bridge("a:b@1", "a:b"), "does not name one version"),
        (bridge("2026.10", "latest"), "would not always mean the same release"),
        (bridge("http://", "http://me:pw@"), "holds credentials"),
        (bridge("http://", "file://"), "is not an HTTP or HTTPS URL"),
        (bridge("decoded", "decoded, offline: true"), "set `cache-dir`"),
        (bridge("verification: decoded, ", ""), "verification"),
    ] {
        project.write(SETTINGS, format!("version: 1\n{line}\n"));
        let ran = project.vetrun("as metewand check --output json").exits(3).tells(cause);
        let cause = &ran.json()["data"]["causes"][0];
        assert_eq!(cause["code"], "invalid_settings", "{ran}");
        assert_eq!(cause["source_span"]["path"], SETTINGS, "{ran}");
        assert_eq!(cause["source_span"]["line"], 2, "{ran}");
    }
    project.cached_run("one").exits(3).tells("verification");
    project.vetrun("check metewand.yaml").exits(2).tells("metewand.vetrun.yaml:2");
    project.write(SETTINGS, format!("version: 1\n{}\n", bridge("", "")));
    project.vetrun("as metewand check").exits(0);
    assert!(project.requests().is_empty() && !project.path("../cache").exists());

    project.write("metewand.vetrun.yml", "version: 1");
    project.vetrun("as metewand check").exits(3).tells("keep one of them");
}

#[test]
fn a_materializer_gets_its_secret_and_the_cache_does_not() {
    let project = Project::generating_with("write(TRACES + '/given', os.environ['TOKEN'])");
    project.write(SETTINGS, "version: 1\ndatasets: {counted: {secrets: [TOKEN]}}");
    project.vetrun("as metewand check").exits(0);
    project
        .cached_run("one")
        .exits(74)
        .tells("`counted` needs the secret `TOKEN`, which is not set");
    assert!(project.requests().is_empty() && !project.path("../cache").exists());

    let project = project.env("TOKEN", "open sesame");
    project.cached_run("one").exits(0);
    assert_eq!(project.read("../traces/given"), r#""open sesame""#);
    let entry = &project.derivations()[0];
    assert_eq!(
        entry["receipt"]["worker_environment"]["environment_variables"]["TOKEN"],
        "{secret}"
    );
    assert!(!entry.to_string().contains("sesame"));
}

/// The real client is in the interop tier. It would never say these things.
#[test]
fn nothing_that_the_bridge_says_is_taken_on_trust() {
    let project = Project::generating("");
    project.executable(
        "bin/python",
        r#"#!/usr/bin/python3
import hashlib, json, os, sys
request = json.loads(sys.argv[4])
out, digest = request["output_dir"], hashlib.sha256(b"1").hexdigest()
os.mkdir(out + "/artifacts")
open(out + "/artifacts/data", "x").write("1")
file = dict(name="data", path="artifacts/data", size_bytes=1, sha256=digest, format="csv", compression="none")
proof = dict(algorithm="sha256", canonical_form=1, digest=digest)
said = dict(version=1, dataset_id="a:b@1", dataset_version="1", registry=request["selector"]["registry"],
    representation={"expect": {"verification": [proof]}}, artifacts=[file], verification="decoded",
    canonical_form=1, canonical_digest=digest, client=dict(name="datamonger-python", version="0"))
exec(open(sys.argv[0] + ".lie").read())
json.dump(said, open(request["receipt_path"], "x"))
"#,
    );
    let bridge = format!("dataset: a:b@1, verification: decoded, python: bin/python, {REGISTRY}");
    project.write(
        SETTINGS,
        format!("version: 1\ndatasets: {{counted: {{datamonger: {{{bridge}}}}}}}"),
    );
    for (lie, cause) in [
        ("said.update(verification='artifact')", "claims another verification"),
        ("proof['digest'] = '0' * 64", "does not bear out"),
        ("said['registry']['release'] = 'other'", "from another registry"),
        ("said['dataset_id'] = 'a:c@1'", "about another dataset"),
        ("said['representation']['pad'] = 'x' * 2**20", "over the limit of 1 MiB"),
        ("open(out + '/artifacts/data', 'w').write('2')", "not what the registry pins"),
        ("os.mkdir(out + '/empty')", "not what the registry pins"),
        ("sys.exit()", "cannot be read"),
    ] {
        project.write("bin/python.lie", lie);
        project.cached_run("one").exits(3).tells(cause);
    }
    assert!(project.requests().is_empty());
    project.write("bin/python.lie", "");
    project.cached_run("one").exits(0);
    let source = &project.derivations()[0]["receipt"]["derivation"]["sources"][0];
    assert_eq!(source["selection"]["selector"]["registry"]["release"], "2026.10");
}
