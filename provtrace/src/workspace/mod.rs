//! Measures files and reads back from disk and git. Never privileged.
