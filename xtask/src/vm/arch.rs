//! What Debian, Rust and QEMU each call an architecture.

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Arch {
    #[value(alias = "x86_64")]
    Amd64,
    #[value(alias = "aarch64")]
    Arm64,
}

impl Arch {
    pub const HOST: Self = if cfg!(target_arch = "aarch64") { Self::Arm64 } else { Self::Amd64 };

    pub fn debian(self) -> &'static str {
        match self {
            Self::Amd64 => "amd64",
            Self::Arm64 => "arm64",
        }
    }

    pub fn processor(self) -> &'static str {
        match self {
            Self::Amd64 => "x86_64",
            Self::Arm64 => "aarch64",
        }
    }

    pub fn rust_target(self) -> String {
        format!("{}-unknown-linux-gnu", self.processor())
    }

    pub fn gnu_target(self) -> String {
        format!("{}-linux-gnu", self.processor())
    }

    /// QEMU's options for the machine, and the name of its serial console.
    pub fn machine(self) -> ([&'static str; 4], &'static str) {
        match self {
            Self::Amd64 => (["-machine", "pc", "-cpu", "max"], "ttyS0"),
            // Newer processors authenticate pointers, which is slow to emulate.
            Self::Arm64 => (["-machine", "virt", "-cpu", "cortex-a72"], "ttyAMA0"),
        }
    }
}
