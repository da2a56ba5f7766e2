//! Every message of a game, a row a line, as SpellBench's golden transcripts have them.

use std::io::{self, BufRead, BufReader, Write};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// A long game on a full board takes a tenth of this.
const MAX_COMPRESSED_BYTES: usize = 16 << 20;
/// The fastest. Each board is much like the last, so it is enough.
const LEVEL: i32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    HostToEngine,
    EngineToHost,
    HostToAgent,
    AgentToHost,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    pub dir: Direction,
    /// A string stands for a line that was no message.
    pub message: Box<RawValue>,
}

impl Row {
    pub fn bytes(&self) -> &[u8] {
        self.message.get().as_bytes()
    }
}

pub(super) fn write_row(direction: Direction, message: &[u8], rows: &mut Vec<u8>) {
    rows.extend_from_slice(b"{\"dir\":");
    // Writing a word to a `Vec` cannot fail.
    let _ = serde_json::to_writer(&mut *rows, &direction);
    rows.extend_from_slice(b",\"message\":");
    rows.extend_from_slice(message);
    rows.extend_from_slice(b"}\n");
}

/// Reads one row at a time. An error names its line.
pub fn rows(text: impl BufRead) -> impl Iterator<Item = io::Result<(usize, Row)>> {
    text.lines().zip(1..).filter_map(|(line, number)| {
        let row = match line.as_ref().map(|line| line.trim_start_matches('\u{feff}').trim()) {
            Ok("") => return None,
            Ok(line) => serde_json::from_str(line).map_err(|error| error.to_string()),
            Err(error) => Err(error.to_string()),
        };
        let misread = |cause| io::Error::other(format!("line {number} is not a row: {cause}"));
        Some(row.map(|row| (number, row)).map_err(misread))
    })
}

#[derive(Debug)]
pub struct Transcript {
    /// With zstd. It is compressed as it grows, because a game's rows take many megabytes.
    pub compressed: Vec<u8>,
    /// False if it grew too large, and its later rows were dropped.
    pub is_whole: bool,
}

impl Transcript {
    /// Its name in a game's evidence.
    pub const PART: &str = "transcript.jsonl.zst";

    /// The text of its rows.
    pub fn open(compressed: &[u8]) -> io::Result<impl BufRead + Send> {
        zstd::Decoder::with_buffer(compressed).map(BufReader::new)
    }
}

pub(super) struct Recorder {
    encoder: zstd::Encoder<'static, Vec<u8>>,
    is_whole: bool,
}

impl Recorder {
    pub(super) fn new() -> io::Result<Self> {
        Ok(Self { encoder: zstd::Encoder::new(Vec::new(), LEVEL)?, is_whole: true })
    }

    /// Empties `rows`.
    pub(super) fn take(&mut self, rows: &mut Vec<u8>) -> io::Result<()> {
        self.is_whole &= self.encoder.get_ref().len() < MAX_COMPRESSED_BYTES;
        if self.is_whole {
            self.encoder.write_all(rows)?;
        }
        rows.clear();
        Ok(())
    }

    pub(super) fn finish(self) -> io::Result<Transcript> {
        Ok(Transcript { compressed: self.encoder.finish()?, is_whole: self.is_whole })
    }
}
