//! Project chores: `cargo xtask --help`.

mod bench;
mod command;
mod dist;
mod probes;
mod vm;

use std::path::Path;

use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Rebuild the embedded probe objects, or check that they are current.
    Probes(probes::Options),
    /// Measure what recording and checking cost.
    Bench(bench::Options),
    /// Build the static binary, a tarball, a Debian package and the crates, in target/dist.
    Dist(dist::Options),
    /// Run the kernel tests on Debian's kernels, in QEMU.
    Vm(vm::Options),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Probes(options) => probes::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::Dist(options) => dist::run(&options),
        Task::Vm(options) => vm::run(&options),
    }
}

/// The top of the checkout.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the workspace")
}
