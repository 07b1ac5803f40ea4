#![no_main]

libfuzzer_sys::fuzz_target!(init: provtrace_fuzz::plant("policy"), |bytes: &[u8]| {
    provtrace_fuzz::targets::policy(bytes);
});
