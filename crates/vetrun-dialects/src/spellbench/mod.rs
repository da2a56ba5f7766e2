//! SpellBench's command line.

use std::ffi::OsString;

use vetrun_engine::Store;

pub(crate) fn main(_: &[OsString], _: &Store) -> u8 {
    2
}
