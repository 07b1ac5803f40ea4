//! 32-bit system calls, made from a 64-bit program.
#![cfg(target_arch = "x86_64")]

use std::arch::asm;

use crate::stage::{play, play_on};
use crate::sys::*;

/// The kernel must ignore the high half of each register, so that is filled with rubbish.
fn call32(number: i32, arguments: [i32; 3]) -> i32 {
    let [first, second, third] = arguments.map(|argument| u64::from(argument as u32) | 0xdead << 32);
    let result: i32;
    unsafe {
        asm!("xchg {first}, rbx", "int 0x80", "xchg {first}, rbx", first = inout(reg) first => _,
            inout("eax") number => result, in("rcx") second, in("rdx") third,
            out("r8") _, out("r9") _, out("r10") _, out("r11") _);
    }
    assert!(result >= 0, "32-bit call {number} gave {result}");
    result
}

/// A copy of some bytes at a 32-bit address.
fn low(bytes: &[u8]) -> i32 {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_32BIT;
    let page = call!(SYS_mmap, 0, 4096, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
    unsafe { (page as *mut u8).copy_from(bytes.as_ptr(), bytes.len()) };
    page as i32
}

#[test]
fn calls_are_read_by_their_own_table() {
    let run = play(|| {
        let (read, write, open, unlink, getpid, rename) = (3, 4, 5, 10, 20, 38);
        let (buffer, from) = (low(b""), call32(open, [low(b"a"), libc::O_RDONLY, 0]));
        let count = call32(read, [from, buffer, 64]);
        call32(write, [call32(open, [low(b"tmp"), libc::O_WRONLY | libc::O_CREAT, 0o600]), buffer, count]);
        call32(rename, [low(b"tmp"), low(b"out"), 0]);
        call32(unlink, [low(b"b"), 0, 0]);
        // By the 64-bit table this is `writev`.
        call32(getpid, [updating("c"), 0, 0]);
    });
    assert_eq!(["a", "b", "c", "out"].map(|name| run.access(name)), ["read", "deleted", "opened", "wrote renamed_to"]);
    assert_eq!(run.sources("out"), "a");
}

#[test]
fn a_call_that_takes_its_arguments_from_memory_is_a_gap() {
    let socket = || _ = call32(102, [1, low(&[libc::AF_UNIX, libc::SOCK_STREAM, 0].map(i32::to_ne_bytes).concat()), 0]);
    let run = play_on(|_| (), socket);
    assert_eq!(run.graph.gaps[0].detail, "32-bit system call 102 is not followed");
}
