#![no_main]

libfuzzer_sys::fuzz_target!(init: provtrace_fuzz::plant("record_bytes"), |bytes: &[u8]| {
    provtrace_fuzz::targets::record_bytes(bytes);
});
