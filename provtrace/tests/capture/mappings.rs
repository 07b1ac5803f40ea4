//! Memory mappings.

use std::fs;

use libc::{MAP_PRIVATE, MAP_SHARED, PROT_READ, PROT_WRITE};

use crate::stage::play;
use crate::sys::*;

pub fn map(fd: i32, protection: i32, sharing: i32) -> *mut u8 {
    call!(SYS_mmap, 0, 4096, protection, sharing, fd, 0) as *mut u8
}

#[test]
fn only_shared_writable_mappings_write() {
    let run = play(|| unsafe {
        let source = map(reading("a"), PROT_READ, MAP_SHARED);
        apart(|| *map(updating("b"), PROT_READ | PROT_WRITE, MAP_SHARED) = *source);
        apart(|| *map(updating("c"), PROT_READ | PROT_WRITE, MAP_PRIVATE) = b'z');
    });
    assert_eq!(["a", "b", "c"].map(|name| run.access(name)), ["read", "read wrote", "read"]);
    assert_eq!([run.sources("b"), run.changed_outside()], ["a", ""]);
}

#[test]
fn a_mapping_writes_from_mprotect_until_it_ends() {
    let run = play(|| unsafe {
        let (target, _never_writable) =
            (map(updating("b"), PROT_READ, MAP_SHARED), map(updating("a"), PROT_READ, MAP_SHARED));
        call!(SYS_mprotect, target, 4096, PROT_READ | PROT_WRITE);
        let moved = call!(SYS_mremap, target, 4096, 1 << 20, libc::MREMAP_MAYMOVE) as *mut u8;
        *moved = fs::read("c").unwrap()[0];
        call!(SYS_munmap, moved, 1 << 20);
        fs::write("late", "x").unwrap();
        fs::read("late").unwrap();
    });
    assert_eq!([run.access("a"), run.access("b"), run.sources("b")], ["read", "read wrote", "a c"]);
}

#[test]
fn a_reader_gets_what_a_living_mapper_had_read() {
    let run = play(|| {
        let (ready, done) = (pipe(), pipe());
        let mapper = spawn(|| unsafe {
            let target = map(updating("b"), PROT_READ | PROT_WRITE, MAP_SHARED);
            *target = fs::read("a").unwrap()[0];
            call!(SYS_close, ready.1);
            take(done.0);
        });
        call!(SYS_close, ready.1);
        take(ready.0);
        derive("b", "out");
        put(done.1, b"go");
        join(mapper);
    });
    assert_eq!(run.sources("out"), "a b");
}

#[test]
fn a_mapping_shows_what_others_write_later() {
    let run = play(|| unsafe {
        let view = map(reading("b"), PROT_READ, MAP_SHARED);
        apart(|| put(updating("b"), &fs::read("a").unwrap()));
        fs::write("out", [*view]).unwrap();
    });
    assert_eq!(run.sources("out"), "a b");
}

#[test]
fn memory_shared_with_a_child_carries_lineage() {
    let run = play(|| unsafe {
        let shared = map(-1, PROT_READ | PROT_WRITE, MAP_SHARED | libc::MAP_ANONYMOUS);
        apart(|| *shared = fs::read("a").unwrap()[0]);
        fs::write("out", [*shared]).unwrap();
    });
    assert_eq!(run.sources("out"), "a");
}
