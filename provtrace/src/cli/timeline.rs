use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Options {}

pub fn run(_: Options) -> anyhow::Result<ExitCode> {
    anyhow::bail!("not built yet")
}
