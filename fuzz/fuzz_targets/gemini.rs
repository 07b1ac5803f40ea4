#![no_main]

libfuzzer_sys::fuzz_target!(init: provtrace_fuzz::plant("gemini"), |bytes: &[u8]| {
    provtrace_fuzz::targets::gemini(bytes);
});
