//! Presentation of verdicts.
