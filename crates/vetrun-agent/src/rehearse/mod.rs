//! Finds out, for free, whether the checks of a suite say anything.
