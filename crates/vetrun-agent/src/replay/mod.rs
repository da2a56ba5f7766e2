//! Plays a stored run's model turns again.
