//! Datamonger's real client against a registry on loopback, and the cache's records against
//! Metewand's own schemas.

#[path = "../support/cached.rs"]
pub(crate) mod cached;

use serde_json::{Value, json};
use vetrun_input::Digest;

use crate::given;
use crate::metewand_records::assert_fits;
use crate::support::Project;
use cached::{SETTINGS, Served};

const TABLE: &[u8] = b"value\n1\n2\n3\n";
/// Datamonger's canonical digest of the values in that table.
const DECODED: &str = "69abd67c3fa8b7ea2992b7a5091adf6626066bd2cb1e3e2e92222de8cc0fedfa";

fn entry(server: &Served, name: &str, file: &str, decoded: &str) -> Value {
    json!({
        "schema_version": 1, "source": "local", "name": name, "version": "1",
        "title": name, "description": "For tests.", "modality": "tabular",
        "provenance": {}, "license": {},
        "artifacts": [{
            "name": "data", "format": "csv", "compression": "none", "distribution": "upstream-only",
            "size": TABLE.len(), "sha256": Digest::of(TABLE),
            "downloads": [{"kind": "upstream", "url": server.url(file)}],
        }],
        "representation": {
            "decoder": "delimited-text", "decoder_version": 1, "inputs": {"data": "data"},
            "options": {
                "columns": [{"name": "value", "type": "int64"}], "delimiter": ",",
                "encoding": "utf-8", "escape": "double", "header": true, "missing_values": [],
                "quote": "\"", "row_order": "source",
            },
            "expect": {
                "components": [{"kind": "vector", "name": "value", "type": "int64", "length": 3}],
                "verification": [{"algorithm": "sha256", "canonical_form": 1, "digest": decoded}],
            },
        },
    })
}

/// A benchmark whose dataset is `local:sound@1`.
pub(crate) fn bridged() -> (Project, Served) {
    let server = Served::new();
    let datasets = [
        entry(&server, "sound", "/table.csv", DECODED),
        entry(&server, "swapped", "/other.csv", DECODED),
        entry(&server, "misread", "/table.csv", &"0".repeat(64)),
    ];
    let index =
        json!({"schema_version": 1, "release": "2026.10", "defaults": [], "datasets": datasets});
    server.file("/index.json", index.to_string().as_bytes());
    server.file("/table.csv", TABLE);
    server.file("/other.csv", b"value\n1\n2\n4\n");
    let project = Project::generating_with(
        "write(TRACES + '/given', open(request['source_dir'] + '/artifacts/data').read())",
    );
    let settings = format!(
        "\
version: 1
datasets:
  counted:
    datamonger:
      dataset: local:sound@1
      registry: {{release: 2026.10, index-url: '{}', index-sha256: {}}}
      verification: decoded
      python: {}
",
        server.url("/index.json"),
        Digest::of(index.to_string().as_bytes()),
        given("INTEROP_DATAMONGER").display(),
    );
    project.write(SETTINGS, settings);
    (project, server)
}

#[test]
fn a_pinned_dataset_reaches_the_materializer_with_its_evidence_and_then_needs_no_network() {
    let (project, server) = bridged();
    project.edit(SETTINGS, "python:", "cache-dir: ../datamonger\n      python:");
    project.cached_run("one").exits(0);
    assert_eq!(project.read("../traces/given"), json!("value\n1\n2\n3\n").to_string());
    let receipt = &project.derivations()[0]["receipt"];
    let decoding = &receipt["derivation"]["sources"][0]["decoding"];
    assert_eq!(decoding["decoded_values"], "provider_verified");
    let response = &receipt["source"]["acquisition"]["datamonger"];
    assert_eq!(response["canonical_digest"], DECODED);
    assert_eq!(response["client"]["version"], "0.2.0");
    assert_fits("datamonger-acquisition-response", response);

    // A weaker verification is another recipe.
    project.edit(SETTINGS, "verification: decoded", "verification: artifact\n      offline: true");
    project.cached_run("two").exits(0);
    assert_eq!(server.asked(), ["/index.json", "/table.csv"]);
    assert_eq!((project.derivations().len(), project.objects().len()), (2, 1));
    assert!(json!(project.derivations()).to_string().contains("not_verified"));
}

#[test]
fn what_is_not_as_pinned_reaches_no_materializer() {
    let (project, server) = bridged();
    let sound = project.read(SETTINGS);
    server.file("/later.json", b"{}");
    for (old, new, cause) in [
        ("index.json", "later.json", "RegistryIntegrityError"),
        ("sound@1", "swapped@1", "ArtifactIntegrityError"),
        ("sound@1", "misread@1", "DecodedIntegrityError"),
        ("python:", "max-bytes: 11\n      python:", "has 12 bytes, over `max-bytes`"),
    ] {
        project.write(SETTINGS, sound.replace(old, new));
        project.cached_run("one").exits(3).prints("invalid_execution_input").tells(cause);
    }
    assert!(project.requests().is_empty());
}
