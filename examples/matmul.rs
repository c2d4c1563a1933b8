//! A matrix product, staged through tiles in local memory, on buffers that stay on the device.

use tc::gpu::{View, barrier, global_id, local, local_id};
use tc::{Device, Grid};

const TILE: usize = 16;

/// `c` (m x n) = `a` (m x k) * `b` (k x n), all row-major, in groups of `TILE` x `TILE`.
#[tc::kernel]
fn matmul(a: &[f32], b: &[f32], c: &View<f32>, m: usize, n: usize, k: usize) {
    let a_tile = local::<f32, { TILE * TILE }>();
    let b_tile = local::<f32, { TILE * TILE }>();
    let (x, y) = (local_id(0), local_id(1));
    let (column, row) = (global_id(0), global_id(1));
    let mut sum = 0.0;
    for step in 0..k.div_ceil(TILE) {
        let (across, down) = (step * TILE + x, step * TILE + y);
        a_tile[y * TILE + x].set(if row < m && across < k { a[row * k + across] } else { 0.0 });
        b_tile[y * TILE + x].set(if down < k && column < n { b[down * n + column] } else { 0.0 });
        barrier();
        for i in 0..TILE {
            sum += a_tile[y * TILE + i].get() * b_tile[i * TILE + x].get();
        }
        barrier();
    }
    if row < m && column < n {
        c[row * n + column].set(sum);
    }
}

fn main() -> tc::Result<()> {
    let (m, n, k) = (200, 150, 100);
    // Small whole numbers, so that the product is exact in any order.
    let a: Vec<f32> = (0..m * k).map(|i| (i % 7) as f32).collect();
    let b: Vec<f32> = (0..k * n).map(|i| (i % 11) as f32).collect();

    let device = Device::best()?;
    let matmul = matmul::compile(&device)?;
    let (a_buffer, b_buffer, mut c) =
        (device.upload(&a)?, device.upload(&b)?, device.zeros(m * n)?);
    let tiles = Grid::new([n, m].map(|size| size.next_multiple_of(TILE))).group([TILE, TILE]);
    for launch in ["first launch, which compiles", "second launch"] {
        let time = device.time(|| matmul.launch(tiles, &a_buffer, &b_buffer, &mut c, m, n, k))?;
        println!("{launch}: {time:.2?} on {}", device.info().name());
    }

    let element = |at: usize| (0..k).map(|i| a[at / n * k + i] * b[i * n + at % n]).sum();
    assert_eq!(c.to_vec()?, (0..m * n).map(element).collect::<Vec<f32>>());
    Ok(())
}

#[test]
fn runs() -> tc::Result<()> {
    main()
}
