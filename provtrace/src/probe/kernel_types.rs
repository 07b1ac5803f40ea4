//! Reads the kernel's BTF once and cheaply: it is megabytes long, and the command is waiting.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::{ptr, slice, thread};

use aya::EbpfLoader;
use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, sock_filter, sock_fprog};

use super::BTF_PATH;

/// Lends the bytes. Linux 6.16 can map them; before that they come a page at a time.
pub fn with_bytes<T>(work: impl FnOnce(&[u8]) -> T) -> io::Result<T> {
    let mut file = File::open(BTF_PATH)?;
    let length = file.metadata()?.len() as usize;
    // SAFETY: a new mapping, at an address of the kernel's choosing.
    let start = unsafe { libc::mmap(ptr::null_mut(), length, libc::PROT_READ, libc::MAP_PRIVATE, file.as_raw_fd(), 0) };
    if start == libc::MAP_FAILED {
        let mut bytes = Vec::with_capacity(length);
        file.read_to_end(&mut bytes)?;
        return Ok(work(&bytes));
    }
    // SAFETY: the kernel never changes these bytes, and `work` cannot keep them.
    let done = work(unsafe { slice::from_raw_parts(start.cast(), length) });
    // SAFETY: nothing refers to the mapping any more.
    unsafe { libc::munmap(start, length) };
    Ok(done)
}

/// aya's only constructor parses all of the kernel's types, for 35 ms, and the probes have no use for them.
/// So it runs on a thread that has given up opening files; if that cannot be arranged, it is merely slower.
pub fn loader_without_them<'a>() -> EbpfLoader<'a> {
    let blindly = || {
        forgo_opening_files();
        EbpfLoader::new()
    };
    let made = thread::scope(|scope| thread::Builder::new().spawn_scoped(scope, blindly).ok()?.join().ok());
    let mut loader = made.unwrap_or_default();
    loader.btf(None);
    loader
}

/// Concerns the calling thread alone.
fn forgo_opening_files() {
    let step = |code: u32, k: u32, jf: u8| sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ | BPF_K, libc::SYS_openat as u32, 1),
        step(BPF_RET | BPF_K, libc::SECCOMP_RET_ERRNO | libc::ENOENT as u32, 0),
        step(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let filter = sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    let _ = nix::sys::prctl::set_no_new_privs();
    // SAFETY: the kernel copies the filter, which outlives the call.
    unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::c_ulong::from(libc::SECCOMP_MODE_FILTER), &raw const filter) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loader_leaves_its_caller_as_it_was() {
        let fetters = || {
            let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
            status.lines().filter(|it| it.starts_with("Seccomp") || it.starts_with("NoNewPrivs")).collect::<String>()
        };
        let before = fetters();
        loader_without_them();
        assert_eq!(fetters(), before);
    }
}
