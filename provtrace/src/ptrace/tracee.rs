//! One traced thread: what ptrace does to it, and its memory.

use std::io::IoSliceMut;

use bytemuck::Pod;
use nix::errno::Errno;
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

const PAGE: u64 = 4096;
/// Most paths fit.
const FIRST_READ: u64 = 256;

/// nix's own functions cannot pass a real-time signal on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tracee(pub i32);

impl Tracee {
    /// Follows it and all its descendants. They die with the tracer, since without one they could not even write.
    pub fn seize(self) -> nix::Result<()> {
        let births = libc::PTRACE_O_TRACEFORK | libc::PTRACE_O_TRACEVFORK | libc::PTRACE_O_TRACECLONE;
        let calls = libc::PTRACE_O_TRACEEXEC | libc::PTRACE_O_TRACESECCOMP | libc::PTRACE_O_TRACESYSGOOD;
        // SAFETY: this request takes no pointer.
        unsafe { self.ask(libc::PTRACE_SEIZE, 0, (births | calls | libc::PTRACE_O_EXITKILL) as usize) }
    }

    /// With the signal that it was about to get, or zero.
    pub fn resume(self, signal: i32) {
        self.let_go(libc::PTRACE_CONT, signal);
    }

    pub fn resume_until_return(self) {
        self.let_go(libc::PTRACE_SYSCALL, 0);
    }

    /// Leaves it stopped as job control would, until it gets SIGCONT.
    pub fn leave_stopped(self) {
        self.let_go(libc::PTRACE_LISTEN, 0);
    }

    /// It fails only if the thread has been killed, which the next wait tells.
    fn let_go(self, request: libc::c_uint, signal: i32) {
        // SAFETY: these requests take no pointer.
        let _ = unsafe { self.ask(request, 0, signal as usize) };
    }

    /// The new thread at a fork, or this one's former id at an `exec`.
    pub fn other_thread(self) -> nix::Result<Self> {
        let mut id: libc::c_ulong = 0;
        // SAFETY: the kernel writes one word.
        unsafe { self.ask(libc::PTRACE_GETEVENTMSG, 0, &raw mut id as usize) }?;
        Ok(Self(id as i32))
    }

    /// The architecture, number and arguments of the call at which the filter stopped it.
    pub fn call(self) -> nix::Result<(u32, u64, [u64; 6])> {
        let info = self.call_info(libc::PTRACE_SYSCALL_INFO_SECCOMP)?;
        // SAFETY: `op` names this member.
        Ok(unsafe { (info.arch, info.u.seccomp.nr, info.u.seccomp.args) })
    }

    /// What the call returns, or its error negated.
    pub fn result(self) -> nix::Result<i64> {
        let info = self.call_info(libc::PTRACE_SYSCALL_INFO_EXIT)?;
        // SAFETY: `op` names this member.
        Ok(unsafe { info.u.exit.sval })
    }

    fn call_info(self, stage: u8) -> nix::Result<libc::ptrace_syscall_info> {
        // SAFETY: all zeroes are valid, and the kernel writes no more than the size that it is given.
        let info = unsafe {
            let mut info: libc::ptrace_syscall_info = std::mem::zeroed();
            self.ask(libc::PTRACE_GET_SYSCALL_INFO, size_of_val(&info), &raw mut info as usize)?;
            info
        };
        if info.op == stage { Ok(info) } else { Err(Errno::EINVAL) }
    }

    /// # Safety
    /// If the request writes through `data`, that must point to room for it.
    unsafe fn ask(self, request: libc::c_uint, address: usize, data: usize) -> nix::Result<()> {
        // SAFETY: by this function's contract.
        Errno::result(unsafe { libc::ptrace(request, self.0, address, data) }).map(drop)
    }

    pub fn is_thread_of(self, process: u32) -> bool {
        // SAFETY: the call takes no pointers, and signal zero is not sent.
        Errno::result(unsafe { libc::syscall(libc::SYS_tgkill, process, self.0, 0) }) != Err(Errno::ESRCH)
    }

    pub fn read_into(self, address: u64, bytes: &mut [u8]) -> nix::Result<()> {
        let remote = RemoteIoVec { base: address as usize, len: bytes.len() };
        let count = process_vm_readv(Pid::from_raw(self.0), &mut [IoSliceMut::new(bytes)], &[remote])?;
        if count == remote.len { Ok(()) } else { Err(Errno::EFAULT) }
    }

    pub fn read<T: Pod>(self, address: u64) -> nix::Result<T> {
        let mut value = T::zeroed();
        self.read_into(address, bytemuck::bytes_of_mut(&mut value)).map(|()| value)
    }

    /// A null pointer gives an empty one.
    pub fn read_path(self, address: u64) -> nix::Result<Vec<u8>> {
        let mut text = Vec::new();
        while address != 0 && text.len() <= libc::PATH_MAX as usize {
            // The next page may not be mapped.
            let (known, next) = (text.len(), address.wrapping_add(text.len() as u64));
            text.resize(known + (PAGE - next % PAGE).min(FIRST_READ + known as u64) as usize, 0);
            self.read_into(next, &mut text[known..])?;
            if let Some(end) = memchr::memchr(0, &text[known..]) {
                text.truncate(known + end);
                break;
            }
        }
        Ok(text)
    }
}
