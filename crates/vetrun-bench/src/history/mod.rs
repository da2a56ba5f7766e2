//! What an output folder holds of earlier attempts.
