//! Two runs, paired by case.
