//! The probes: raw tracepoints that report what one process tree does to files.
//!
//! Two habits run through this crate.
//! - Programs can be preempted (Linux 7), so there is no per-CPU scratch: messages are built in the ring.
//! - A `no_mangle` function is *global* to the verifier, which checks it once rather than at each call. That keeps
//!   loading fast. Such a function takes only integers and nullable pointers, and returns an integer.
#![no_std]
#![no_main]
#![feature(asm_experimental_arch, core_intrinsics)]
#![allow(internal_features, reason = "an atomic add has no stable form on this target")]

mod cells;
mod copies;
mod emit;
mod enrolment;
mod file;
mod kernel;
mod mapping;
mod maps;
mod mounts;
mod names;
mod operand;
mod process;
mod programs;
mod request;
mod socket;
mod syscall;
mod transfer;
mod tree;
mod unfollowed;
mod uring;

/// The kernel lends its memory-reading helpers only to GPL-compatible programs.
#[unsafe(link_section = "license")]
#[unsafe(no_mangle)]
static LICENSE: [u8; 13] = *b"Dual MIT/GPL\0";

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // The verifier refuses a program that can reach this.
    loop {}
}
