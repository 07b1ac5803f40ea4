//! The least that any tracer on the same tracepoints can cost: programs that do nothing.

use std::ffi::CString;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use anyhow::{Context, Result};
use provtrace_common::TRACEPOINTS;

const PROG_LOAD: libc::c_long = 5;
const RAW_TRACEPOINT_OPEN: libc::c_long = 17;
const TYPE_RAW_TRACEPOINT: u64 = 17;
/// `r0 = 0; exit`
const EMPTY: [u64; 2] = [0xb7, 0x95];

/// The programs stay attached until the links are dropped.
pub fn attach() -> Result<Vec<OwnedFd>> {
    let attach_one = |point: &str| -> Result<OwnedFd> {
        let kind_and_length = TYPE_RAW_TRACEPOINT | (EMPTY.len() as u64) << 32;
        let program = bpf(PROG_LOAD, &[kind_and_length, EMPTY.as_ptr() as u64, c"GPL".as_ptr() as u64])?;
        let point = CString::new(point)?;
        Ok(bpf(RAW_TRACEPOINT_OPEN, &[point.as_ptr() as u64, program.as_raw_fd() as u64])?)
    };
    TRACEPOINTS
        .iter()
        .map(|(_, point)| attach_one(point).with_context(|| format!("cannot attach to {point}")))
        .collect()
}

/// `attributes` are the first words of a `bpf_attr`.
fn bpf(command: libc::c_long, attributes: &[u64]) -> io::Result<OwnedFd> {
    // SAFETY: the kernel only reads the words, and what they point to outlives the call.
    match unsafe { libc::syscall(libc::SYS_bpf, command, attributes.as_ptr(), size_of_val(attributes)) } {
        ..0 => Err(io::Error::last_os_error()),
        // SAFETY: both commands return a new descriptor.
        fd => Ok(unsafe { OwnedFd::from_raw_fd(fd as i32) }),
    }
}
