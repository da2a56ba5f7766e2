//! What a case does, as opposed to what it asserts.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::library::Library;
use super::node::{Effect, Fields, Flaw, Node, Read};
use crate::assertion::JsonPath;
use crate::failure::PRIOR_INVOKE;
use crate::sm;

/// The placeholder that `staticServe` binds.
pub(crate) const STATIC_URL: &str = "staticServeUrl";
const INVOCATION_KEYS: &[&str] = &["verb", "sub", "args", "flags"];

/// A fixture is no part of its serialised form, since only its contents shape a trial.
#[derive(Default, Serialize)]
pub(crate) struct Script {
    /// Variables that are set to 1.
    pub(crate) switches: Vec<&'static str>,
    pub(crate) scans: Vec<Scan>,
    #[serde(skip)]
    pub(crate) fixture: Option<PathBuf>,
    #[serde(skip)]
    pub(crate) static_files: Option<PathBuf>,
    pub(crate) serves: bool,
    pub(crate) prior: Vec<PriorInvoke>,
    pub(crate) invoke: Invocation,
    pub(crate) parallel: Option<usize>,
}

#[derive(Serialize)]
pub(crate) struct Scan {
    #[serde(skip)]
    pub(crate) fixture: PathBuf,
    pub(crate) flags: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct PriorInvoke {
    pub(crate) invocation: Invocation,
    pub(crate) exit_code: i32,
    pub(crate) captures: Vec<(String, JsonPath)>,
    pub(crate) sleep_ms: u64,
}

#[derive(Default, Serialize)]
pub(crate) struct Invocation {
    /// The verb and what is below it, which are taken literally.
    pub(crate) command: Vec<String>,
    /// Arguments and flags, which can hold placeholders.
    rest: Vec<String>,
}

/// What placeholders stand for.
pub(crate) type Bindings = BTreeMap<String, String>;

impl Script {
    /// Every fixture that is installed or served.
    pub(crate) fn fixtures(&self) -> impl Iterator<Item = &PathBuf> {
        self.scans.iter().map(|scan| &scan.fixture).chain(&self.fixture).chain(&self.static_files)
    }
}

impl Invocation {
    /// `Err` names a placeholder that is not bound.
    pub(crate) fn args(&self, bindings: &Bindings) -> Result<Vec<String>, String> {
        let rest = self.rest.iter().map(|word| fill(word, bindings));
        self.command.iter().cloned().map(Ok).chain(rest).collect()
    }
}

/// One pass, so that a captured value is never read as a placeholder.
fn fill(mut rest: &str, bindings: &Bindings) -> Result<String, String> {
    let mut filled = String::new();
    while let Some(close) = rest.find("}}") {
        match rest[..close].rsplit_once("{{").filter(|(_, name)| is_name(name)) {
            Some((before, name)) => filled.extend([before, bindings.get(name).ok_or(name)?]),
            None => filled += &rest[..close + 2],
        }
        rest = &rest[close + 2..];
    }
    Ok(filled + rest)
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|char| char.is_ascii_alphanumeric() || char == '_')
}

/// Reads a script. A flaw that leaves the document valid is noted, and the reading goes on.
pub(super) struct ScriptReader<'a, 'n, 's> {
    pub(super) library: &'a mut Library<'s>,
    pub(super) flaws: &'a mut Vec<Flaw<'n>>,
    /// The names that are bound so far.
    pub(super) bound: Bindings,
}

