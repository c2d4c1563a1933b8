//! A sum: each work-item adds its share, each group adds up its items, and an atomic the groups.

use tc::gpu::{View, barrier, global_id, global_size, local, local_id};
use tc::{Device, Grid};

const GROUP: usize = 256;

#[tc::kernel]
fn sum(values: &[u32], total: &View<u32>) {
    let partial = local::<u32, GROUP>();
    let item = local_id(0);
    let (mut own, mut i) = (0, global_id(0));
    while i < values.len() {
        own += values[i];
        i += global_size(0);
    }
    partial[item].set(own);

    let mut active = GROUP / 2;
    while active > 0 {
        barrier();
        if item < active {
            partial[item].set(partial[item].get() + partial[item + active].get());
        }
        active /= 2;
    }
    if item == 0 {
        total[0].fetch_add(partial[0].get());
    }
}

fn main() -> tc::Result<()> {
    let values: Vec<u32> = (0..1_000_003).map(|i| i % 1000).collect();
    let mut total = [0];
    let sum = sum::compile(&Device::best()?)?;
    sum.launch(Grid::new(64 * GROUP).group(GROUP), &values, &mut total)?;
    println!("the sum is {}", total[0]);
    assert_eq!(total[0], values.iter().sum::<u32>());
    Ok(())
}

#[test]
fn runs() -> tc::Result<()> {
    main()
}
