//! What a run paid, and what it took from earlier runs.
