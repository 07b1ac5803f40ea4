#![no_main]

libfuzzer_sys::fuzz_target!(init: provtrace_fuzz::plant("record_payloads"), |bytes: &[u8]| {
    provtrace_fuzz::targets::record_payloads(bytes);
});
