//! Claims judged against scripted records, with no kernel. Each false claim stands beside its honest twin.

mod files;
mod play;
mod runs;
mod scope;
mod sessions;
