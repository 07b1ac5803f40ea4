//! Runs the demo with each thing that a release ships, away from the checkout.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Release, VERSION};
use crate::command::{output, succeed};
use crate::root;

pub fn run(release: &Release) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let inside = |program: &str| {
        let mut command = Command::new(program);
        command.current_dir(&folder);
        command
    };
    let headers = output(Command::new("readelf").arg("--program-headers").arg(&release.binary))?;
    ensure!(!headers.contains("INTERP"), "the binary is not static");
    std::fs::copy(&release.binary, folder.path().join("provtrace"))?;
    demo("the binary", &folder.path().join("provtrace"))?;

    succeed(inside("tar").args(["--strip-components=1", "-xf"]).arg(&release.tarball))?;
    demo("the tarball", &folder.path().join("bin/provtrace"))?;

    succeed(inside("dpkg-deb").arg("--extract").arg(&release.deb).arg("deb"))?;
    demo("the Debian package", &folder.path().join("deb/usr/bin/provtrace"))?;

    for packaged in &release.crates {
        succeed(inside("tar").arg("-xf").arg(packaged))?;
    }
    // Neither crate is published yet, so one is told where the other is. A debug build proves as much, sooner.
    let patch = format!("patch.crates-io.provtrace-common.path='provtrace-common-{VERSION}'");
    let mut install = inside("cargo");
    install.args(["install", "--quiet", "--locked", "--debug", "--root", "crates", "--config", &patch]);
    succeed(install.args(["--config", "profile.dev.debug=false", "--path", &format!("provtrace-{VERSION}")]))?;
    demo("the crates", &folder.path().join("crates/bin/provtrace"))
}

fn demo(name: &str, binary: &Path) -> Result<()> {
    output(Command::new(root().join("scripts/demo")).arg(binary)).with_context(|| format!("the demo with {name}"))?;
    println!("The demo passes with {name}.");
    Ok(())
}
