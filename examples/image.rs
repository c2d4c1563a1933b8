//! Four chained kernels draw a lit Julia set. Only the finished picture leaves the device.
//!
//! It is written to the file named on the command line, or to `julia.ppm`.

use tc::gpu::{View, global_id, global_size};
use tc::{Device, Pod, Zeroable};

#[derive(Clone, Copy, Pod, Zeroable)]
#[bytemuck(crate = "tc::bytemuck")]
#[repr(C)]
struct Complex {
    re: f32,
    im: f32,
}

const STEPS: u32 = 200;

/// The index of this work-item's pixel.
fn own() -> usize {
    global_id(1) * global_size(0) + global_id(0)
}

/// A pixel near this work-item's, or the nearest one in the picture.
fn near(image: &[f32], right: i32, down: i32) -> f32 {
    let moved =
        |axis, by: i32| (global_id(axis) as i32 + by).max(0).min(global_size(axis) as i32 - 1);
    image[moved(1, down) as usize * global_size(0) + moved(0, right) as usize]
}

/// How long each point takes to escape, from 0 to 1.
#[tc::kernel]
fn julia(c: Complex, heights: &View<f32>) {
    let scale = 3.2 / global_size(0) as f32;
    let centred = |axis| (global_id(axis) as f32 - (global_size(axis) - 1) as f32 / 2.0) * scale;
    let (mut re, mut im, mut steps) = (centred(0), centred(1), 0);
    while steps < STEPS && re * re + im * im < 4.0 {
        (re, im) = (re * re - im * im + c.re, 2.0 * re * im + c.im);
        steps += 1;
    }
    heights[own()].set((steps as f32 / STEPS as f32).sqrt());
}

#[tc::kernel]
fn blur(image: &[f32], blurred: &View<f32>) {
    let row = |down| near(image, -1, down) + 2.0 * near(image, 0, down) + near(image, 1, down);
    blurred[own()].set((row(-1) + 2.0 * row(0) + row(1)) / 16.0);
}

/// Lights the slopes from the top left.
#[tc::kernel]
fn shade(heights: &[f32], light: &View<f32>) {
    let slope = near(heights, 1, 1) - near(heights, -1, -1);
    light[own()].set(1.0 + 2.0 * slope);
}

#[tc::kernel]
fn colour(heights: &[f32], light: &[f32], pixels: &View<u8>) {
    let (height, light) = (heights[own()], light[own()]);
    let channels = [height * 1.6 - 0.2, height * height * 1.1, 0.25 + (height * 6.0).sin() * 0.25];
    for (channel, value) in channels.into_iter().enumerate() {
        pixels[3 * own() + channel].set((255.0 * value * light) as u8);
    }
}

/// Red, green and blue for each pixel, row by row.
fn draw(device: &Device, size: [usize; 2]) -> tc::Result<Vec<u8>> {
    let count = size[0] * size[1];
    let (mut scratch, mut heights) = (device.zeros(count)?, device.zeros(count)?);
    let mut pixels = device.zeros(3 * count)?;
    julia::compile(device)?.launch(size, Complex { re: -0.8, im: 0.156 }, &mut scratch)?;
    blur::compile(device)?.launch(size, &scratch, &mut heights)?;
    shade::compile(device)?.launch(size, &heights, &mut scratch)?;
    colour::compile(device)?.launch(size, &heights, &scratch, &mut pixels)?;
    pixels.to_vec()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).unwrap_or("julia.ppm".into());
    let (width, height) = (1200, 750);
    let pixels = draw(&Device::best()?, [width, height])?;
    std::fs::write(&path, [format!("P6 {width} {height} 255\n").into_bytes(), pixels].concat())?;
    println!("wrote {}", path.display());
    Ok(())
}

/// Without fused arithmetic both follow the same orbits, and only `sin` may differ, slightly.
#[test]
fn the_cpu_draws_what_the_interpreter_does() -> tc::Result<()> {
    let cpu = Device::cpu_with(&tc::CpuOptions::new().level(tc::CpuLevel::Generic))?;
    let (found, expected) = (draw(&cpu, [37, 23])?, draw(&Device::open("interp")?, [37, 23])?);
    assert!(found.iter().zip(&expected).all(|(found, expected)| found.abs_diff(*expected) <= 1));
    assert!(found.iter().collect::<std::collections::HashSet<_>>().len() > 100);
    Ok(())
}
