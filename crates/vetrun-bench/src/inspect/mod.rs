//! Status, explanations and exports of stored benchmarks.
