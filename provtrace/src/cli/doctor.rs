//! `provtrace doctor`

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use procfs::KernelVersion;
use serde::Serialize;

use super::output::{self, Format};
use crate::launch::Privilege;
use crate::probe::{self, BTF_PATH, kernel_release};
use crate::recorder::self_test;
use crate::text::printable;

/// The first release of Linux itself with all that the probes use.
const USUAL_KERNEL: (u8, u8) = (5, 15);

#[derive(clap::Args)]
pub struct Options {
    /// How to print the answer
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Diagnosis {
    checks: Vec<Check>,
    levels: [Level; 3],
    /// The other backend, unless the probes are known to work. It decides neither the levels nor the exit status.
    #[serde(skip_serializing_if = "Option::is_none")]
    ptrace: Option<Check>,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    result: Finding,
    detail: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Finding {
    Ok,
    Failed,
    Skipped,
}

#[derive(Serialize)]
struct Level {
    level: &'static str,
    /// `None` if only the self-test could tell.
    available: Option<bool>,
    proves: &'static str,
}

pub fn run(options: Options) -> Result<ExitCode> {
    let held = Privilege::held();
    let (self_test, loaded) = self_test(held);
    let checks = vec![kernel(&kernel_release(), loaded), btf(), privilege(held), self_test];
    let has = |finding| checks.iter().any(|check| check.result == finding);
    let can_record = if has(Finding::Failed) { Some(false) } else { (!has(Finding::Skipped)).then_some(true) };
    let levels = [
        ("claimed", Some(true), "what the transcript says was called and returned"),
        ("checked", Some(true), "what is on disk and in git now"),
        ("proven", can_record, "which process ran, read, wrote, moved or removed what, and how it exited"),
    ];
    let levels = levels.map(|(level, available, proves)| Level { level, available, proves });
    let diagnosis = Diagnosis { checks, levels, ptrace: (can_record != Some(true)).then(ptrace) };
    match options.format {
        Format::Json => output::print_json(&diagnosis)?,
        Format::Text => print(&diagnosis)?,
    }
    Ok(ExitCode::from(u8::from(can_record == Some(false))))
}

fn check(name: &'static str, outcome: Result<String, String>) -> Check {
    let result = if outcome.is_ok() { Finding::Ok } else { Finding::Failed };
    Check { name, result, detail: outcome.unwrap_or_else(|detail| detail) }
}

/// `loaded` is `None` if the kernel was not asked to take the probes. Its number fails nothing, since distributions
/// bring newer features to kernels that keep an old one.
fn kernel(release: &str, loaded: Option<bool>) -> Check {
    let (major, minor) = USUAL_KERNEL;
    let is_recent =
        release.parse::<KernelVersion>().is_ok_and(|version| version >= KernelVersion::new(major, minor, 0));
    let (result, remark) = match loaded {
        Some(true) => (Finding::Ok, "; the probes load".to_owned()),
        Some(false) => (Finding::Failed, "; the probes do not load".to_owned()),
        None if is_recent => (Finding::Ok, String::new()),
        None => {
            (Finding::Skipped, format!("; only the self-test can tell whether it has the features of {major}.{minor}"))
        }
    };
    Check { name: "kernel", result, detail: format!("Linux {release}, {}{remark}", std::env::consts::ARCH) }
}

fn btf() -> Check {
    let missing = || format!("{BTF_PATH} is missing; use a kernel built with CONFIG_DEBUG_INFO_BTF, and mount /sys");
    check("btf", Path::new(BTF_PATH).exists().then(|| BTF_PATH.to_owned()).ok_or_else(missing))
}

fn privilege(held: Privilege) -> Check {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let has_sudo = || std::env::split_paths(&path).any(|folder| folder.join("sudo").is_file());
    let outcome = match held {
        Privilege::Root => Ok("root"),
        Privilege::Capabilities => Ok("capabilities, without root"),
        Privilege::None if has_sudo() => Ok("none, so `run` will call sudo"),
        Privilege::None => Err("none, and there is no sudo; run as root, or grant CAP_BPF and CAP_PERFMON"),
    };
    check("privilege", outcome.map(str::to_owned).map_err(str::to_owned))
}

/// Also whether the kernel took the probes, if it came to that.
fn self_test(held: Privilege) -> (Check, Option<bool>) {
    if held == Privilege::None {
        let detail = r#"run `sudo "$(command -v provtrace)" doctor` for it"#.into();
        return (Check { name: "self_test", result: Finding::Skipped, detail }, None);
    }
    let outcome = self_test::run();
    let loaded = match outcome.as_ref().map_err(|error| error.downcast_ref()) {
        Ok(_) => Some(true),
        Err(Some(probe::Error::UnknownKernel(_) | probe::Error::Refused(_))) => Some(false),
        Err(_) => None,
    };
    let passed = |processes| format!("recorded {processes} processes, with their reads, writes, rename and status");
    (check("self_test", outcome.map(passed).map_err(|error| format!("{error:#}"))), loaded)
}

fn ptrace() -> Check {
    let passed = |_| "`provtrace run --backend ptrace` works here, and reaches `proven` too".to_owned();
    check("ptrace", self_test::run_with_ptrace().map(passed).map_err(|error| format!("{error:#}")))
}

fn write_check(out: &mut impl Write, Check { name, result, detail }: &Check) -> std::io::Result<()> {
    let mark = mark((*result != Finding::Skipped).then_some(*result == Finding::Ok));
    let lines: Vec<_> = detail.lines().map(printable).collect();
    writeln!(out, "{mark} {:<10} {}", name.replace('_', "-"), lines.join("\n             "))
}

fn print(diagnosis: &Diagnosis) -> std::io::Result<()> {
    let mut out = output::stdout();
    diagnosis.checks.iter().try_for_each(|check| write_check(&mut out, check))?;
    writeln!(out, "\nLevels of evidence on this machine:")?;
    for Level { level, available, proves } in &diagnosis.levels {
        writeln!(out, "{} {level:<10} {proves}", mark(*available))?;
    }
    if let Some(ptrace) = &diagnosis.ptrace {
        writeln!(out, "\nWithout eBPF:")?;
        write_check(&mut out, ptrace)?;
    }
    out.flush()
}

fn mark(is_good: Option<bool>) -> char {
    is_good.map_or('?', |is_good| if is_good { '✓' } else { '✗' })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_loads_decides_and_a_number_fails_nothing() {
        for (release, untried) in [
            ("5.14.0-427.13.1.el9_4.x86_64", Finding::Skipped),
            ("custom", Finding::Skipped),
            ("5.15.0-91-generic", Finding::Ok),
            ("7.3.0", Finding::Ok),
        ] {
            let results = [Some(true), Some(false), None].map(|loaded| kernel(release, loaded).result);
            assert!(results == [Finding::Ok, Finding::Failed, untried], "{release}");
        }
    }
}
