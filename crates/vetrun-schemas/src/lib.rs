//! The JSON Schemas that vetrun publishes, embedded, as an offline catalog.
//!
//! [`all`] and [`find`] give the schemas of vetrun's own formats, and [`metewand`] those of solver
//! benchmarks. A [`Catalog`] validates against any of them, and against schemas of your own that
//! refer to them. Nothing is ever fetched, and nothing is parsed until it is asked for.
//!
//! ```
//! let suite = vetrun_schemas::find("suite").unwrap();
//! assert!(suite.text().contains("pass_rate"));
//!
//! let metrics = vetrun_schemas::metewand::find("metrics").unwrap();
//! let validator = vetrun_schemas::Catalog::new().validator(metrics.id())?;
//! assert!(validator.validate(r#"{"schema_version": 1, "data": {"gap": 0.01}}"#).is_ok());
//! assert!(validator.validate(r#"{"schema_version": 2, "data": {}}"#).is_err());
//! # Ok::<(), vetrun_schemas::Error>(())
//! ```

#![warn(missing_docs)]

mod catalog;
pub mod metewand;
mod validator;

pub use catalog::{Catalog, Error};
pub use validator::{Validator, Violation};

/// A JSON Schema, in draft 2020-12.
#[derive(Debug)]
pub struct Schema {
    name: &'static str,
    id: &'static str,
    text: &'static str,
}

impl Schema {
    /// The name that `vetrun schema` takes, or for Metewand's, `vetrun as metewand schema`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The stable URI under which every [`Catalog`] holds it.
    pub fn id(&self) -> &'static str {
        self.id
    }

    /// The version of the format that it describes. A document states its own version, and that
    /// decides which schema it is read by.
    pub fn compatibility_version(&self) -> u32 {
        1
    }

    /// The document, as JSON.
    pub fn text(&self) -> &'static str {
        self.text
    }
}

// `cargo xtask schemas` generates the files from the types that read and write each format.
macro_rules! embed {
    ($scheme:literal, $folder:literal, $name:literal) => {
        Schema {
            name: $name,
            id: concat!($scheme, "://schemas/v1/", $name, ".schema.json"),
            text: include_str!(concat!("../", $folder, "/", $name, ".schema.json")),
        }
    };
}
use embed;

static OWN: [Schema; 5] = [
    embed!("vetrun", "schemas", "suite"),
    embed!("vetrun", "schemas", "run"),
    embed!("vetrun", "schemas", "trial"),
    embed!("vetrun", "schemas", "comparison"),
    embed!("vetrun", "schemas", "plan"),
];

/// Every schema of vetrun's own formats.
pub fn all() -> impl Iterator<Item = &'static Schema> {
    OWN.iter()
}

/// The one of [`all`] that has this name.
pub fn find(name: &str) -> Option<&'static Schema> {
    all().find(|schema| schema.name == name)
}
