//! The one page, with its script and its styles inside it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use vetrun_input::Digest;

macro_rules! sources {
    ($($name:literal),+ $(,)?) => { &[$(include_str!(concat!("../web/", $name))),+] };
}

/// They become one module, so a name at the top of a file is unique among them all. `main.js`
/// starts the page, and so is last.
const MODULES: &[&str] = sources![
    "compare.js",
    "kinds/benchmark.js",
    "kinds/tournament.js",
    "kit/dom.js",
    "kit/format.js",
    "kit/parts.js",
    "kit/source.js",
    "kit/state.js",
    "kit/trials.js",
    "plot/intervals.js",
    "plot/plane.js",
    "plot/scale.js",
    "run/grid.js",
    "run/page.js",
    "run/paths.js",
    "run/rates.js",
    "run/troubles.js",
    "runs.js",
    "trial/align.js",
    "trial/checks.js",
    "trial/evidence.js",
    "trial/page.js",
    "trial/pair.js",
    "trial/timeline.js",
    "trial/workspace.js",
    "main.js",
];

const STYLES: &[&str] = sources![
    "style/base.css",
    "style/parts.css",
    "style/run.css",
    "style/plot.css",
    "style/trial.css",
    "style/pair.css"
];

#[derive(Clone, Copy)]
pub(crate) enum Delivery {
    Served,
    SingleFile,
}

pub(crate) struct Page {
    /// The Content-Security-Policy, which lets only this very script and these styles apply.
    pub(crate) policy: String,
    /// Embedded documents go between this and [`Page::CLOSING`].
    pub(crate) opening: String,
}

impl Page {
    pub(crate) const CLOSING: &str = "</body>\n</html>\n";

    pub(crate) fn new(delivery: Delivery) -> Self {
        let script: String = MODULES.iter().flat_map(|module| without_imports(module)).collect();
        let style = STYLES.concat();
        let hash = |text: &str| BASE64_STANDARD.encode(Digest::of(text.as_bytes()).as_bytes());
        let connections = match delivery {
            Delivery::Served => "'self'",
            Delivery::SingleFile => "'none'",
        };
        let policy = format!(
            "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'; \
             connect-src {connections}; img-src data:; base-uri 'none'; form-action 'none'; \
             require-trusted-types-for 'script'",
            hash(&script),
            hash(&style),
        );
        let opening = format!(
            include_str!("../web/page.html"),
            policy = policy,
            style = style,
            script = script
        );
        Self { policy, opening }
    }
}

/// A browser loads no module from beside a local file, so the modules are joined.
fn without_imports(module: &str) -> impl Iterator<Item = &str> {
    let mut is_importing = false;
    let lines = module.lines().filter(move |line| {
        let is_import = is_importing || line.starts_with("import ");
        is_importing = is_import && !line.ends_with(';');
        !is_import
    });
    lines.flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modules_lose_their_imports_and_exports() {
        let module =
            "import { a } from './a.js';\nimport {\n  b,\n} from './b.js';\nexport const c = a;\n";
        assert_eq!(String::from_iter(without_imports(module)), "const c = a;\n");
    }

    #[test]
    fn no_source_ends_its_element_or_parses_markup() {
        for source in MODULES.iter().chain(STYLES) {
            for banned in ["</script", "</style", "<!--", "innerHTML", "insertAdjacentHTML"] {
                assert!(!source.contains(banned), "{banned} in {source:.80}");
            }
        }
    }
}
