//! The embedded objects, as files.

use object::{Object, ObjectSection, SectionKind};

const PROBE_READ: u32 = 4;
const PROBE_READ_STR: u32 = 45;
const PROBE_READ_KERNEL: u32 = 113;

fn helpers_of(name: &str) -> Vec<u32> {
    const CALL: u8 = 0x85;
    let bytes = std::fs::read(format!("{}/src/probe/{name}.bpf.o", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let object = object::File::parse(&bytes[..]).unwrap();
    let code = object.sections().filter(|section| section.kind() == SectionKind::Text);
    let instructions = code.flat_map(|section| section.data().unwrap().as_chunks::<8>().0);
    let calls = instructions.filter(|instruction| instruction[..2] == [CALL, 0]);
    calls.map(|call| u32::from_le_bytes(*call.last_chunk().unwrap())).collect()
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