impl<'n> ScriptReader<'_, 'n, '_> {
    pub(super) fn read(mut self, case: &Fields<'n>) -> Read<'n, Script> {
        let mut script = case.optional("setup", |setup| self.setup(setup))?.unwrap_or_default();
        script.fixture = case.optional("fixture", |name| self.fixture(name))?;
        let invoke = case.required("invoke")?.closed(&[INVOCATION_KEYS, &["parallel"]])?;
        script.invoke = self.invocation(&invoke)?;
        script.parallel = invoke.optional("parallel", |count| count.whole(2, 8))?;
        Ok(script)
    }

    fn setup(&mut self, setup: Node<'n>) -> Read<'n, Script> {
        let own_keys = ["priorScans", "priorInvokes", "serve", "staticServe"];
        let setup = setup.closed(&[&own_keys, &sm::SWITCHES.map(|(key, _)| key)])?;
        let mut script = Script::default();
        for (key, variable) in sm::SWITCHES {
            if setup.optional(key, Node::flag)? == Some(true) {
                script.switches.push(variable);
            }
        }
        script.scans = setup.list("priorScans", |scan| {
            let scan = scan.closed(&[&["fixture", "flags"]])?;
            let fixture = self.fixture(scan.required("fixture")?)?;
            Ok(Scan { fixture, flags: scan.list("flags", Node::text)? })
        })?;
        script.static_files = setup.optional("staticServe", |files| {
            self.bound.insert(STATIC_URL.to_owned(), String::new());
            self.fixture(files.closed(&[&["fixture"]])?.required("fixture")?)
        })?;
        script.serves = setup.optional("serve", Node::flag)? == Some(true);
        script.prior = setup.list("priorInvokes", |step| self.prior_invoke(step))?;
        Ok(script)
    }

    fn prior_invoke(&mut self, step: Node<'n>) -> Read<'n, PriorInvoke> {
        let step = step.closed(&[INVOCATION_KEYS, &["expectExit", "capture", "sleepAfterMs"]])?;
        Ok(PriorInvoke {
            invocation: self.invocation(&step)?,
            exit_code: step.optional("expectExit", |code| code.whole(0, 255))?.unwrap_or(0),
            captures: step.optional("capture", |it| self.captures(it))?.unwrap_or_default(),
            sleep_ms: step.optional("sleepAfterMs", |time| time.whole(0, 30_000))?.unwrap_or(0),
        })
    }

    fn captures(&mut self, captures: Node<'n>) -> Read<'n, Vec<(String, JsonPath)>> {
        let (fields, mut found) = (captures.open()?, Vec::new());
        if fields.iter().next().is_none() || !fields.iter().all(|(name, _)| is_name(name)) {
            return Err(captures.is_not("one or more names, each of letters, digits and `_`"));
        }
        for (name, path) in fields.iter() {
            self.bound.insert(name.to_owned(), String::new());
            let path = self.noting(JsonPath::read(path, Effect::Halted(PRIOR_INVOKE)))?;
            found.push((name.to_owned(), path));
        }
        Ok(found)
    }

    fn invocation(&mut self, fields: &Fields<'n>) -> Read<'n, Invocation> {
        let mut command = vec![fields.required("verb")?.text()?];
        command.extend(fields.optional("sub", Node::text)?);
        let rest = [fields.list("args", Node::text)?, fields.list("flags", Node::text)?].concat();
        let invocation = Invocation { command, rest };
        if let Err(name) = invocation.args(&self.bound) {
            let cause = format!("the placeholder `{name}` is not bound");
            let help = "`capture` it in an earlier step of `setup.priorInvokes`";
            self.flaws.push(fields.object.flaw(Effect::Halted(PRIOR_INVOKE), cause, help));
        }
        Ok(invocation)
    }

    fn fixture(&mut self, name: Node<'n>) -> Read<'n, PathBuf> {
        let folder = self.library.folder(name);
        self.noting(folder)
    }

    /// The default stands in a script that is never run.
    fn noting<T: Default>(&mut self, read: Read<'n, T>) -> Read<'n, T> {
        match read {
            Err(flaw) if flaw.effect != Effect::Invalid => {
                self.flaws.push(flaw);
                Ok(T::default())
            }
            read => read,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_are_filled_once() {
        let bindings = Bindings::from([("a".into(), "{{b}}".into())]);
        assert_eq!(
            fill("{{{a}}} {{}} {{ a }} {{a}}", &bindings).unwrap(),
            "{{{b}}} {{}} {{ a }} {{b}}"
        );
        assert_eq!(fill("--id={{b}}", &bindings).unwrap_err(), "b");
    }
}
