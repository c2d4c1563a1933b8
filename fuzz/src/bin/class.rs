#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| _ = tc_fuzz::class(bytes));
