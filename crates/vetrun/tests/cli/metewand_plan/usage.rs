//! The command line.

use super::{benchmark, data};
use crate::support::Project;

#[test]
fn each_slip_has_the_originals_code() {
    let project = Project::new();
    for (args, code) in [
        ("chekc", "unknown_command"),
        ("check extra", "unexpected_argument"),
        ("check --output json", "duplicate_output_format"),
        ("plan --manifest", "missing_manifest_path"),
        ("plan --manifest a --manifest b", "duplicate_manifest_path"),
        ("init --dry-run --dry-run", "duplicate_init_flag"),
        ("scaffold solver a", "invalid_scaffold_component"),
        ("scaffold implementation", "missing_scaffold_argument"),
        ("cache root", "invalid_cache_operation"),
        ("cache verify --cache-dir c", "missing_cache_id"),
        ("cache roots --cache-dir c --dry-run", "invalid_cache_options"),
        ("export --format=json", "unsupported_operation"),
        ("run", "missing_output_directory"),
        ("run --output-dir out --max-attempts 0", "invalid_max_attempts"),
        ("lock --check", "unsupported_operation"),
        ("run --output-dir out --locked", "unsupported_operation"),
        ("scaffold dataset a --language r", "unsupported_operation"),
    ] {
        assert_eq!(data(&project, args, 2)["code"], code, "{args}");
    }
    assert_eq!(data(&project, "check", 4)["causes"][0]["code"], "manifest_access_failed");
    project.vetrun("as metewand plan --output yaml").exits(2).tells("invalid_output_format");
    project.vetrun("as metewand scaffold --help").exits(0).prints("--dry-run");
}

#[test]
fn the_mode_of_output_is_read_anywhere_before_the_dashes() {
    let project = benchmark();
    let compact = project.vetrun("as metewand check --output jsonl").exits(0);
    assert_eq!(compact.json_lines()[0]["data"], data(&project, "check", 0));
    let hash = compact.json()["data"]["manifest_hash"].take();
    project.vetrun("as metewand check").exits(0).prints(hash.as_str().unwrap());
    assert_eq!(
        data(&project, "init --dry-run -- --output", 0)["manifest"],
        "--output/metewand.yaml"
    );
}
