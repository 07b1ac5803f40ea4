//! The embedded objects, as files.

use object::{Object, ObjectSection, SectionKind};
use provtrace_common::blank;

const PROBE_READ: u32 = 4;
const PROBE_READ_STR: u32 = 45;
const PROBE_READ_KERNEL: u32 = 113;

/// Each instruction's first two bytes, and its operand.
fn instructions_of(name: &str) -> Vec<([u8; 2], u32)> {
    let bytes = std::fs::read(format!("{}/src/probe/{name}.bpf.o", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let object = object::File::parse(&bytes[..]).unwrap();
    let code = object.sections().filter(|section| section.kind() == SectionKind::Text);
    let instructions = code.flat_map(|section| section.data().unwrap().as_chunks::<8>().0);
    instructions.map(|it| ([it[0], it[1]], u32::from_le_bytes(*it.last_chunk().unwrap()))).collect()
}

fn helpers_of(name: &str) -> Vec<u32> {
    const CALL: u8 = 0x85;
    instructions_of(name).into_iter().filter(|(start, _)| *start == [CALL, 0]).map(|(_, helper)| helper).collect()
}

#[test]
fn the_compiler_left_each_blank_where_the_recorder_looks() {
    for name in ["portable", "direct"] {
        let mut marked = instructions_of(name);
        marked.retain(|(_, operand)| [*operand, operand.wrapping_neg()].iter().any(|it| it >> 16 == blank::COPY >> 16));
        assert!(marked.len() > 100, "{name}");
        for ([code, _], operand) in marked {
            let is_known =
                [blank::CAST_TYPE, blank::COPIES, blank::COPY, blank::RUN_CONTEXT, blank::COOKIE].contains(&operand);
            assert!(is_known || blank::layout_index(operand).is_some(), "{name}: {operand:x}");
            assert!(blank::OPCODES.contains(&code), "{name}: {code:x}");
        }
    }
}

#[test]
fn no_program_uses_the_legacy_reading_helpers() {
    for helpers in ["portable", "direct"].map(helpers_of) {
        assert!(helpers.contains(&PROBE_READ_KERNEL));
        assert!(!helpers.contains(&PROBE_READ) && !helpers.contains(&PROBE_READ_STR));
    }
}

#[test]
fn only_the_direct_object_needs_the_cast() {
    let needs = |name| helpers_of(name).contains(&provtrace_common::CAST_CALL);
    assert_eq!((needs("portable"), needs("direct")), (false, true));
}
