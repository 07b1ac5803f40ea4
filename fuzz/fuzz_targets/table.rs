#![no_main]

libfuzzer_sys::fuzz_target!(init: provtrace_fuzz::plant("table"), |bytes: &[u8]| {
    provtrace_fuzz::targets::table(bytes);
});
