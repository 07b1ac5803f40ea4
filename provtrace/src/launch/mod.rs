//! Starts the command as the user, and passes on signals, the terminal and the status.
//!
//! Everything here forks without `exec`, so the calling process must have one thread.

mod account;
mod caller;
mod command;
mod elevate;
mod elevator;
mod helper;
mod inherited;
mod invoker;
mod privilege;
mod relay;

pub use command::{Launch, NotExecuted, Waiting};
pub(crate) use elevate::sudo_needs_no_password;
pub use elevate::through_sudo;
pub(crate) use helper::fork_apart;
pub use helper::{fork_helper, let_go_of};
pub use inherited::Inherited;
pub use invoker::Invoker;
pub(crate) use invoker::user_variable;
pub use privilege::{Need, Privilege};
pub use relay::{Relay, leave_as};
