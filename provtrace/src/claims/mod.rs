//! Markdown to claims. No I/O.
