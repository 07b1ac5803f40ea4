#![no_main]

libfuzzer_sys::fuzz_target!(init: provtrace_fuzz::plant("prose"), |bytes: &[u8]| {
    provtrace_fuzz::targets::prose(bytes);
});
