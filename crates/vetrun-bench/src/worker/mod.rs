//! Workers: their launch, their protocol, and one measured attempt.
