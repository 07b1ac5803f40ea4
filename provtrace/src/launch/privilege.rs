//! What provtrace may do beyond its user's rights, and giving that up.

use std::sync::LazyLock;

use nix::errno::Errno;
use nix::unistd::Uid;

const SYS_ADMIN: u64 = 1 << 21;
const SYS_NICE: u64 = 1 << 23;
const PERFMON: u64 = 1 << 38;
const BPF: u64 = 1 << 39;

/// What lets this process load the probes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Privilege {
    Root,
    Capabilities,
    None,
}

impl Privilege {
    /// What the process was started with, whatever it has given up since.
    pub fn held() -> Self {
        static AT_START: LazyLock<Privilege> = LazyLock::new(|| {
            let held = Sets::get().map_or(0, |sets| sets.permitted);
            if Uid::effective().is_root() {
                Privilege::Root
            } else if held & SYS_ADMIN != 0 || held & (PERFMON | BPF) == PERFMON | BPF {
                Privilege::Capabilities
            } else {
                Privilege::None
            }
        });
        *AT_START
    }
}

/// What a process still needs capabilities for.
#[derive(Clone, Copy)]
pub enum Need {
    Loading,
    /// Before Linux 5.19, even reading a map may take `CAP_BPF`.
    Draining,
    Nothing,
}

/// Gives up every other capability for good. No program that this process runs inherits any.
pub(super) fn keep_only(need: Need) -> nix::Result<()> {
    let held = Sets::get()?.permitted;
    // Older container engines grant only the capability that these two were split from.
    let stand_in = if held & (PERFMON | BPF) == PERFMON | BPF { 0 } else { SYS_ADMIN };
    let kept = held
        & match need {
            Need::Loading => BPF | PERFMON | SYS_NICE | stand_in,
            Need::Draining => BPF | SYS_NICE | stand_in,
            Need::Nothing => 0,
        };
    Sets { effective: kept, permitted: kept }.set()
}

struct Sets {
    effective: u64,
    permitted: u64,
}

impl Sets {
    fn get() -> nix::Result<Self> {
        let mut halves = [[0; 3]; 2];
        Self::call(libc::SYS_capget, &mut halves)?;
        let whole = |set: usize| u64::from(halves[1][set]) << 32 | u64::from(halves[0][set]);
        Ok(Self { effective: whole(0), permitted: whole(1) })
    }

    /// Empties the inheritable set too, and with it the ambient one.
    fn set(self) -> nix::Result<()> {
        let half = |shift: u32| [(self.effective >> shift) as u32, (self.permitted >> shift) as u32, 0];
        Self::call(libc::SYS_capset, &mut [half(0), half(32)])
    }

    fn call(number: libc::c_long, halves: &mut [[u32; 3]; 2]) -> nix::Result<()> {
        const VERSION_3: u32 = 0x2008_0522;
        let mut header = [VERSION_3, 0];
        // SAFETY: the arrays have the layout of one `cap_user_header_t` and two `cap_user_data_t`.
        Errno::result(unsafe { libc::syscall(number, header.as_mut_ptr(), halves.as_mut_ptr()) }).map(drop)
    }
}
