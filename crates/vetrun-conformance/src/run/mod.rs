//! Makes a suite's attempts for the engine.

mod attempt;
mod confine;
mod log;
mod server;
mod static_files;
mod stop;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use vetrun_engine::{Kind, Lane, Order, Plan, Shape, Unready};
use vetrun_input::Digest;
use vetrun_process::{Entry, Stash, Supervisor, Tree};

use crate::suite::Program;
use crate::{Case, Suite, evidence};
use confine::Confined;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// The aspect of a case that its file alone does not tell.
pub(crate) const FIXTURES: &str = "fixtures";

/// A suite with all that its attempts need, fixed before the first one starts.
pub struct Runner<'a> {
    suite: &'a Suite,
    supervisor: &'a Supervisor,
    stash: Arc<Stash>,
    /// `Err` says why one could not be copied, which fails only the cases that use it.
    fixtures: HashMap<&'a Path, Result<Snapshot, String>>,
    arms: Vec<(Confined, Shape)>,
}

/// A fixture as it was when the run started.
struct Snapshot {
    tree: Arc<Tree>,
    digest: Digest,
}

impl<'a> Runner<'a> {
    pub fn prepare(suite: &'a Suite, supervisor: &'a Supervisor) -> Result<Self, Unready> {
        if suite.programs.is_empty() {
            return Err(Unready::new("there is no program to test", "name it with --program"));
        }
        let arm = |program: &Program| {
            let confined = Confined::new(program.find()?, suite, supervisor)?;
            let shape = shape_of(program, &confined, suite);
            Ok((confined, shape))
        };
        let arms = suite.programs.iter().map(arm).collect::<Result<_, Unready>>()?;
        let (stash, mut fixtures) = (supervisor.stash()?, HashMap::new());
        let bodies = suite.cases.iter().filter_map(|case| case.body.as_ref().ok());
        for folder in bodies.filter(|it| it.obstacle.is_none()).flat_map(|it| it.script.fixtures())
        {
            fixtures.entry(folder.as_path()).or_insert_with(|| {
                let tree =
                    stash.add(folder, |_| false).map_err(|error| format!("cannot copy {error}"))?;
                Ok(Snapshot { digest: tree.digest(), tree: Arc::new(tree) })
            });
        }
        Ok(Self { suite, supervisor, stash: Arc::new(stash), fixtures, arms })
    }

    pub fn plan(&self, seed: u64) -> Plan {
        let mut plan = Plan { order: Order::Rounds { seed }, ..self.suite.outline() };
        let digest = |folder: &Path| self.snapshot(folder).ok().map(|snapshot| snapshot.digest);
        for (planned, case) in plan.cases.iter_mut().zip(&self.suite.cases) {
            let script = case.body.as_ref().ok().map(|body| &body.script);
            let fixtures = script.filter(|it| it.fixtures().next().is_some()).map(|script| {
                let scanned = Vec::from_iter(script.scans.iter().map(|scan| digest(&scan.fixture)));
                let rest =
                    [&script.fixture, &script.static_files].map(|it| it.as_deref().map(digest));
                json!([scanned, rest])
            });
            planned.shape = written_shape(case).with(FIXTURES, json!(fixtures));
        }
        for (planned, (_, shape)) in plan.arms.iter_mut().zip(&self.arms) {
            planned.shape = shape.clone();
        }
        plan
    }

    /// The fixtures' trees and their files, each once, for the run file.
    pub fn inputs(&self) -> impl Iterator<Item = io::Result<(String, Vec<u8>)>> {
        let snapshots = self.fixtures.values().flatten();
        let trees = BTreeMap::from_iter(snapshots.map(|it| (it.digest, &*it.tree)));
        let entries = trees.values().flat_map(|tree| tree.entries());
        let files = BTreeSet::from_iter(entries.filter_map(|(_, entry)| match entry {
            Entry::File { digest, .. } => Some(*digest),
            _ => None,
        }));
        let tree = |(digest, tree)| Ok((evidence::tree(&digest), serde_json::to_vec(tree)?));
        let file = |digest| Ok((evidence::file(&digest), self.stash.read(&digest)?));
        trees.into_iter().map(tree).chain(files.into_iter().map(file))
    }

    fn snapshot(&self, folder: &Path) -> Result<&Snapshot, &str> {
        let copied = self.fixtures.get(folder).ok_or("the fixture was not copied")?;
        copied.as_ref().map_err(String::as_str)
    }

    fn timeout(&self) -> Duration {
        self.suite.request.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }
}

/// What a case's file says that shapes its attempts.
pub(crate) fn written_shape(case: &Case) -> Shape {
    let Ok(body) = &case.body else { return Shape::default() };
    let requests = Vec::from_iter(body.requests());
    Shape::default().with("invocations", json!(body.script)).with("requests", json!(requests))
}

fn shape_of(program: &Program, confined: &Confined, suite: &Suite) -> Shape {
    let contents = |path| File::open(path).and_then(Digest::of_reader).ok();
    let files = confined.program.paths.iter().filter(|path| path.is_file()).map(contents);
    let request = &suite.request;
    let reach = [&request.sandbox_read, &request.sandbox_write]
        .map(|paths| Vec::from_iter(paths.iter().map(|path| path.to_string_lossy())));
    Shape::default()
        .with("program", json!([program.written, Vec::from_iter(files)]))
        .with("env", json!(confined.settings()))
        .with("timeout", json!(request.timeout.unwrap_or(DEFAULT_TIMEOUT).as_secs_f64()))
        .with("sandbox", if request.no_sandbox { json!(false) } else { json!(reach) })
}

impl Kind for Runner<'_> {
    /// Nothing is kept from one attempt to the next.
    fn lane(&self) -> Box<dyn Lane + '_> {
        Box::new(self)
    }
}
