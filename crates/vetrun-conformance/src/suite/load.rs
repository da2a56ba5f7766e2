//! From a folder and a request to a suite.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use vetrun_engine::{MAX_TRIALS, Purpose, Store};
use vetrun_input::{Glob, Problems, Reader, suggest};

use super::case::{CaseFile, Complaints};
use super::{Case, Library, Program, Request, Scope, Suite};
use crate::assertion::Schemas;

pub(super) fn load(
    path: &Path,
    request: Request,
    store: &Store,
    purpose: Purpose,
) -> Result<(Suite, Problems), Problems> {
    let mut reader = Reader::default();
    let programs = programs(&request, purpose, &mut reader);
    require_paths(&request, purpose, &mut reader);
    let mut scopes = Scope::all_in(path);
    require_scopes(path, &scopes, &request, &mut reader);
    let case_folders = scopes.iter().flat_map(|it| it.cases_folder().canonicalize()).collect();

    let (are_errors, concern_setup) = (purpose == Purpose::Check, purpose != Purpose::Grade);
    let mut complaints = Complaints { reader, are_errors, concern_setup };
    let cases = read_cases(&mut scopes, &request, &mut complaints);
    let mut reader = complaints.reader;
    let cells = (cases.len() * programs.len().max(1)) as u64;
    if cases.is_empty() && !reader.has_failed() {
        let cause = format!("there is no case to run in {}", path.display());
        reader.error(None, cause, "put a `.json` file for each case in `cases`");
    } else if cells.saturating_mul(request.trials.unwrap_or(1).into()) > MAX_TRIALS {
        reader.error(None, format!("that is over {MAX_TRIALS} trials"), "lower --trials");
    }
    let (path, store) = (path.to_owned(), store.clone());
    reader.finish(Some(Suite { path, request, scopes, cases, programs, case_folders, store }))
}

fn programs(request: &Request, purpose: Purpose, reader: &mut Reader) -> Vec<Program> {
    if request.programs.is_empty() && purpose == Purpose::Run {
        let help = "name it with --program, such as --program ./target/debug/tool";
        reader.error(None, "a conformance suite needs a program to test", help);
    }
    let mut programs = Program::read_all(&request.programs, reader);
    require_matches("arm", &request.arms, programs.iter().map(|it| &*it.name).collect(), reader);
    programs.retain(|program| selects(&request.arms, &[&program.name]));
    if purpose == Purpose::Check {
        for unready in programs.iter().filter_map(|program| program.find().err()) {
            reader.warn(None, unready.cause, unready.next_step);
        }
    }
    programs
}

fn require_paths(request: &Request, purpose: Purpose, reader: &mut Reader) {
    if let Some(folder) = request.schemas.as_ref().filter(|it| !it.locate().is_dir()) {
        reader.error(None, format!("`--schemas {folder}` names no folder"), "check the path");
    }
    let reached = request.sandbox_read.iter().chain(&request.sandbox_write);
    for path in reached.filter(|path| purpose != Purpose::Grade && !path.exists()) {
        let cause = format!("the sandbox cannot allow {}, which does not exist", path.display());
        reader.error(None, cause, "check the path, or create it");
    }
}

fn require_scopes(path: &Path, scopes: &[Scope], request: &Request, reader: &mut Reader) {
    let labels = || scopes.iter().map(|scope| scope.label.as_str());
    if scopes.is_empty() {
        let help = "name a folder that holds `cases`, or a folder of such folders";
        reader.error(None, format!("there is no conformance suite at {}", path.display()), help);
    } else if let Some(label) = request.scope.as_ref().filter(|it| !labels().any(|own| own == *it))
    {
        reader.error(None, format!("unknown --scope `{label}`"), suggest(label, labels()));
    }
    for twins in scopes.windows(2).filter(|pair| pair[0].label == pair[1].label) {
        let [one, other] = [0, 1].map(|at| twins[at].folder.display());
        let cause = format!("{one} and {other} are both the scope `{}`", twins[0].label);
        reader.error(None, cause, "rename one, or run them apart");
    }
}

/// Reads the selected cases, and leaves out the scopes that are not selected.
fn read_cases(
    scopes: &mut Vec<Scope>,
    request: &Request,
    complaints: &mut Complaints,
) -> Vec<Case> {
    let (mut cases, mut known) = (Vec::new(), BTreeSet::new());
    let mut catalogs: HashMap<Option<PathBuf>, Schemas> = HashMap::new();
    let named = request.schemas.as_ref().map(|folder| folder.locate().to_owned());
    let (of_first, are_several) =
        (scopes.first().and_then(Scope::schemas_folder), scopes.len() > 1);
    scopes.retain(|scope| request.scope.as_ref().is_none_or(|label| *label == scope.label));
    for scope in scopes.iter_mut() {
        let folder = named.clone().or_else(|| scope.schemas_folder()).or_else(|| of_first.clone());
        let schemas = catalogs.entry(folder).or_insert_with_key(|it| Schemas::new(it.clone()));
        let (mut library, first) =
            (Library::new(scope.folder.join("fixtures"), schemas), cases.len());
        for path in scope.case_files(&mut complaints.reader) {
            let file = CaseFile::open(&path, &scope.folder);
            let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let name = if are_several { format!("{}/{stem}", scope.label) } else { stem.clone() };
            if !request.cases.is_empty() {
                known.extend([name.clone(), stem.clone()]);
            }
            known.insert(file.id.clone());
            if selects(&request.cases, &[&name, &stem, &file.id])
                && request.id.as_ref().is_none_or(|id| *id == file.id)
            {
                cases.push(file.read(name, &mut library, complaints));
            }
        }
        scope.cases = first..cases.len();
    }
    if !scopes.is_empty() {
        let known = Vec::from_iter(known.iter().map(String::as_str));
        if let Some(id) = request.id.as_ref().filter(|_| cases.is_empty()) {
            let cause = format!("no case has the id `{id}` in the selected scopes");
            complaints.reader.error(None, cause, suggest(id, known.iter().copied()));
        }
        require_matches("case", &request.cases, known, &mut complaints.reader);
    }
    let takes_all = request.cases.is_empty() && request.id.is_none();
    scopes.retain(|scope| takes_all || !scope.cases.is_empty());
    cases
}

/// Each filter must match, or a typo would shrink the run unseen.
fn require_matches(noun: &str, globs: &[Glob], names: Vec<&str>, reader: &mut Reader) {
    for glob in globs.iter().filter(|glob| !names.iter().any(|name| glob.matches(name))) {
        let help = suggest(glob.as_str(), names.iter().copied());
        reader.error(None, format!("`--{noun} {glob}` selects no {noun}"), help);
    }
}

fn selects(globs: &[Glob], names: &[&str]) -> bool {
    globs.is_empty() || globs.iter().any(|glob| names.iter().any(|name| glob.matches(name)))
}
