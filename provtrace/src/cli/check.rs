use std::path::Path;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Options {}

pub fn run(_: Options) -> anyhow::Result<ExitCode> {
    anyhow::bail!("not built yet")
}

/// The few lines that `run` prints when the command ends.
pub fn short_verdict(_record: &Path) -> anyhow::Result<String> {
    anyhow::bail!("not built yet")
}
