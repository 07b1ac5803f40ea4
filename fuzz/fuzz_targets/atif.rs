#![no_main]

libfuzzer_sys::fuzz_target!(init: provtrace_fuzz::plant("atif"), |bytes: &[u8]| {
    provtrace_fuzz::targets::atif(bytes);
});
