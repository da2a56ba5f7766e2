//! Datasets, made once before any measurement.
