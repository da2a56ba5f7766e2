//! A list that waits in a temporary file, since results can be large and a run long.

use std::fs::File;
use std::io::{self, BufReader, Seek, Write};

use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::Value;

pub(super) struct Spool(File);

impl Spool {
    pub(super) fn new() -> io::Result<Self> {
        tempfile::tempfile().map(Self)
    }

    /// Only before it is first serialized.
    pub(super) fn push(&mut self, item: &impl Serialize) -> io::Result<()> {
        self.0.write_all(&serde_json::to_vec(item)?)
    }
}

impl Serialize for Spool {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.0).rewind().map_err(S::Error::custom)?;
        let mut list = serializer.serialize_seq(None)?;
        for item in
            serde_json::Deserializer::from_reader(BufReader::new(&self.0)).into_iter::<Value>()
        {
            list.serialize_element(&item.map_err(S::Error::custom)?)?;
        }
        list.end()
    }
}
