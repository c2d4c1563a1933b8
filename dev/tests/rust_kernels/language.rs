//! Rust's own constructs. Each kernel calls a plain function, which rustc also compiles for the
//! host, and the two must agree.

use std::cmp::Ordering;

use tc::gpu::{View, global_id};

use crate::geometry::{Body, Length, Vec3, advance};
use crate::{devices, numbers};

fn iterators(i: usize, input: &[u32]) -> u64 {
    let near = &input[i.saturating_sub(5)..input.len().min(i + 4)];
    let pairs = near.iter().zip(near.iter().rev()).map(|(&a, &b)| u64::from(a ^ b));
    let odd = near.iter().enumerate().filter(|&(_, x)| x % 2 == 1).map(|(at, _)| at as u64);
    let rises = near.windows(2).filter(|pair| pair[0] < pair[1]).count();
    let chunks = near.chunks(3).map(|chunk| chunk.len() * chunk[0] as usize).max().unwrap_or(0);
    let steps: usize = (1..=i).step_by(7).chain(3..5).skip(1).take(9).sum();
    let found = near.iter().position(|&x| x > 1 << 31).map_or(99, |at| at + 1);
    let least = near.iter().min().copied().unwrap();
    let exact = near.chunks_exact(2).fold(0, |all, pair| all ^ pair[1]);
    pairs
        .chain(odd)
        .fold((rises + chunks + steps + found) as u64, |hash, x| hash.wrapping_mul(31) ^ x)
        + u64::from(least ^ exact)
}

fn loops(i: usize, input: &[u32]) -> u64 {
    let (mut hash, reach) = (0u64, i as i32 % 4);
    let mut mix = |x: u64| hash = hash.wrapping_mul(1_000_003) ^ x;
    'rows: for row in -1..=reach {
        for column in (0..reach).rev() {
            match (row + column) % 5 {
                1 => continue,
                3 => continue 'rows,
                4 if i.is_multiple_of(3) => break 'rows,
                _ => mix((row * 7 + column) as u64),
            }
        }
    }
    for byte in 253..=u8::MAX - i as u8 % 4 {
        mix(byte.into());
    }
    for (at, word) in [input[i], 5, input[0] >> 3].into_iter().enumerate().rev() {
        mix(u64::from(word) << at);
    }
    let mut rest = input[i..].iter().peekable();
    while let Some(&word) = rest.next_if(|&&word| word % 4 != 0) {
        mix(word.into());
    }
    for (left, right) in (0..3).flat_map(|x| (x..3).map(move |y| (x, y))).skip(i % 3) {
        mix(left * 3 + right);
    }
    let sums =
        input[i..].iter().scan(0u32, |sum, &x| sum.checked_add(x >> 2).inspect(|&it| *sum = it));
    mix(sums.last().map_or(1, u64::from));
    // A pointer that wraps can be null, as no reference can.
    let start = input.as_ptr();
    mix(start.wrapping_byte_sub(start.addr() * (i % 2)).is_null().into());
    hash
}

enum Shape {
    Dot,
    Square(u32),
    Band { wide: u64, is_flipped: bool },
}

const PRIMES: [u16; 6] = [2, 3, 5, 7, 11, 13];
const SPECIAL: u32 = 2;
static OFFSETS: [(u8, i32); 3] = [(1, -4), (2, 9), (3, 70_000)];

fn choices(i: usize, input: &[u32]) -> u64 {
    let shape = match input[i] % 5 {
        0 => Shape::Dot,
        SPECIAL => Shape::Square(input[i] >> 20),
        rest => Shape::Band { wide: u64::from(input[i]) << rest, is_flipped: i % 3 == 1 },
    };
    let area = match shape {
        Shape::Dot => 1,
        Shape::Square(side) => u64::from(side.pow(2)),
        Shape::Band { wide, is_flipped: true } => wide.reverse_bits(),
        Shape::Band { wide, .. } => wide.rotate_left(i as u32),
    };
    let next = || input.get(i + 1)?.checked_sub(input[i])?.checked_div(i as u32 % 4);
    let order = match input[i].cmp(&input[0]) {
        Ordering::Less => 3,
        Ordering::Equal => 5,
        Ordering::Greater => u8::try_from(input[i] >> 23).map_or(7, u64::from),
    };
    let (scale, offset) = OFFSETS[i % 3];
    let wide = (u128::from(area) * 0x1234_5678_9abc_def1) >> 70;
    area ^ u64::from(next().unwrap_or(PRIMES[i % 6].into()))
        ^ order << 40
        ^ (i64::from(scale) * i64::from(offset)) as u64
        ^ wide as u64
}

