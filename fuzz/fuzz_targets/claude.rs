#![no_main]

libfuzzer_sys::fuzz_target!(init: provtrace_fuzz::plant("claude"), |bytes: &[u8]| {
    provtrace_fuzz::targets::claude(bytes);
});
