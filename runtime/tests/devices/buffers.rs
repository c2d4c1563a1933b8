//! Transfers, copies and fills, against a vector.

use tc_ir::Code;
use tc_testing::Rng;

use crate::{devices, download, upload};

#[test]
fn random_operations_leave_what_they_would_in_a_vector() {
    const SIZE: usize = 200_000;
    for device in devices() {
        let buffers = [(); 2].map(|()| device.allocate(SIZE).unwrap());
        let (mut models, mut rng) = ([vec![0_u8; SIZE], vec![0; SIZE]], Rng::new(7));
        for step in 0..40 {
            let [to, from] = [(); 2].map(|()| rng.below(2));
            let size = [0, 1, rng.below(SIZE), rng.below(100)][rng.below(4)];
            let [target, source] = [(); 2].map(|()| rng.below(SIZE - size + 1));
            let period = [step, 1, 2];
            let mut bytes = Vec::from_iter(period.into_iter().cycle().take(size));
            match step % 3 {
                0 => buffers[to].write(target, &bytes).unwrap(),
                1 => buffers[to].fill(target..target + size, &period).unwrap(),
                _ => {
                    bytes.copy_from_slice(&models[from][source..source + size]);
                    buffers[to].copy_from(target, &*buffers[from], source..source + size).unwrap();
                }
            }
            models[to][target..target + size].copy_from_slice(&bytes);
            let mut rest = vec![0; SIZE - source];
            buffers[to].read(source, &mut rest).unwrap();
            assert!(rest == models[to][source..], "after step {step}");
        }
    }
}

#[test]
fn a_range_outside_and_a_failed_allocation_change_nothing() {
    for device in devices() {
        let (buffer, empty) = (upload(&*device, &[1, 2]), device.allocate(0).unwrap());
        let results = [
            buffer.read(5, &mut [0; 4]),
            buffer.write(usize::MAX, &[0; 4]),
            buffer.fill(4..9, &[0]),
            buffer.copy_from(4, &*buffer, 0..8),
            buffer.copy_from(0, &*empty, 0..1),
        ];
        assert_eq!(results.map(|it| it.unwrap_err().code), [Code::ArgumentMismatch; 5]);
        let error = device.allocate(1 << 60).err().unwrap();
        assert!(matches!(error.code, Code::OutOfResources | Code::BeyondDeviceLimit), "{error}");
        assert_eq!((download(&*buffer), download(&*empty)), (Ok(vec![1, 2]), Ok(vec![])));
    }
}
