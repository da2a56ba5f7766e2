//! The Python that `scaffold` writes. Each stub needs the helper beside it, and in its `sources`.

pub const HELPER_NAME: &str = "vetrun_worker.py";
pub const HELPER: &str = include_str!("python/vetrun_worker.py");
pub const DATASET: &str = include_str!("python/dataset.py");
pub const EVALUATOR: &str = include_str!("python/evaluator.py");
pub const IMPLEMENTATION: &str = include_str!("python/implementation.py");
