//! The SpellBench v2 protocol: messages, secrets and the validator. Internal to vetrun.
