//! Where a replay's results differ from its recording.
