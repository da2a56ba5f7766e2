//! What a rehearsal found.
