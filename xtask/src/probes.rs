//! Builds the probe objects that `provtrace` embeds, and checks that the committed ones are current.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::command::{output, succeed};
use crate::root;

/// Each object, and the features that it is built with.
const OBJECTS: [(&str, &str); 2] =
    [("provtrace/src/probe/portable.bpf.o", ""), ("provtrace/src/probe/direct.bpf.o", "direct")];
/// The verifier's verdict depends on the code that a compiler makes, so both tools are pinned.
const RUST: &str = "1.95.0";
const LINKER: &str = "0.10.4";
const TARGET: &str = "bpfel-unknown-none";

#[derive(clap::Args)]
pub struct Options {
    /// Lint the probes, and fail if a fresh build differs from the committed objects
    #[arg(long)]
    check: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let version = output(Command::new("rustc").arg("--version"))?;
    ensure!(version.contains(RUST), "the probes are built with Rust {RUST}, and this is {version}");
    install_linker()?;
    let library = library_source()?;
    if options.check {
        succeed(Command::new("cargo").args(["fmt", "--check"]).current_dir(root().join("provtrace-ebpf")))?;
    }
    for (object, features) in OBJECTS {
        if options.check {
            succeed(cargo("clippy", &library).args(["--features", features, "--", "-D", "warnings"]))?;
        }
        succeed(cargo("build", &library).args(["--features", features]))?;
        let built = without_dwarf(&root().join("target/probes").join(TARGET).join("release/provtrace-ebpf"))?;
        if options.check {
            ensure!(
                fs::read(root().join(object)).context(object)? == built,
                "{object} was not built from the current source; run `cargo xtask probes` and commit it"
            );
            println!("{object} is current");
        } else {
            fs::write(root().join(object), built).context(object)?;
        }
    }
    Ok(())
}

fn cargo(action: &str, library: &Path) -> Command {
    let home =
        env::var_os("CARGO_HOME").map_or_else(|| env::home_dir().unwrap_or_default().join(".cargo"), PathBuf::from);
    let registries = fs::read_dir(home.join("registry/src")).into_iter().flatten().flatten();
    // No path of the building machine may reach the object, or two builds would differ.
    let remapped = [(root().to_owned(), ""), (library.to_owned(), "library")]
        .into_iter()
        .chain(registries.map(|registry| (registry.path(), "crates")))
        .map(|(from, to)| format!("--remap-path-prefix={}={to}", from.display()));
    // The probes read registers through offsets from BTF, so the architecture named here reaches no code.
    // Without the last flag, zeroing a structure calls a loop over its bytes.
    let flags = [
        r#"--cfg=bpf_target_arch="x86_64""#,
        "-Ctarget-cpu=v3",
        "-Clink-arg=--btf",
        "-Clink-arg=--disable-expand-memcpy-in-order",
    ];
    let flags: Vec<String> = flags.map(str::to_owned).into_iter().chain(remapped).collect();
    let mut command = Command::new("cargo");
    command
        .args([action, "--locked", "--release", "--target", TARGET, "-Z", "build-std=core", "--target-dir"])
        .arg(root().join("target/probes"))
        .current_dir(root().join("provtrace-ebpf"))
        .env("RUSTC_BOOTSTRAP", "1")
        .env("__CARGO_TESTS_ONLY_SRC_ROOT", library)
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    command
}

fn install_linker() -> Result<()> {
    if output(Command::new("bpf-linker").arg("--version")).is_ok_and(|version| version.contains(LINKER)) {
        return Ok(());
    }
    // Its work is done in LLVM's library, so optimising it would only slow its build.
    succeed(Command::new("cargo").args(["install", "--debug", "--locked", &format!("bpf-linker@{LINKER}")]))
}

/// The source of `core`: rustup's component if it can be had, else conda-forge's package of the same files.
pub fn library_source() -> Result<PathBuf> {
    const LIBRARY: &str = "lib/rustlib/src/rust/library";
    let sysroot = PathBuf::from(output(Command::new("rustc").args(["--print", "sysroot"]))?);
    let prefix = root().join("target/rust-src");
    let find = || [&sysroot, &prefix].map(|base| base.join(LIBRARY)).into_iter().find(|library| library.exists());
    if find().is_none() && output(Command::new("rustup").args(["component", "add", "rust-src"])).is_err() {
        let package = format!("rust-src={RUST}");
        output(
            Command::new("micromamba")
                .args(["create", "-y", "-c", "conda-forge", "--no-deps", &package, "-p"])
                .arg(&prefix),
        )
        .context("the probes need Rust's source: run `rustup component add rust-src`")?;
    }
    find().context("Rust's source was installed, but is not where it should be")
}

/// DWARF is nine tenths of the object, and only BTF is used.
fn without_dwarf(object: &Path) -> Result<Vec<u8>> {
    let bytes = fs::read(object)?;
    let mut elf = object::build::elf::Builder::read(&bytes[..])?;
    for section in elf.sections.iter_mut() {
        section.delete = section.name.starts_with(b".debug") || section.name.starts_with(b".rel.debug");
    }
    // A constant's symbol is a hash that may depend on where it was built, and only its place matters.
    for symbol in elf.symbols.iter_mut().filter(|symbol| symbol.name.starts_with(b"anon.")) {
        symbol.name = "anon".into();
    }
    // LLVM keeps the names of sections and of symbols in one table, and the writer wants two.
    let names = elf.sections.add();
    (names.name, names.sh_type, names.data) =
        (".shstrtab".into(), object::elf::SHT_STRTAB, object::build::elf::SectionData::SectionString);
    let mut stripped = Vec::new();
    elf.write(&mut stripped)?;
    Ok(stripped)
}
