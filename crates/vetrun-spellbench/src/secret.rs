//! A run's secret, and all that is derived from it.

use std::str::FromStr;
use std::{fmt, io};

use hmac::{Hmac, KeyInit, Mac};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::Sha256;
use vetrun_input::Digest;

use crate::Seat;
use crate::json::{MAX_INTEGER, Mismatch};

/// Defines 32 bytes that are written in lowercase hex, and that `Debug` does not show.
macro_rules! secret {
    ($(#[$outer:meta])* $name:ident) => {
        $(#[$outer])*
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub struct $name(pub [u8; 32]);

        impl $name {
            pub fn to_hex(&self) -> String {
                hex::encode(self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.debug_tuple(stringify!($name)).finish_non_exhaustive()
            }
        }

        impl FromStr for $name {
            type Err = Mismatch;

            fn from_str(text: &str) -> Result<Self, Mismatch> {
                let bytes = from_lowercase_hex(text);
                bytes.map(Self).ok_or_else(|| Mismatch::new("expected 64 lowercase hex digits"))
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(&self.to_hex())
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(Error::custom)
            }
        }
    };
}

secret! {
    /// No engine or bot may learn it before the run is over.
    RunSecret
}

secret! {
    /// It seeds all of one game's chance, and no bot may learn it.
    GameSecret
}

/// What one game gets from its run's secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GameKeys {
    pub game_id: String,
    pub game_secret: GameSecret,
    pub agent_seeds: [u64; 2],
}

impl RunSecret {
    pub fn random() -> io::Result<Self> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self(bytes))
    }

    /// What is published before the first game.
    pub fn commitment(&self) -> String {
        Digest::of(&self.0).to_string()
    }

    /// For the game at this position of the schedule, from 0.
    pub fn game(&self, index: u64) -> GameKeys {
        let seed = |seat| {
            let bytes = keyed(&self.0, &format!("spellbench/v2/agent-seed:{index}:{seat}"));
            first_word(bytes) & MAX_INTEGER
        };
        GameKeys { agent_seeds: Seat::BOTH.map(seed), ..self.keys("game", "game-id", index) }
    }

    /// For a trial `reset` before the run, which no bot takes part in.
    pub fn preflight(&self, index: u64) -> GameKeys {
        self.keys("preflight-game", "preflight-id", index)
    }

    fn keys(&self, secret_label: &str, id_label: &str, index: u64) -> GameKeys {
        let derive = |label| keyed(&self.0, &format!("spellbench/v2/{label}:{index}"));
        GameKeys {
            game_id: format!("g-{:016x}", first_word(derive(id_label))),
            game_secret: GameSecret(derive(secret_label)),
            agent_seeds: [0; 2],
        }
    }
}

impl GameSecret {
    pub fn object_ids(&self) -> ObjectIds {
        ObjectIds(keyed(&self.0, "spellbench/v2/object-id"))
    }

    /// The seed of one stream of chance: a seat's, or with `None` a shared one.
    pub fn stream_seed(&self, seat: Option<Seat>, purpose: &str, index: u64) -> [u8; 32] {
        let owner = seat.map_or_else(|| "shared".to_owned(), |seat| seat.to_string());
        keyed(&self.0, &format!("spellbench/v2/rng:{owner}:{purpose}:{index}"))
    }
}

/// Makes ids that tell a viewer nothing. An object's `key` must change whenever its zone does.
#[derive(Clone)]
pub struct ObjectIds(pub [u8; 32]);

impl ObjectIds {
    pub fn visible(&self, viewer: Seat, key: &str) -> String {
        format!("o-{:016x}", first_word(keyed(&self.0, &format!("{viewer}:{key}"))))
    }

    /// For a card of a hidden zone, which the viewer has been shown `look` times before.
    pub fn hidden(&self, viewer: Seat, key: &str, look: u64) -> String {
        self.visible(viewer, &format!("{key}:look:{look}"))
    }
}

impl fmt::Debug for ObjectIds {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("ObjectIds").finish_non_exhaustive()
    }
}

fn keyed(key: &[u8; 32], message: &str) -> [u8; 32] {
    // HMAC pads a key to the hash's block with zeros. Doing so here makes it infallible.
    let mut block = [0; 64];
    block[..32].copy_from_slice(key);
    Hmac::<Sha256>::new(&block.into()).chain_update(message).finalize().into_bytes().into()
}

/// The first 8 bytes, big-endian.
pub fn first_word(bytes: [u8; 32]) -> u64 {
    u64::from_be_bytes(std::array::from_fn(|index| bytes[index]))
}

pub(crate) fn from_lowercase_hex(text: &str) -> Option<[u8; 32]> {
    let mut bytes = [0; 32];
    hex::decode_to_slice(text, &mut bytes).ok()?;
    (!text.bytes().any(|digit| digit.is_ascii_uppercase())).then_some(bytes)
}
