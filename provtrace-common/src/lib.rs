//! What the probes and the recorder say to each other.
#![no_std]
