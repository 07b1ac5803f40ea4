//! What the probes are told of the running kernel.

use provtrace_common::calls::Table;
use provtrace_common::layout::{ABSENT, Field, Layout};
use provtrace_common::{Ancestry, Settings, TRACEPOINTS};

use super::btf::Btf;
use super::{Error, calls, kernel_release, uring};

/// An event is lost only while each of them lies preempted on the same core.
const COPIES: u32 = 3;

/// Whom the probes are to follow.
#[derive(Clone, Copy)]
pub struct Enrolment {
    pub ticket: u64,
    pub salt: u64,
    /// See `Ancestry::pid`.
    pub ancestor: u32,
}

pub struct Fit {
    pub settings: Settings,
    pub ancestor: Ancestry,
    pub layout: Layout,
    pub table: Box<Table>,
    pub points: Vec<Point>,
    /// What `Blanks::cast` needs, or `None` if the kernel is too old for the direct probes.
    pub cast: Option<(u32, u32)>,
    /// What `Blanks::cookie` needs, if one program can serve every point: cookies tell them apart (Linux 6.10), and no
    /// run of it keeps another out.
    pub cookie: Option<(u32, u32)>,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub program: &'static str,
    pub tracepoint: &'static str,
    pub copies: u32,
}

impl Fit {
    pub fn of(types: &[u8], Enrolment { ticket, salt, ancestor }: Enrolment) -> Result<Self, Error> {
        let btf = Btf::parse(types).ok_or_else(|| Error::UnknownKernel("BTF of a known form".to_owned()))?;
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
            ..bytemuck::Zeroable::zeroed()
        };
        let copies = if skips_preempted_programs(&btf) { COPIES } else { 1 };
        let mut points = TRACEPOINTS.map(|(program, tracepoint)| Point { program, tracepoint, copies }).to_vec();
        if let Some(submit) = ring_submit {
            let of_rings = [
                ("on_ring_submit", submit),
                ("on_ring_complete", "io_uring_complete"),
                ("on_ring_overflow", "io_uring_cqe_overflow"),
            ];
            points.extend(of_rings.map(|(program, tracepoint)| Point { program, tracepoint, copies: 1 }));
        }
        let cast = btf.function_id("bpf_rdonly_cast").zip(btf.struct_id("timespec64"));
        let cookie = cookie_offsets(&btf).filter(|_| copies == 1);
        Ok(Self { settings, ancestor: ancestry(&btf, ancestor)?, layout: layout(&btf)?, table, points, cast, cookie })
    }
}

/// Linux 7 preempts programs. Until `bpf_run_ctx` named its program, it guarded against recursion by core, not by
/// task. A wrong answer costs time or a gap, and never hides a loss.
fn skips_preempted_programs(btf: &Btf) -> bool {
    let major = kernel_release().split('.').next().and_then(|major| major.parse::<u32>().ok());
    major >= Some(7) && btf.offset("bpf_run_ctx.prog").is_none()
}

fn cookie_offsets(btf: &Btf) -> Option<(u32, u32)> {
    btf.offset("bpf_raw_tp_link.cookie")?;
    let cookie = btf.offset("bpf_trace_run_ctx.bpf_cookie")?.checked_sub(btf.offset("bpf_trace_run_ctx.run_ctx")?)?;
    Some((btf.offset("task_struct.bpf_ctx")?, cookie))
}

fn ancestry(btf: &Btf, pid: u32) -> Result<Ancestry, Error> {
    let mut ancestry: Ancestry = bytemuck::Zeroable::zeroed();
    let offset = |path: &str| btf.offset(path).ok_or_else(|| Error::UnknownKernel(path.to_owned()));
    if pid != 0 {
        ancestry.pid = pid;
        (ancestry.parent, ancestry.leader) = (offset("task_struct.real_parent")?, offset("task_struct.group_leader")?);
        (ancestry.saved_user, ancestry.saved_group) = (offset("cred.suid")?, offset("cred.sgid")?);
    }
    Ok(ancestry)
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
