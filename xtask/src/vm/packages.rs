//! Debian's packages for the guest. apt keeps its lists under `target/vm`, so this needs no root and installs nothing.

use std::cell::Cell;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use super::arch::Arch;
use crate::command::output;
use crate::root;

pub struct Packages {
    arch: Arch,
    folder: PathBuf,
    lists_are_fresh: Cell<bool>,
}

pub struct Kernel {
    pub release: String,
    pub image: PathBuf,
    /// The unpacked package.
    pub files: PathBuf,
}

impl Packages {
    pub fn open(arch: Arch, refresh: bool) -> Result<Self> {
        let folder = root().join("target/vm").join(arch.debian());
        if refresh && folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(folder.join("lists/partial"))?;
        Ok(Self { arch, folder, lists_are_fresh: Cell::new(false) })
    }

    pub fn kernel(&self, series: &str) -> Result<Kernel> {
        let files = self.unpacked(&format!("linux-{series}"), || {
            let offered = output(self.apt("apt-cache").args(["pkgnames", &format!("linux-image-{series}.")]))?;
            let newest = newest(&offered, &format!("-cloud-{}-unsigned", self.arch.debian()));
            newest.map(str::to_owned).with_context(|| format!("apt offers no Debian cloud kernel of series {series}"))
        })?;
        let mut names = fs::read_dir(files.join("boot"))?.flatten().map(|entry| entry.file_name());
        let release = names.find_map(|name| Some(name.to_str()?.strip_prefix("vmlinuz-")?.to_owned()));
        let release = release.with_context(|| format!("{} holds no kernel", files.display()))?;
        Ok(Kernel { image: files.join(format!("boot/vmlinuz-{release}")), release, files })
    }

    pub fn busybox(&self) -> Result<PathBuf> {
        let files = self.unpacked("busybox", || Ok("busybox-static".to_owned()))?;
        let mut places = ["bin/busybox", "usr/bin/busybox"].into_iter().map(|place| files.join(place));
        places.find(|place| place.exists()).context("busybox-static holds no busybox")
    }

    /// The files of a package, which is chosen and fetched only if nothing is kept as `key`.
    fn unpacked(&self, key: &str, choose: impl FnOnce() -> Result<String>) -> Result<PathBuf> {
        let kept = self.folder.join(key);
        if !kept.exists() {
            let (package, scratch) = (choose()?, tempfile::tempdir_in(&self.folder)?);
            eprintln!("Fetching {package}");
            output(self.apt("apt-get").args(["download", &package]).current_dir(&scratch))?;
            let archive = fs::read_dir(&scratch)?.next().context("apt downloaded nothing")??.path();
            output(Command::new("dpkg-deb").arg("--extract").arg(archive).arg("files").current_dir(&scratch))?;
            fs::rename(scratch.path().join("files"), &kept)?;
        }
        Ok(kept)
    }

    fn apt(&self, program: &str) -> Command {
        let (arch, folder) = (self.arch.debian(), self.folder.display());
        let command = |program| {
            let mut command = Command::new(program);
            command.args([
                format!("-oAPT::Architecture={arch}"),
                format!("-oAPT::Architectures={arch}"),
                format!("-oDir::State::Lists={folder}/lists"),
                format!("-oDir::Cache={folder}"),
                "-oDir::Cache::pkgcache=packages.bin".to_owned(),
                "-oDir::State::status=/dev/null".to_owned(),
            ]);
            command
        };
        // One source that fails need not be the one with the kernels.
        if !self.lists_are_fresh.replace(true)
            && let Err(error) = output(command("apt-get").arg("update"))
        {
            eprintln!("Going on with the package lists at hand: {error:#}");
        }
        command(program)
    }
}

fn newest<'a>(names: &'a str, flavour: &str) -> Option<&'a str> {
    let numbers =
        |name: &&str| -> Vec<u32> { name.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect() };
    names.lines().filter(|name| name.ends_with(flavour)).max_by_key(numbers)
}

#[test]
fn the_newest_kernel_is_chosen_by_number() {
    let names = "linux-image-6.1.0-9-cloud\nlinux-image-6.1.0-10-cloud\nlinux-image-6.1.0-11-rt";
    assert_eq!(newest(names, "-cloud"), Some("linux-image-6.1.0-10-cloud"));
    assert_eq!(newest(names, "-other"), None);
}
