//! What is wrong with a skill, as far as its files tell.
