//! Small steps for the recorded closures.

use std::ffi::CString;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::fd::IntoRawFd;
use std::os::unix::ffi::OsStrExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::{Duration, Instant};

/// Makes a system call that must succeed.
macro_rules! call {
    ($number:ident $(, $argument:expr)*) => {{
        let result = $crate::sys::attempt(libc::$number, &[$($argument as i64),*]);
        assert!(result >= 0, "{}: {}", stringify!($number), std::io::Error::last_os_error());
        result
    }};
}
pub(crate) use call;

pub const CWD: i64 = libc::AT_FDCWD as i64;

pub fn attempt(number: libc::c_long, arguments: &[i64]) -> i64 {
    let [a, b, c, d, e, f] = std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
    unsafe { libc::syscall(number, a, b, c, d, e, f) }
}

/// The address of a C string that lives as long as the process.
pub fn text(path: impl AsRef<Path>) -> i64 {
    CString::new(path.as_ref().as_os_str().as_bytes()).unwrap().into_raw() as i64
}

pub fn reading(path: &str) -> i32 {
    File::open(path).unwrap().into_raw_fd()
}

pub fn updating(path: &str) -> i32 {
    OpenOptions::new().read(true).write(true).open(path).unwrap().into_raw_fd()
}

pub fn creating(path: &str) -> i32 {
    File::create(path).unwrap().into_raw_fd()
}

pub fn pipe() -> (i32, i32) {
    let (reader, writer) = io::pipe().unwrap();
    (reader.into_raw_fd(), writer.into_raw_fd())
}

pub fn take(fd: i32) -> Vec<u8> {
    let mut bytes = vec![0; 4096];
    let count = call!(SYS_read, fd, bytes.as_mut_ptr(), bytes.len());
    bytes.truncate(count as usize);
    bytes
}

pub fn put(fd: i32, bytes: &[u8]) {
    call!(SYS_write, fd, bytes.as_ptr(), bytes.len());
}

pub fn append(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
    OpenOptions::new().append(true).create(true).open(path).unwrap().write_all(bytes.as_ref()).unwrap();
}

/// Reads one file and writes another, in a process of its own.
pub fn derive(from: impl AsRef<Path>, to: impl AsRef<Path>) {
    apart(|| fs::write(to, fs::read(from).unwrap()).unwrap());
}

pub fn spawn(act: impl FnOnce()) -> i32 {
    match unsafe { libc::fork() } {
        0 => unsafe { libc::_exit(if catch_unwind(AssertUnwindSafe(act)).is_ok() { 0 } else { 101 }) },
        child => {
            assert!(child > 0, "fork: {}", io::Error::last_os_error());
            child
        }
    }
}

pub fn status_of(child: i32) -> i32 {
    let mut status = 0;
    assert_eq!(unsafe { libc::waitpid(child, &raw mut status, 0) }, child);
    if libc::WIFEXITED(status) { libc::WEXITSTATUS(status) } else { 128 + libc::WTERMSIG(status) }
}

pub fn join(child: i32) {
    assert_eq!(status_of(child), 0);
}

/// Runs `act` in a child, and waits for it.
pub fn apart(act: impl FnOnce()) {
    join(spawn(act));
}

pub fn pause(milliseconds: u64) {
    std::thread::sleep(Duration::from_millis(milliseconds));
}

pub fn wait_for(path: impl AsRef<Path>) {
    wait_until(&format!("{} appears", path.as_ref().display()), || path.as_ref().exists());
}

pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        pause(5);
    }
}

/// Reports a test as skipped, past the harness's capture of output.
pub fn skipped(why: &str) {
    let line = format!("skipped: {}: {why}\n", std::thread::current().name().unwrap_or_default());
    io::stderr().write_all(line.as_bytes()).unwrap();
}
