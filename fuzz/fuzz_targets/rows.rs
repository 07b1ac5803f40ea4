#![no_main]

libfuzzer_sys::fuzz_target!(init: provtrace_fuzz::plant("rows"), |bytes: &[u8]| {
    provtrace_fuzz::targets::rows(bytes);
});
