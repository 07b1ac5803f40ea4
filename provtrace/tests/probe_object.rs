//! The embedded object, as a file.

use object::{Object, ObjectSection, SectionKind};

#[test]
fn no_program_uses_the_legacy_reading_helpers() {
    const CALL: u8 = 0x85;
    const PROBE_READ: i32 = 4;
    const PROBE_READ_STR: i32 = 45;
    const PROBE_READ_KERNEL: i32 = 113;
    let bytes = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/src/probe/probes.bpf.o")).unwrap();
    let object = object::File::parse(&bytes[..]).unwrap();
    let code = object.sections().filter(|section| section.kind() == SectionKind::Text);
    let instructions = code.flat_map(|section| section.data().unwrap().as_chunks::<8>().0);
    let calls = instructions.filter(|instruction| instruction[..2] == [CALL, 0]);
    let helpers: Vec<i32> = calls.map(|call| i32::from_le_bytes(*call.last_chunk().unwrap())).collect();
    assert!(helpers.contains(&PROBE_READ_KERNEL));
    assert!(!helpers.contains(&PROBE_READ) && !helpers.contains(&PROBE_READ_STR));
}
