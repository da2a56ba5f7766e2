//! Bytes as they are stored: compressed, and once for each content.

use std::io::{self, Read};

use vetrun_input::Digest;

/// The most that one blob holds, so that a damaged or hostile file cannot fill memory.
const MAX_BYTES: u64 = 900 << 20;

#[derive(Debug)]
pub(crate) struct Packed {
    pub(super) digest: Digest,
    pub(super) zstd: Vec<u8>,
}

/// Kept by each worker, since setting up a compressor costs more than a small blob does.
pub(crate) struct Packer(zstd::bulk::Compressor<'static>);

impl Packer {
    pub(crate) fn new() -> io::Result<Self> {
        zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL).map(Self)
    }

    pub(crate) fn pack(&mut self, bytes: &[u8]) -> io::Result<Packed> {
        if bytes.len() as u64 > MAX_BYTES {
            return Err(io::Error::other(format!(
                "a file is over the limit of {} MiB",
                MAX_BYTES >> 20
            )));
        }
        Ok(Packed { digest: Digest::of(bytes), zstd: self.0.compress(bytes)? })
    }
}

/// The bytes, or `None` if they are not what was stored.
pub(super) fn unpack(sha256: &[u8], zstd: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    zstd::Decoder::with_buffer(zstd).ok()?.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    (Digest::of(&bytes).as_bytes() == sha256).then_some(bytes)
}
