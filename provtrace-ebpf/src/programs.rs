//! The entry points: a program for each tracepoint, and one that can serve them all.

use aya_ebpf::macros::raw_tracepoint;
use aya_ebpf::programs::RawTracePointContext;

use crate::{process, syscall, uring};

/// Each program is given as its name, and its work with the numbers of the tracepoint's arguments that it takes.
macro_rules! programs {
    ($($program:ident => $module:ident::$work:ident($($argument:literal),*);)*) => {
        $(
            #[raw_tracepoint]
            #[inline(always)]
            pub fn $program(_context: RawTracePointContext) -> i32 {
                $module::$work($(_context.arg::<u64>($argument)),*)
            }
        )*

        /// The verifier checks the code that programs share again for each, and here only once.
        #[cfg(feature = "direct")]
        #[raw_tracepoint]
        #[inline(always)]
        pub fn on_any(context: RawTracePointContext) -> i32 {
            use aya_ebpf::EbpfContext;
            let cookie = crate::kernel::attach_cookie();
            // Tracepoints differ in their number of arguments, so these are read as any kernel memory is.
            let arguments = crate::kernel::Address(context.as_ptr() as u64);
            $(
                if cookie == const { provtrace_common::cookie_of(stringify!($program)) } {
                    return $module::$work($(arguments.plus(8 * $argument).load::<u64>()),*);
                }
            )*
            0
        }
    };
}

programs! {
    on_call => syscall::called(0, 1);
    on_return => syscall::returned(0, 1);
    on_fork => process::forked(1);
    on_exec => process::loaded(2);
    on_exit => process::exited();
    on_ring_submit => uring::took(0);
    on_ring_complete => uring::answered(1);
    on_ring_overflow => uring::overflowed();
}
