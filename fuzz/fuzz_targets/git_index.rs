#![no_main]

libfuzzer_sys::fuzz_target!(init: provtrace_fuzz::plant("git_index"), |bytes: &[u8]| {
    provtrace_fuzz::targets::git_index(bytes);
});
