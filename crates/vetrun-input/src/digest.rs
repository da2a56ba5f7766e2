//! SHA-256 digests of bytes and of structured values.

use std::fmt;
use std::io::{self, Read};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// A SHA-256 digest, written as lowercase hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Digest(#[serde(with = "hex")] [u8; 32]);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// Hashes a stream without holding it in memory.
    pub fn of_reader(mut reader: impl Read) -> io::Result<Self> {
        let mut hasher = Sha256::new();
        let mut buffer = [0; 32 * 1024];
        loop {
            match reader.read(&mut buffer) {
                Ok(0) => return Ok(Self(hasher.finalize().into())),
                Ok(count) => hasher.update(&buffer[..count]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Hashes `domain`, a zero byte and the value's RFC 8785 form, so key order has no effect.
    pub fn of_json(domain: &str, value: &serde_json::Value) -> Self {
        // Only a non-finite number has no canonical form, and a `Value` cannot hold one.
        let canonical = serde_json_canonicalizer::to_vec(value).unwrap_or_default();
        Self::of(&[domain.as_bytes(), b"\0", &canonical].concat())
    }

    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_hashed_in_canonical_form() {
        let value = serde_json::json!({"b": 1.0, "a": "é"});
        assert_eq!(Digest::of_json("d", &value), Digest::of("d\0{\"a\":\"é\",\"b\":1}".as_bytes()));
    }

    #[test]
    fn a_stream_hashes_like_its_bytes() {
        let bytes = vec![7; 100_000];
        assert_eq!(Digest::of_reader(&bytes[..]).unwrap(), Digest::of(&bytes));
    }
}
