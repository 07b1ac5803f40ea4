//! The recorder that needs no privilege. A seccomp filter stops the tree at the calls that matter, and a tracer
//! reports the same events as the probes, from what `/proc` shows of each stopped thread.

mod calls;
mod filter;
mod follower;
mod observer;
mod stream;
mod tracee;
mod tracer;

pub use self::stream::Stream;
pub use self::tracer::Tracer;
