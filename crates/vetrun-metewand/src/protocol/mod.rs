//! The messages between the runner and a worker.
