//! Builds what a release ships: a static binary, a tarball, a Debian package and the crates.

mod trial;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::command::{output, succeed};
use crate::root;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const CRATES: [&str; 2] = ["provtrace-common", "provtrace"];
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "bash-completion/completions/provtrace"),
    ("zsh", "zsh/vendor-completions/_provtrace"),
    ("fish", "fish/vendor_completions.d/provtrace.fish"),
];

#[derive(clap::Args)]
pub struct Options {
    /// Then unpack or install each in a temporary folder, and run the demo with it
    #[arg(long = "try")]
    tries: bool,
}

struct Release {
    binary: PathBuf,
    tarball: PathBuf,
    deb: PathBuf,
    crates: Vec<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let (folder, staging) = (root().join("target/dist"), tempfile::tempdir()?);
    let built = build()?;
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    let name = format!("provtrace-{VERSION}-{}-linux", std::env::consts::ARCH);
    let (binary, prefix) = (folder.join(&name), staging.path().join(&name));
    fs::copy(&built, &binary)?;
    lay_out(&built, &prefix)?;
    let tarball = folder.join(format!("{name}.tar.gz"));
    let mut tar = Command::new("tar");
    tar.args(["--sort=name", "--owner=0", "--group=0", "--numeric-owner", "-czf"]).arg(&tarball).arg(&name);
    succeed(tar.current_dir(&staging))?;
    let release = Release { binary, tarball, deb: deb(&prefix, &folder)?, crates: crates(&folder)? };
    succeed(Command::new("sh").args(["-c", "sha256sum provtrace* | tee SHA256SUMS"]).current_dir(&folder))?;
    if options.tries { trial::run(&release) } else { Ok(()) }
}

fn cargo(words: &str) -> Command {
    let mut cargo = Command::new("cargo");
    cargo.args(words.split(' ')).arg("--locked").current_dir(root()).env("CARGO_TARGET_DIR", root().join("target"));
    cargo
}

fn build() -> Result<PathBuf> {
    // Naming the target keeps the flags from build scripts and macros, which cannot be static.
    let target = output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let home = std::env::home_dir().unwrap_or_default();
    let flags = format!("-Ctarget-feature=+crt-static\x1f--remap-path-prefix={}=~", home.display());
    succeed(
        cargo("build --release --package provtrace").args(["--target", &target]).env("CARGO_ENCODED_RUSTFLAGS", flags),
    )?;
    Ok(root().join("target").join(target).join("release/provtrace"))
}

/// Fills a folder that can be copied onto `/usr` or `/usr/local`.
fn lay_out(binary: &Path, prefix: &Path) -> Result<()> {
    let put = |path: &str, bytes: &[u8]| -> Result<()> {
        let path = prefix.join(path);
        fs::create_dir_all(path.parent().expect("it is inside the prefix"))?;
        Ok(fs::write(path, bytes)?)
    };
    let printed = |command: &mut Command| output(command).map(|text| (text + "\n").into_bytes());
    put("bin/provtrace", &fs::read(binary)?)?;
    put("share/man/man1/provtrace.1", &printed(Command::new(binary).arg("man"))?)?;
    for (shell, path) in COMPLETIONS {
        put(&format!("share/{path}"), &printed(Command::new(binary).args(["completions", shell]))?)?;
    }
    let manual = ["ls-files", "README.md", "LICENSE-*", "docs"];
    for path in output(Command::new("git").args(manual).current_dir(root()))?.lines() {
        put(&format!("share/doc/provtrace/{path}"), &fs::read(root().join(path))?)?;
    }
    put("share/doc/provtrace/copyright", copyright()?.as_bytes())?;
    let finish = "gzip -9n share/man/man1/provtrace.1 && chmod -R u=rwX,go=rX . && chmod 755 bin/provtrace";
    succeed(Command::new("sh").args(["-c", finish]).current_dir(prefix))
}

fn copyright() -> Result<String> {
    let tree =
        output(cargo("tree --package provtrace --edges normal,no-proc-macro --prefix none").arg("--format={p}: {l}"))?;
    let others = tree.lines().filter(|line| !line.starts_with("provtrace")).map(|line| line.trim_end_matches(" (*)"));
    let others: Vec<&str> = std::collections::BTreeSet::from_iter(others).into_iter().collect();
    Ok(format!(
        "provtrace is licensed under MIT or Apache-2.0, at your choice: see LICENSE-MIT and LICENSE-APACHE.\n\
         The binary also holds the GNU C Library (LGPL-2.1-or-later) and these crates:\n\n{}\n",
        others.join("\n")
    ))
}

fn deb(prefix: &Path, folder: &Path) -> Result<PathBuf> {
    let architecture = output(Command::new("dpkg").arg("--print-architecture")).context("a .deb needs dpkg")?;
    let maintainer = output(Command::new("git").args(["log", "-1", "--format=%an <%ae>"]).current_dir(root()))?;
    let tree = prefix.with_file_name("deb");
    fs::create_dir_all(tree.join("DEBIAN"))?;
    fs::rename(prefix, tree.join("usr"))?;
    let control = format!(
        "Package: provtrace\nVersion: {VERSION}\nArchitecture: {architecture}\nMaintainer: {maintainer}\n\
         Section: devel\nPriority: optional\nRecommends: sudo, git, libcap2-bin\n\
         Description: check a coding agent's claims against what it really did\n \
         Records with eBPF what a command's processes read, wrote, renamed and ran,\n \
         and holds each of the agent's claims against that record.\n"
    );
    fs::write(tree.join("DEBIAN/control"), control)?;
    succeed(Command::new("chmod").args(["-R", "u=rwX,go=rX"]).arg(&tree))?;
    let deb = folder.join(format!("provtrace_{VERSION}_{architecture}.deb"));
    output(Command::new("dpkg-deb").args(["--root-owner-group", "-Zxz", "--build"]).arg(tree).arg(&deb))?;
    Ok(deb)
}

fn crates(folder: &Path) -> Result<Vec<PathBuf>> {
    succeed(cargo("package --no-verify --allow-dirty").args(CRATES.map(|name| format!("--package={name}"))))?;
    let copy = |name| {
        let file = format!("{name}-{VERSION}.crate");
        fs::copy(root().join("target/package").join(&file), folder.join(&file))?;
        Ok(folder.join(file))
    };
    CRATES.into_iter().map(copy).collect()
}
