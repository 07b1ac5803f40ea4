//! What the record holds after real system calls. These tests need root, and no program but this one and
//! `provtrace`, so that they also run on a bare kernel in a virtual machine.
#![expect(clippy::undocumented_unsafe_blocks, reason = "making raw system calls is the subject here")]

mod clock;
mod commands;
mod compat;
mod content;
mod differential;
mod loss;
mod mappings;
mod mounts;
mod names;
mod outsiders;
mod pipes;
mod processes;
mod ptrace;
mod stage;
mod sys;
mod uring;
