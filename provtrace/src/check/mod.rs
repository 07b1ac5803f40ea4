//! Judges claims against the evidence. No I/O.
