//! `y = a * x + y`, on the best device present.

use tc::gpu::{View, global_id};

#[tc::kernel]
fn saxpy(a: f32, x: &[f32], y: &View<f32>) {
    let i = global_id(0);
    y[i].set(a * x[i] + y[i].get());
}

fn main() -> tc::Result<()> {
    let (x, mut y) = (vec![1.0; 1000], vec![2.0; 1000]);
    let saxpy = saxpy::compile(&tc::Device::best()?)?;
    saxpy.launch(x.len(), 3.0, &x, &mut y)?;
    assert_eq!(y, [5.0; 1000]);
    Ok(())
}

#[test]
fn runs() -> tc::Result<()> {
    main()
}
