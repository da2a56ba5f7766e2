//! All that is particular to skill-map's own command, `sm`. A case meets it only by asking for it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use vetrun_process::Folders;

use crate::suite::{Script, folders_in};

/// Keys of `setup`, and the variable that each sets to 1.
pub(crate) const SWITCHES: [(&str, &str); 3] = [
    ("disableAllProviders", "SKILL_MAP_DISABLE_ALL_PROVIDERS"),
    ("disableAllExtractors", "SKILL_MAP_DISABLE_ALL_EXTRACTORS"),
    ("disableAllAnalyzers", "SKILL_MAP_DISABLE_ALL_ANALYZERS"),
];

/// The verb of a prior scan.
pub(crate) const SCAN: &str = "scan";
/// Holds the database, and so outlasts a swap of fixtures.
pub(crate) const STATE_FOLDER: &str = ".skill-map";

pub(crate) const SERVE: [&str; 5] = ["serve", "--no-open", "--no-watcher", "--port", "0"];
pub(crate) const SERVE_INFO: &str = ".skill-map/serve.json";
pub(crate) const SERVE_PATIENCE: Duration = Duration::from_secs(15);
const MAX_SERVE_INFO_BYTES: u64 = 1 << 20;

/// The scope that is run first.
pub(crate) const MAIN_SCOPE: &str = "spec";
/// What a scope's folder is called in a source tree.
pub(crate) const SCOPE_FOLDER: &str = "conformance";

/// Whether a variable of the user's is one of `sm`'s settings.
pub(crate) fn is_setting(name: &str) -> bool {
    name.starts_with("SKILL_MAP_") || name.starts_with("SM_")
}

/// The port that a server has published.
pub(crate) fn served_port(folders: &Folders) -> Option<u16> {
    #[derive(Deserialize)]
    struct Info {
        port: u16,
    }
    let bytes = folders.read_in_workspace(Path::new(SERVE_INFO), MAX_SERVE_INFO_BYTES)?;
    serde_json::from_slice(&bytes).ok().map(|Info { port }| port).filter(|port| *port != 0)
}

/// An invocation for each plugin of the workspace. `sm` loads a plugin only after a grant, which is
/// bound to its folder and so cannot come with a fixture.
pub(crate) fn trust_grants(workspace: &Path) -> Vec<Vec<String>> {
    let plugins = workspace.join(STATE_FOLDER).join("plugins");
    if !plugins.exists() || !plugins.canonicalize().is_ok_and(|real| real == plugins) {
        return Vec::new();
    }
    let grant = |plugin: PathBuf| {
        let id = plugin.file_name()?.to_str().filter(|_| plugin.join("plugin.json").exists())?;
        Some(["plugins", "trust", id].map(str::to_owned).to_vec())
    };
    folders_in(&plugins).into_iter().filter_map(grant).collect()
}

/// `sm` has a runner of its own, which a case can invoke only if the cases can be read.
pub(crate) fn reads_cases(script: &Script) -> bool {
    script.invoke.command == ["conformance", "run"]
}

/// The providers' scopes in a source tree.
pub(crate) fn provider_scopes(root: &Path) -> impl Iterator<Item = PathBuf> {
    let plugins = ["plugins", "src/plugins"].map(|folder| folders_in(&root.join(folder)));
    let providers = plugins.into_iter().flatten().flat_map(|it| folders_in(&it.join("providers")));
    providers.map(|provider| provider.join(SCOPE_FOLDER))
}

/// `provider:<id>` for a provider's scope, in a source tree or as the folder `provider-<id>`.
pub(crate) fn provider_label(folder: &Path) -> Option<String> {
    let name = folder.file_name()?.to_str()?;
    let in_tree = folder.parent()?.ends_with("providers").then_some(name);
    in_tree.or(name.strip_prefix("provider-")).map(|id| format!("provider:{id}"))
}
