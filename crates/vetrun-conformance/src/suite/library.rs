//! What the cases of a scope refer to, each thing read once.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use vetrun_input::{Digest, JsRegex};

use super::inside::{self, Astray};
use super::node::{Effect, Node, Read};
use crate::assertion::Schemas;
use crate::failure::RUNTIME_ERROR;

const FIXTURE_HELP: &str = "name what lies in `fixtures`, and copy in what a link there points to";

pub(crate) struct Library<'a> {
    fixtures: PathBuf,
    pub(crate) schemas: &'a mut Schemas,
    folders: HashMap<String, Result<PathBuf, String>>,
    passages: HashMap<String, Arc<Passage>>,
    regexes: HashMap<String, Arc<JsRegex>>,
}

/// Bytes that must appear verbatim.
pub(crate) struct Passage {
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
    pub(crate) digest: Digest,
}

impl<'a> Library<'a> {
    pub(super) fn new(fixtures: PathBuf, schemas: &'a mut Schemas) -> Self {
        let (folders, passages, regexes) = Default::default();
        Self { fixtures, schemas, folders, passages, regexes }
    }

    pub(super) fn folder<'n>(&mut self, node: Node<'n>) -> Read<'n, PathBuf> {
        let entry = self.folders.entry(node.text()?);
        let found = entry.or_insert_with_key(|name| inside::fixture(&self.fixtures, name));
        found.clone().map_err(|cause| node.flaw(Effect::Halted(RUNTIME_ERROR), cause, FIXTURE_HELP))
    }

    pub(crate) fn passage<'n>(&mut self, node: Node<'n>) -> Read<'n, Arc<Passage>> {
        let name = node.text()?;
        if let Some(known) = self.passages.get(&name) {
            return Ok(Arc::clone(known));
        }
        let bytes = inside::read(&self.fixtures, &name).map_err(|astray| {
            let effect = match astray {
                Astray::Leaves => Effect::Own,
                Astray::Unreadable(_) => Effect::Refused(RUNTIME_ERROR),
            };
            node.flaw(effect, astray.describe(&name, &self.fixtures), FIXTURE_HELP)
        })?;
        let passage = Arc::new(Passage { name: name.clone(), digest: Digest::of(&bytes), bytes });
        self.passages.insert(name, Arc::clone(&passage));
        Ok(passage)
    }

    pub(crate) fn regex<'n>(&mut self, node: Node<'n>) -> Read<'n, Arc<JsRegex>> {
        let entry = self.regexes.entry(node.text()?);
        let regex = entry.or_insert_with_key(|pattern| Arc::new(JsRegex::new(pattern, "")));
        regex.flaw().map_or(Ok(Arc::clone(regex)), |flaw| {
            let help = "write it as JavaScript does, without flags";
            Err(node.flaw(Effect::Refused(RUNTIME_ERROR), format!("{regex}: {flaw}"), help))
        })
    }
}
