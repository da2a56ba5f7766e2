//! A part of an attempt's evidence, as it is to be read.

use std::io::Read;

use vetrun_arena::host::transcript::Transcript;
use vetrun_engine::{Error, Trial};
use vetrun_report::Report;

/// A damaged or hostile file must not fill memory.
const MOST_UNPACKED_BYTES: u64 = 900 << 20;

pub(crate) fn readable_part(
    report: &Report,
    trial: Trial,
    name: &str,
) -> Result<Option<Vec<u8>>, Error> {
    match report.part(trial, name)? {
        Some(packed) if name == Transcript::PART => {
            let mut rows = Vec::new();
            Transcript::open(&packed)
                .and_then(|text| text.take(MOST_UNPACKED_BYTES).read_to_end(&mut rows))
                .map_err(|_| report.run.damaged("a game's transcript cannot be unpacked"))?;
            Ok(Some(rows))
        }
        part => Ok(part),
    }
}