fn private_arrays(i: usize, input: &[u32]) -> u64 {
    let mut window: [u32; 7] = std::array::from_fn(|at| input[(i + at) % input.len()] >> 8);
    for end in 1..window.len() {
        let mut at = end;
        while at > 0 && window[at - 1] > window[at] {
            window.swap(at - 1, at);
            at -= 1;
        }
    }
    let mut counts = [0_u8; 16];
    window.iter().for_each(|x| counts[*x as usize % 16] += 1);
    window.iter_mut().for_each(|x| *x = x.swap_bytes());
    let [first, .., last] = window.map(u64::from);
    first + 3 * last + u64::from(window[i % 7]) + u64::from(counts[i % 16])
}

fn references(i: usize, input: &[u32]) -> u64 {
    let (own, half) = (input[i] >> 1, &input[..input.len() / 2]);
    let beyond =
        *input.get(2 * i).unwrap_or(&7) ^ *half.iter().find(|&&x| x < own / 8).unwrap_or(&own);
    let larger = *input[..=i].iter().max_by_key(|&&x| x % 11).unwrap() ^ *Ord::max(&own, &input[0]);
    let parity = [i, i + 1].map(|at| input[at % input.len()] % 2);
    let scale: &dyn Fn(u32) -> u32 = &|x| x ^ own;
    u64::from(scale(beyond)) << 32 | u64::from(larger ^ u32::from(parity[..] == [0, 1][..=i % 2]))
}

fn floats(i: usize, input: &[u32]) -> u64 {
    let (x, y) = (input[i] as f32 / 65536.0 - 30000.0, f64::from(input[i] >> 7));
    let exact =
        x.abs().sqrt().mul_add(x.floor(), x.round()).max(x.rem_euclid(7.0)).clamp(-1e6, 1e6);
    let near =
        [x.sin(), (x / 1e4).exp(), (x / 1e4).tanh(), x.abs().ln_1p(), x.atan2(99.0), x.cbrt()];
    let total = near.iter().sum::<f32>() + x.abs().log2() + x.hypot(3.0).powf(0.25);
    // Far coarser than any device's error, and this seed has no total near a step.
    u64::from(exact.to_bits())
        ^ ((total * 4.0) as i64 as u64) << 32
        ^ (y / 3.0).trunc().powi(2) as u64
}

/// Defines a kernel and a test that compute `$function(item, input)` for each item.
macro_rules! agrees {
    ($test:ident: $kernel:ident $function:ident) => {
        #[tc::kernel]
        fn $kernel(input: &[u32], output: &View<u64>) {
            let i = global_id(0);
            output[i].set($function(i, input));
        }

        #[test]
        fn $test() {
            let input = numbers(203);
            let expected: Vec<_> = (0..input.len()).map(|i| $function(i, &input)).collect();
            for device in devices() {
                let mut output = vec![0; input.len()];
                $kernel::compile(&device)
                    .unwrap()
                    .launch(input.len(), &input, &mut output)
                    .unwrap();
                assert_eq!(output, expected, "{device:?}");
            }
        }
    };
}

agrees!(iterators_agree_with_the_host: run_iterators iterators);
agrees!(loops_agree_with_the_host: run_loops loops);
agrees!(enums_and_tables_agree_with_the_host: run_choices choices);
agrees!(private_arrays_agree_with_the_host: run_private_arrays private_arrays);
agrees!(references_agree_with_the_host: run_references references);
agrees!(floats_agree_with_the_host: run_floats floats);

fn moved(mut body: Body, velocity: Vec3, wind: &Vec3, time: f32, bounces: bool) -> Body {
    body.place = advance(body.place, velocity + *wind + Vec3::UP, time);
    if bounces && body.place.length() > 2.0 {
        body.hits += 1;
        body.flags.reverse();
        body.mass *= 0.5;
    }
    body
}

#[tc::kernel]
fn step(
    bodies: &View<Body>,
    velocities: &[Vec3],
    wind: Vec3,
    time: f32,
    bounces: bool,
    counts: &View<[u64; 2]>,
) {
    let i = global_id(0);
    bodies[i].update(|body| moved(body, velocities[i], &wind, time, bounces));
    if i == 0 {
        counts[0].set([bodies.len() as u64, velocities.len() as u64]);
    }
}

#[test]
fn structs_are_elements_and_arguments() {
    let velocities: Vec<_> = (100..171).map(Vec3::from).collect();
    let body =
        |seed: u64| Body { mass: seed as f64, place: seed.into(), hits: 7, flags: [1, seed as u8] };
    let (start, wind): (Vec<_>, _) = ((0..70).map(body).collect(), Vec3::from(5));
    let expected: Vec<_> =
        start.iter().zip(&velocities).map(|(&b, &v)| moved(b, v, &wind, 0.4, true)).collect();
    assert!([7, 8].iter().all(|&hits| expected.iter().any(|body| body.hits == hits)));
    for device in devices() {
        let (mut bodies, mut counts) = (start.clone(), [[0; 2]]);
        let step = step::compile(&device).unwrap();
        step.launch(70, &mut bodies, &velocities, wind, 0.4, true, &mut counts).unwrap();
        assert_eq!((&bodies, counts), (&expected, [[70, 71]]), "{device:?}");
    }
}
