#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(tc_fuzz::bitcode(bytes)));

// Records are packed in bits and blocks state their lengths, so nearly all of libFuzzer's own changes
// are refused at once. A change of a few bits in place mostly alters one field.
libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if size == 0 || random.u8(..10) == 0 {
        return libfuzzer_sys::fuzzer_mutate(bytes, size, max_size);
    }
    let start = random.usize(..8 * size);
    for bit in (0..random.u8(1..4)).map(|_| start + random.usize(..6)).filter(|bit| bit / 8 < size)
    {
        bytes[bit / 8] ^= 1 << (bit % 8);
    }
    size
});
