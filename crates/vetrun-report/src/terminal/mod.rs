//! Reports for people. They hold colour codes, which the caller's stream strips where it must.

mod doctor;
mod progress;
mod run;
mod style;
mod table;
mod trial;
mod trouble;

pub use doctor::write_checkup;
pub use progress::Progress;
pub use run::{write_listing, write_run};
pub use style::{counted, inert, inert_lines};
pub use trial::write_trial;
