//! `provtrace completions` and `provtrace man`.

use std::io::Write;
use std::process::ExitCode;

use clap::CommandFactory;
use clap_mangen::Man;

use super::{Cli, output};

fn print(bytes: &[u8]) -> anyhow::Result<ExitCode> {
    let mut out = output::stdout();
    out.write_all(bytes).and_then(|()| out.flush())?;
    Ok(ExitCode::SUCCESS)
}

pub fn completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "provtrace", &mut script);
    print(&script)
}

/// One page, with a section for each command.
pub fn man() -> anyhow::Result<ExitCode> {
    let (mut cli, mut page) = (Cli::command().disable_help_subcommand(true), Vec::new());
    cli.build();
    let top = Man::new(cli.clone());
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    top.render_options_section(&mut page)?;
    for command in cli.get_subcommands().filter(|command| !command.is_hide_set()) {
        let (part, mut section) = (Man::new(command.clone()), Vec::new());
        part.render_description_section(&mut section)?;
        part.render_synopsis_section(&mut section)?;
        part.render_options_section(&mut section)?;
        if command.get_after_help().is_some() {
            part.render_extra_section(&mut section)?;
        }
        let section = String::from_utf8(section)?
            .replace(".SH DESCRIPTION\n", "")
            .replace(".SH EXTRA", ".PP")
            .replace(".SH ", ".SS ");
        write!(page, ".SH \"PROVTRACE {}\"\n{section}", command.get_name().to_uppercase())?;
    }
    print(&page)
}
