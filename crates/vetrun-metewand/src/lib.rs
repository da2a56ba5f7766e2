//! Metewand's formats: manifests, identities, plans and records. Internal to vetrun.

pub mod protocol;
pub mod record;
pub mod schemas;
