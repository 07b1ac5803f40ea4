#![no_main]

libfuzzer_sys::fuzz_target!(init: provtrace_fuzz::plant("codex"), |bytes: &[u8]| {
    provtrace_fuzz::targets::codex(bytes);
});
