#![no_main]

libfuzzer_sys::fuzz_target!(init: provtrace_fuzz::plant("pi"), |bytes: &[u8]| {
    provtrace_fuzz::targets::pi(bytes);
});
