//! The guest's only file system.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::arch::Arch;
use super::packages::Kernel;
use super::{Options, Programs};
use crate::command::output;

/// The file systems that tests mount, and what those depend on.
const MODULES: &str = "overlay loop btrfs xfs fuse libcrc32c crc32c_generic xor xor-neon raid6_pq zstd_compress";
/// Lent to a guest of the host's architecture. A test that misses one reports itself skipped.
const TOOLS: [&str; 4] = ["mkfs.ext4", "mkfs.btrfs", "mkfs.xfs", "bwrap"];

/// Makes an initramfs in `folder`.
pub fn build(
    folder: &Path,
    options: &Options,
    kernel: &Kernel,
    busybox: &Path,
    programs: &Programs,
) -> Result<PathBuf> {
    let tree = Tree { top: folder.join("tree"), arch: options.arch };
    tree.copy(busybox, "bin/busybox")?;
    tree.add_program(&programs.provtrace, "provtrace")?;
    tree.add_program(&programs.tests, "capture")?;
    for tool in TOOLS.into_iter().filter(|_| options.arch == Arch::HOST) {
        let mut places = ["/usr/sbin", "/usr/bin", "/sbin"].into_iter().map(|place| Path::new(place).join(tool));
        if let Some(program) = places.find(|place| place.exists()) {
            tree.add_program(&program, tool)?;
        }
    }
    for module in output(Command::new("find").arg(&kernel.files).args(["-name", "*.ko*"]))?.lines().map(Path::new) {
        let name = module.file_name().unwrap_or_default().to_string_lossy();
        if MODULES.split(' ').any(|wanted| name.split('.').next() == Some(wanted)) {
            tree.copy(module, format!("lib/modules/{}/{name}", kernel.release))?;
        }
    }
    fs::write(tree.top.join("arguments"), options.filters.iter().map(|word| format!("{word}\n")).collect::<String>())?;
    fs::write(tree.top.join("init"), include_str!("init.sh"))?;
    fs::set_permissions(tree.top.join("init"), Permissions::from_mode(0o755))?;
    let pack = "chmod -R a+rX . && find . | cpio --quiet -o -H newc -R 0:0 >../initramfs";
    output(Command::new("sh").args(["-c", pack]).current_dir(&tree.top))?;
    Ok(folder.join("initramfs"))
}

struct Tree {
    top: PathBuf,
    arch: Arch,
}

impl Tree {
    fn copy(&self, from: &Path, to: impl AsRef<Path>) -> Result<()> {
        let to = self.top.join(to);
        fs::create_dir_all(to.parent().expect("it lies in the tree"))?;
        fs::copy(from, to).with_context(|| format!("cannot copy {}", from.display()))?;
        Ok(())
    }

    /// Adds a program with its shared libraries.
    fn add_program(&self, program: &Path, name: &str) -> Result<()> {
        self.copy(program, format!("usr/bin/{name}"))?;
        if self.arch == Arch::HOST {
            for library in output(Command::new("ldd").arg(program))?.split_whitespace() {
                if let Some(place) = library.strip_prefix('/') {
                    self.copy(Path::new(library), place)?;
                }
            }
            return Ok(());
        }
        // ldd cannot run a foreign program, so these are the libraries of any Rust program.
        let loader = if self.arch == Arch::Arm64 { "lib/ld-linux-aarch64.so.1" } else { "lib64/ld-linux-x86-64.so.2" };
        let libraries = Path::new("/usr").join(self.arch.gnu_target());
        let places = [loader, "lib/libc.so.6", "lib/libm.so.6", "lib/libgcc_s.so.1"];
        places.into_iter().try_for_each(|place| self.copy(&libraries.join(place), place))
    }
}
