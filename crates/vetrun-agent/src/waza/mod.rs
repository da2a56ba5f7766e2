//! What `vetrun as waza` needs of a Waza suite beyond running it.

mod run_hooks;
mod saved;

pub use crate::check::skill_order::skills_loaded;
pub use crate::check::waza::view::{output, tool_calls, transcript};
pub use crate::suite::waza::{
    Confidence, Eval, Metric, Options, Project, TRIGGER_METRIC, Task, TaskGrader, TriggerTest, Unit,
};
pub use run_hooks::RunHooks;
pub use saved::{SavedRun, SavedRuns};
