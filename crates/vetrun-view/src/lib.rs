//! The web viewer, served or as one file. Internal to vetrun.
