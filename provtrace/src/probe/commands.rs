//! The commands of `bpf(2)` that aya has only inside its loader.
//!
//! Before aya 0.15, which needs Rust 1.98, that loader parses all the kernel's types, and the probes need none.

use std::ffi::CString;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use aya_obj::Function;
use aya_obj::generated::{bpf_attr, bpf_cmd, bpf_insn, bpf_prog_info, bpf_prog_type};

const LOG_BYTES: usize = 16 << 20;

pub fn load_types(btf: &[u8]) -> io::Result<OwnedFd> {
    let mut request = empty();
    request.__bindgen_anon_7.btf = btf.as_ptr() as u64;
    request.__bindgen_anon_7.btf_size = btf.len() as u32;
    open(bpf_cmd::BPF_BTF_LOAD, &mut request)
}

/// Sets the one value of a map, for good. `value` must be as long as the map's.
pub fn fix_value(map: BorrowedFd, value: &[u8]) -> io::Result<()> {
    let (mut freeze, key) = (empty(), 0_u32);
    freeze.__bindgen_anon_2.map_fd = map.as_raw_fd() as u32;
    let mut update = freeze;
    update.__bindgen_anon_2.key = &raw const key as u64;
    update.__bindgen_anon_2.__bindgen_anon_1.value = value.as_ptr() as u64;
    run(bpf_cmd::BPF_MAP_UPDATE_ELEM, &mut update)?;
    run(bpf_cmd::BPF_MAP_FREEZE, &mut freeze).map(drop)
}

/// Has the verifier check `code`, which is that of `function`. Why it refuses goes to the debug log.
pub fn load_program(function: &Function, code: &[bpf_insn], types: BorrowedFd) -> io::Result<OwnedFd> {
    let (functions, lines) = (function.func_info.func_info_bytes(), function.line_info.line_info_bytes());
    let mut request = empty();
    // SAFETY: every member of the union is plain integers.
    let program = unsafe { &mut request.__bindgen_anon_3 };
    program.prog_type = bpf_prog_type::BPF_PROG_TYPE_RAW_TRACEPOINT as u32;
    (program.insns, program.insn_cnt) = (code.as_ptr() as u64, code.len() as u32);
    program.license = c"Dual MIT/GPL".as_ptr() as u64;
    program.prog_name[..15].iter_mut().zip(function.name.bytes()).for_each(|(to, byte)| *to = byte as _);
    program.prog_btf_fd = types.as_raw_fd() as u32;
    (program.func_info, program.func_info_cnt) = (functions.as_ptr() as u64, function.func_info.len() as u32);
    program.func_info_rec_size = function.func_info_rec_size as u32;
    let loaded = open(bpf_cmd::BPF_PROG_LOAD, &mut request);
    if loaded.is_err() && log::log_enabled!(log::Level::Debug) {
        let mut reasons = vec![0_u8; LOG_BYTES];
        // SAFETY: as above.
        let program = unsafe { &mut request.__bindgen_anon_3 };
        (program.line_info, program.line_info_cnt) = (lines.as_ptr() as u64, function.line_info.len() as u32);
        program.line_info_rec_size = function.line_info_rec_size as u32;
        (program.log_level, program.log_buf, program.log_size) = (1, reasons.as_mut_ptr() as u64, LOG_BYTES as u32);
        let _ = open(bpf_cmd::BPF_PROG_LOAD, &mut request);
        log::debug!("{}", String::from_utf8_lossy(&reasons).trim_end_matches('\0'));
    }
    loaded
}

/// The program stays attached until the link that this returns is closed. Before Linux 6.10 `cookie` must be zero.
pub fn attach(program: BorrowedFd, tracepoint: &str, cookie: u64) -> io::Result<OwnedFd> {
    let (mut request, name) = (empty(), CString::new(tracepoint)?);
    request.raw_tracepoint.name = name.as_ptr() as u64;
    request.raw_tracepoint.prog_fd = program.as_raw_fd() as u32;
    request.raw_tracepoint.cookie = cookie;
    open(bpf_cmd::BPF_RAW_TRACEPOINT_OPEN, &mut request)
}

/// How often the kernel has skipped a program.
pub fn skips(program: BorrowedFd) -> u64 {
    // SAFETY: plain integers.
    let (mut request, mut info) = (empty(), unsafe { std::mem::zeroed::<bpf_prog_info>() });
    request.info.bpf_fd = program.as_raw_fd() as u32;
    (request.info.info, request.info.info_len) = (&raw mut info as u64, size_of_val(&info) as u32);
    let _ = run(bpf_cmd::BPF_OBJ_GET_INFO_BY_FD, &mut request);
    info.recursion_misses
}

fn empty() -> bpf_attr {
    // SAFETY: plain integers.
    unsafe { std::mem::zeroed() }
}

fn open(command: bpf_cmd, request: &mut bpf_attr) -> io::Result<OwnedFd> {
    // SAFETY: these commands return a new descriptor.
    run(command, request).map(|fd| unsafe { OwnedFd::from_raw_fd(fd) })
}

fn run(command: bpf_cmd, request: &mut bpf_attr) -> io::Result<i32> {
    loop {
        // SAFETY: each caller keeps alive what its request points to, and gives the true lengths.
        let done = unsafe { libc::syscall(libc::SYS_bpf, command as u32, &raw mut *request, size_of::<bpf_attr>()) };
        match nix::errno::Errno::result(done) {
            // A signal, such as a stop, interrupts the verifier.
            Err(nix::errno::Errno::EAGAIN) if command == bpf_cmd::BPF_PROG_LOAD => {}
            done => return Ok(done? as i32),
        }
    }
}
