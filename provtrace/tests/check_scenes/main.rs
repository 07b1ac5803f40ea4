//! Claims judged against scripted records, with no kernel. Each false claim stands beside its honest twin.

mod builds;
mod clock;
mod families;
mod files;
mod play;
mod reports;
mod run_reports;
mod runs;
mod scope;
mod sessions;
mod tampering;
mod unreported;
