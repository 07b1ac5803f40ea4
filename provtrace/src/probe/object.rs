//! The embedded probes, built twice from one source by `cargo xtask probes`.

use provtrace_common::CAST_CALL;

use super::btf::Btf;

static PORTABLE: &[u8] = aya::include_bytes_aligned!("portable.bpf.o");
static DIRECT: &[u8] = aya::include_bytes_aligned!("direct.bpf.o");

const CALL: u8 = 0x85;
/// In a call's second byte: its number is the BTF id of a kernel function.
const OF_KERNEL_FUNCTION: u8 = 0x20;

pub struct Object {
    pub name: &'static str,
    /// In words, since the loader wants them aligned.
    words: Vec<u64>,
    /// For `Settings::cast_type`.
    pub cast_type: u32,
}

impl Object {
    /// Reads the kernel's memory through a helper.
    pub fn portable() -> Self {
        Self { name: "portable", words: words(PORTABLE), cast_type: 0 }
    }

    /// Reads it with plain loads. `None` if the kernel is too old for that.
    pub fn direct(btf: &Btf) -> Option<Self> {
        let (cast, cast_type) = (btf.function_id("bpf_rdonly_cast")?, btf.struct_id("timespec64")?);
        let mut words = words(DIRECT);
        // aya cannot link a kernel function, but passes a finished call through.
        words
            .iter_mut()
            .filter(|word| **word == call(0, CAST_CALL))
            .for_each(|word| *word = call(OF_KERNEL_FUNCTION, cast));
        Some(Self { name: "direct", words, cast_type })
    }

    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words)
    }
}

fn words(bytes: &[u8]) -> Vec<u64> {
    let mut words = vec![0; bytes.len().div_ceil(8)];
    bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
    words
}

fn call(source: u8, number: u32) -> u64 {
    u64::from(CALL) | u64::from(source) << 8 | u64::from(number) << 32
}
