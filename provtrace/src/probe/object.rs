//! The embedded probes, built twice from one source by `cargo xtask probes`.

use std::collections::{HashMap, HashSet};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};

use anyhow::{Context, Result};
use aya::maps::MapData;
use aya_obj::EbpfSectionKind;
use aya_obj::btf::BtfFeatures;
use aya_obj::generated::{BPF_PSEUDO_KFUNC_CALL, bpf_insn};
use provtrace_common::layout::Layout;
use provtrace_common::{CAST_CALL, blank};

use super::commands;

pub static PORTABLE: Object = Object { name: "portable", bytes: aya::include_bytes_aligned!("portable.bpf.o") };
/// Reads the kernel's memory with plain loads, not through a helper.
pub static DIRECT: Object = Object { name: "direct", bytes: aya::include_bytes_aligned!("direct.bpf.o") };

/// Functions, global functions and sections, and nothing that is newer than Linux 5.6.
const TYPE_FEATURES: BtfFeatures = BtfFeatures::new(true, true, true, false, false, false, false, false);

const CALL: u8 = 0x85;

pub struct Object {
    pub name: &'static str,
    bytes: &'static [u8],
}

/// What goes into the blanks of a program.
#[derive(Clone, Copy)]
pub struct Blanks<'a> {
    pub layout: &'a Layout,
    /// The BTF ids of `bpf_rdonly_cast` and of the type that it casts to.
    pub cast: (u32, u32),
    /// See `blank::RUN_CONTEXT` and `blank::COOKIE`.
    pub cookie: (u32, u32),
    pub copies: u32,
    pub copy: u32,
}

/// An object whose maps exist, and whose programs refer to them.
pub struct Linked {
    object: aya_obj::Object,
    types: OwnedFd,
    pub maps: HashMap<String, MapData>,
}

impl Object {
    pub fn link(&self, constants: &[(&str, &[u8])], map_sizes: &[(&str, u32)]) -> Result<Linked> {
        let mut object = aya_obj::Object::parse(self.bytes)?;
        object.patch_map_data(constants.iter().map(|&(name, bytes)| (name, (bytes, true))).collect())?;
        let types = object.fixup_and_sanitize_btf(&TYPE_FEATURES)?.context("the object has no types")?;
        let types = commands::load_types(&types.to_bytes()).context("cannot load the probes' types")?;
        let (mut maps, mut definitions) = (HashMap::new(), std::mem::take(&mut object.maps));
        for (name, definition) in &mut definitions {
            if let Some(&(_, size)) = map_sizes.iter().find(|(sized, _)| sized == name) {
                definition.set_max_entries(size);
            }
            let map = MapData::create(definition.clone(), name, None)?;
            if definition.section_kind() == EbpfSectionKind::Rodata {
                commands::fix_value(map.fd().as_fd(), definition.data())?;
            }
            maps.insert(name.clone(), map);
        }
        let code: HashSet<usize> = object.functions.keys().map(|&(section, _)| section).collect();
        let made = definitions.iter().map(|(name, map)| (name.as_str(), maps[name].fd().as_fd().as_raw_fd(), map));
        object.relocate_maps(made, &code)?;
        object.relocate_calls(&code)?;
        Ok(Linked { object, types, maps })
    }
}

impl Linked {
    pub fn has(&self, program: &str) -> bool {
        self.object.programs.contains_key(program)
    }

    /// In instructions, which is what the verifier's time goes by.
    pub fn length(&self, program: &str) -> usize {
        self.function(program).instructions.len()
    }

    pub fn load(&self, program: &str, blanks: Blanks) -> Result<OwnedFd> {
        let function = self.function(program);
        let code: Vec<bpf_insn> = function.instructions.iter().map(|&instruction| blanks.fill(instruction)).collect();
        commands::load_program(function, &code, self.types.as_fd()).with_context(|| format!("cannot load {program}"))
    }

    fn function(&self, program: &str) -> &aya_obj::Function {
        &self.object.functions[&self.object.programs[program].function_key()]
    }
}

impl Blanks<'_> {
    fn fill(self, mut instruction: bpf_insn) -> bpf_insn {
        instruction.imm = match (instruction.code, instruction.imm as u32) {
            // aya cannot link a kernel function.
            (CALL, CAST_CALL) => {
                instruction.set_src_reg(BPF_PSEUDO_KFUNC_CALL as u8);
                self.cast.0
            }
            (code, operand) if !blank::OPCODES.contains(&code) => operand,
            (_, blank::CAST_TYPE) => self.cast.1,
            (_, blank::RUN_CONTEXT) => self.cookie.0,
            (_, blank::COOKIE) => self.cookie.1,
            (_, blank::COPIES) => self.copies,
            (_, blank::COPY) => self.copy,
            (_, operand) => blank::layout_index(operand).map_or(operand, |index| self.layout[index]),
        } as i32;
        instruction
    }
}
