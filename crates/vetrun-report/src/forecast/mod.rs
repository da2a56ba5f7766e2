//! What a plan is likely to cost, and what it can detect.
