#![no_main]

libfuzzer_sys::fuzz_target!(init: provtrace_fuzz::plant("copilot"), |bytes: &[u8]| {
    provtrace_fuzz::targets::copilot(bytes);
});
