//! `provtrace completions` and `provtrace man`.

use std::io::Write;
use std::process::ExitCode;

use clap::CommandFactory;
use clap_mangen::Man;

use super::{Cli, output};

/// What belongs to no one command, in roff.
const CLOSING: &str = r#".SH "EXIT STATUS"
.TP
.B run
The command's own. 125 if recording could not start, and the command was not run; 126 and 127 as in a shell.
.TP
.B check
0 if there is no mismatch and no finding of severity error, else 1.
.TP
.B all but run
2 for bad usage or unreadable input.
.SH ENVIRONMENT
.TP
.B PROVTRACE_RECORD
The live record. \fBrun\fR sets it for its command, and it is then the default RECORD.
.TP
.B XDG_STATE_HOME
Records are kept in its folder provtrace. The default is ~/.local/state.
.TP
.B NO_COLOR
Turns colour off.
.SH FILES
.TP
.B provtrace.toml
The policy, at the top of the workspace.
"#;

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
    page.extend(CLOSING.as_bytes());
    print(&page)
}
