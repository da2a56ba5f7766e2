//! A SpellBench engine and bots. Internal to vetrun.
