#![no_main]

libfuzzer_sys::fuzz_target!(init: provtrace_fuzz::plant("btf"), |bytes: &[u8]| {
    provtrace_fuzz::targets::btf(bytes);
});
