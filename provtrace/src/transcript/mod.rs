//! Reads agent transcripts into one neutral model.
