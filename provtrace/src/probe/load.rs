//! Fits the embedded probes to the running kernel, and attaches them.

use std::io;

use aya::programs::RawTracePoint;
use aya::{Ebpf, EbpfLoader, VerifierLogLevel};
use provtrace_common::Settings;
use provtrace_common::layout::{ABSENT, Field, Layout};

use super::btf::Btf;
use super::{BTF_PATH, Options, calls, kernel_release, uring};

/// Built by `cargo xtask probes`.
static OBJECT: &[u8] = aya::include_bytes_aligned!("probes.bpf.o");

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "cannot read the kernel's types from {BTF_PATH}: {0}\n\
         Use a kernel built with CONFIG_DEBUG_INFO_BTF=y, as those of current distributions are; in a container, mount /sys."
    )]
    NoBtf(io::Error),
    #[error("kernel {release} has no {0}\nprovtrace needs Linux 5.15 or later; if this is newer, look for a newer provtrace.", release = kernel_release())]
    UnknownKernel(String),
    #[error(
        "the kernel does not allow this process to load eBPF programs\n\
         Run it with sudo, or with CAP_BPF and CAP_PERFMON. A container must be given both, and may not be in a user namespace."
    )]
    NotPermitted,
    #[error("kernel {release} refused the probes: {0}\nprovtrace needs Linux 5.15 or later. Add -v for the verifier's log.", release = kernel_release())]
    Refused(String),
}

impl Error {
    pub(super) fn refusal(error: impl std::error::Error + Send + Sync + 'static) -> Self {
        let error = anyhow::Error::new(error);
        let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
        if causes.any(|cause| cause.raw_os_error() == Some(libc::EPERM)) {
            return Self::NotPermitted;
        }
        let text = format!("{error:#}");
        log::debug!("{text}");
        Self::Refused(text.lines().next().unwrap_or_default().to_owned())
    }
}

/// Loads and attaches every program. The probes trace nobody until a process presents `ticket`.
pub(super) fn load(options: &Options, ticket: u64, salt: u64) -> Result<Ebpf, Error> {
    let bytes = std::fs::read(BTF_PATH).map_err(Error::NoBtf)?;
    let btf = Btf::parse(&bytes).ok_or_else(|| Error::UnknownKernel("BTF of a known form".to_owned()))?;
    let ring_submit = uring::submit_tracepoint(&btf);
    let mut table = calls::table(&btf, ring_submit.is_some()).map_err(Error::UnknownKernel)?;
    uring::fill(&mut table, &btf);
    let request_flag = |name| btf.enumerator(name).and_then(|bit| 1_u32.checked_shl(bit)).unwrap_or(0);
    let settings = Settings {
        ticket,
        salt,
        compat_mask: calls::COMPAT_MASK,
        ring_fixed_file: request_flag("REQ_F_FIXED_FILE_BIT"),
        ring_skips_completion: request_flag("REQ_F_CQE_SKIP_BIT"),
        ring_multishot: request_flag("REQ_F_APOLL_MULTISHOT_BIT"),
        verbose: options.verbose.into(),
    };
    let layout = layout(&btf)?;
    let mut ebpf = EbpfLoader::new()
        .btf(None)
        .verifier_log_level(if options.verbose { VerifierLogLevel::default() } else { VerifierLogLevel::DISABLE })
        .override_global("SETTINGS", bytemuck::bytes_of(&settings), true)
        .override_global("LAYOUT", bytemuck::cast_slice::<_, u8>(&layout), true)
        .override_global("CALLS", bytemuck::cast_slice::<_, u8>(&table[..]), true)
        .map_max_entries("EVENTS", options.ring_bytes)
        .map_max_entries("TREE", options.most_processes)
        .load(OBJECT)
        .map_err(Error::refusal)?;

    let mut points = vec![
        ("on_exit", "sched_process_exit"),
        ("on_fork", "sched_process_fork"),
        ("on_exec", "sched_process_exec"),
        ("on_call", "sys_enter"),
        ("on_return", "sys_exit"),
    ];
    if let Some(submit) = ring_submit {
        points.extend([
            ("on_ring_submit", submit),
            ("on_ring_complete", "io_uring_complete"),
            ("on_ring_overflow", "io_uring_cqe_overflow"),
        ]);
    }
    for (name, point) in points {
        let program: &mut RawTracePoint =
            ebpf.program_mut(name).expect("the object has it").try_into().map_err(Error::refusal)?;
        program.load().map_err(Error::refusal)?;
        program.attach(point).map_err(Error::refusal)?;
        let verified = program.info().ok().and_then(|info| info.verified_instruction_count());
        log::debug!("attached {name} to {point}; the verifier followed {} instructions", verified.unwrap_or(0));
    }
    Ok(ebpf)
}

fn layout(btf: &Btf) -> Result<Layout, Error> {
    let mut layout = [ABSENT; _];
    for (offset, field) in layout.iter_mut().zip(Field::ALL) {
        let paths = field.paths();
        match paths.iter().find_map(|path| btf.offset(path.trim_start_matches('?'))) {
            Some(found) => *offset = found,
            None if paths[0].starts_with('?') => {}
            None => return Err(Error::UnknownKernel(paths[0].to_owned())),
        }
    }
    Ok(layout)
}
