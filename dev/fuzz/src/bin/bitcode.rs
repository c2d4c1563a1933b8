#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(tc_fuzz::bitcode(bytes)));
