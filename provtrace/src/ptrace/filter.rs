//! The seccomp filter, which lets every other call pass at full speed.

use std::mem::offset_of;

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JA, BPF_JEQ, BPF_JGT, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W};
use libc::{seccomp_data, sock_filter};
use nix::errno::Errno;
use provtrace_common::calls::{Call, kind};

use super::calls::{ABIS, ADD_FILTER, Abi};
use crate::probe::calls::LAST_KNOWN;

const STOP: sock_filter = step(BPF_RET, libc::SECCOMP_RET_TRACE);
const PASS: sock_filter = step(BPF_RET, libc::SECCOMP_RET_ALLOW);

/// Applies to this process and all its descendants, for good. With no tracer, a call that would stop fails.
pub fn install() -> nix::Result<()> {
    let mut steps = program();
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // Without this flag, some kernels turn on a costly defence against speculation.
    let flags = libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: the program outlives the call.
    let set =
        || Errno::result(unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) });
    match set() {
        // Only root may filter programs that can still gain privilege.
        Err(Errno::EACCES) => nix::sys::prctl::set_no_new_privs().and_then(|()| set()),
        other => other,
    }
    .map(drop)
}

fn program() -> Vec<sock_filter> {
    let mut steps = vec![load(offset_of!(seccomp_data, arch))];
    for abi in ABIS {
        let part = of_abi(abi);
        steps.extend([branch(BPF_JEQ, abi.arch, 1, 0), step(BPF_JMP | BPF_JA, part.len() as u32)]);
        steps.extend(part);
    }
    steps.push(STOP);
    steps
}

fn of_abi(abi: &Abi) -> Vec<sock_filter> {
    let mut steps = vec![load(offset_of!(seccomp_data, nr)), branch(BPF_JGT, LAST_KNOWN as u32, 0, 1), STOP];
    for (number, call) in abi.calls() {
        let part = of_call(call);
        steps.push(branch(BPF_JEQ, number.into(), 0, part.len() as u8));
        steps.extend(part);
    }
    steps.push(PASS);
    steps
}

fn of_call(call: Call) -> Vec<sock_filter> {
    // Both architectures keep the low half of an argument first.
    let flags = load(offset_of!(seccomp_data, args) + size_of::<u64>() * usize::from(call.flags));
    let (anonymous, shared) = (libc::MAP_ANONYMOUS as u32, libc::MAP_SHARED as u32);
    let tests = match call.kind {
        kind::MAP => vec![step(BPF_ALU | BPF_AND, anonymous | shared), branch(BPF_JEQ, anonymous, 1, 0)],
        kind::PROTECT => vec![branch(BPF_JSET, libc::PROT_WRITE as u32, 0, 1)],
        kind::IOCTL => {
            vec![branch(BPF_JEQ, libc::FICLONE as u32, 1, 0), branch(BPF_JEQ, libc::FICLONERANGE as u32, 0, 1)]
        }
        ADD_FILTER => vec![branch(BPF_JSET, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER as u32, 0, 1)],
        _ => return vec![STOP],
    };
    [&[flags][..], &tests, &[STOP, PASS]].concat()
}

const fn step(code: u32, operand: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k: operand }
}

fn load(offset: usize) -> sock_filter {
    step(BPF_LD | BPF_W | BPF_ABS, offset as u32)
}

/// Skips so many steps if the test holds, and so many if it does not.
fn branch(test: u32, operand: u32, if_so: u8, if_not: u8) -> sock_filter {
    sock_filter { jt: if_so, jf: if_not, ..step(BPF_JMP | test, operand) }
}
