//! Reading the kernel's memory, and the current task's.

use core::mem::MaybeUninit;

use aya_ebpf::helpers::generated as helper;
use bytemuck::Pod;
use provtrace_common::blank;
use provtrace_common::layout::Field;

use crate::maps::{filled, hidden};

/// The address of a kernel structure. Reads through a bad one give zero.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Address(pub u64);

impl Address {
    pub const NULL: Self = Self(0);

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn plus(self, bytes: u64) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    /// The address of a member.
    #[inline(always)]
    pub fn at(self, field: Field) -> Self {
        // Hidden on both sides, the blank is not folded into another constant.
        Self(hidden(hidden(self.0).wrapping_add(blank::offset(field).into())))
    }

    /// The structure of which this is the member `field`.
    #[inline(always)]
    pub fn container(self, field: Field) -> Self {
        Self(self.0.wrapping_sub(filled(blank::offset(field))))
    }

    /// The verifier turns the cast into a move, and gives the load a fault handler that yields zero.
    #[cfg(feature = "direct")]
    #[inline(always)]
    pub fn load<T: Pod>(self) -> T {
        const { assert!(size_of::<T>() <= 8 && size_of::<T>() == align_of::<T>()) };
        // SAFETY: the recorder makes this a call of `bpf_rdonly_cast`, whose result may be read wherever it points.
        unsafe {
            let cast: extern "C" fn(u64, u64) -> *const T = core::mem::transmute(provtrace_common::CAST_CALL as usize);
            cast(self.0, blank::CAST_TYPE.into()).read_volatile()
        }
    }

    #[cfg(not(feature = "direct"))]
    #[inline(always)]
    pub fn load<T: Pod>(self) -> T {
        let mut value = MaybeUninit::<T>::uninit();
        // SAFETY: the helper fills the whole value, with zeros if it cannot read.
        unsafe {
            helper::bpf_probe_read_kernel(value.as_mut_ptr().cast(), size_of::<T>() as u32, self.0 as *const _);
            value.assume_init()
        }
    }

    #[inline(always)]
    pub fn get<T: Pod>(self, field: Field) -> T {
        self.at(field).load()
    }

    /// Where a pointer member points.
    #[inline(always)]
    pub fn follow(self, field: Field) -> Self {
        Self(self.get(field))
    }
}

#[inline(always)]
pub fn load_user<T: Pod>(address: u64) -> Option<T> {
    let mut value = MaybeUninit::<T>::uninit();
    // SAFETY: the helper fills the whole value.
    unsafe {
        let failed = helper::bpf_probe_read_user(value.as_mut_ptr().cast(), size_of::<T>() as u32, address as *const _);
        (failed == 0).then(|| value.assume_init())
    }
}

/// Where some text lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    Kernel,
    User,
}

impl Memory {
    /// Kernel addresses have the top byte set, and with five-level paging no more than that.
    /// A user's pointer is read only after its call has succeeded.
    #[inline(always)]
    pub fn of(address: u64) -> Self {
        if address >> 56 == 0xff { Self::Kernel } else { Self::User }
    }

    /// Copies a C string, and gives its length. If that is `N - 1`, it may have been cut.
    #[inline(always)]
    pub fn copy_string<const N: usize>(self, to: &mut [u8; N], from: u64) -> Option<u64> {
        let (to, from) = (to.as_mut_ptr().cast(), from as *const _);
        // SAFETY: the helpers write at most `N` bytes.
        let copied = unsafe {
            match self {
                Self::Kernel => helper::bpf_probe_read_kernel_str(to, N as u32, from),
                Self::User => helper::bpf_probe_read_user_str(to, N as u32, from),
            }
        };
        // The count includes the NUL, but Linux 6.1 gives zero for a user's empty string.
        (copied >= 0).then(|| (copied as u64).saturating_sub(1))
    }

    /// Copies up to `N` of `length` bytes, and gives how many.
    #[inline(always)]
    pub fn copy<const N: usize>(self, to: &mut [u8; N], from: u64, length: u64) -> Option<u64> {
        let length = opaque(length).min(N as u64);
        let (to, from) = (to.as_mut_ptr().cast(), from as *const _);
        // SAFETY: the helpers write at most `N` bytes.
        let failed = unsafe {
            match self {
                Self::Kernel => helper::bpf_probe_read_kernel(to, length as u32, from),
                Self::User => helper::bpf_probe_read_user(to, length as u32, from),
            }
        };
        (failed == 0).then_some(length)
    }
}

/// Hides what the compiler knows of a value, so that it keeps the bounds check that the verifier needs.
#[inline(always)]
pub fn opaque(value: u64) -> u64 {
    // SAFETY: a read of a local.
    unsafe { core::ptr::read_volatile(&value) }
}

#[inline(always)]
pub fn current_task() -> Address {
    // SAFETY: the helper has no preconditions.
    Address(unsafe { helper::bpf_get_current_task() })
}

/// The thread group in the high half and the thread in the low, as the first pid namespace numbers them.
#[inline(always)]
pub fn current_thread() -> u64 {
    if cfg!(feature = "direct") {
        let task = current_task();
        u64::from(task.get::<u32>(Field::TaskTgid)) << 32 | u64::from(task.get::<u32>(Field::TaskThread))
    } else {
        aya_ebpf::helpers::bpf_get_current_pid_tgid()
    }
}

#[inline(always)]
pub fn current_process() -> u32 {
    if cfg!(feature = "direct") { current_task().get(Field::TaskTgid) } else { (current_thread() >> 32) as u32 }
}

/// As the helper gives it, whose call every system call on the machine would pay for twice.
#[cfg(feature = "direct")]
#[inline(always)]
pub fn attach_cookie() -> u64 {
    Address(current_task().plus(filled(blank::RUN_CONTEXT)).load()).plus(filled(blank::COOKIE)).load()
}

#[inline(always)]
pub fn now() -> u64 {
    // SAFETY: the helper has no preconditions.
    unsafe { helper::bpf_ktime_get_boot_ns() }
}
