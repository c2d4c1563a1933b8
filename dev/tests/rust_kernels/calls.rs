//! Recursion, and calls whose callee is chosen at run time.

use tc::gpu::{View, global_id};

use crate::{devices, numbers};

fn ackermann(m: u32, n: u32) -> u32 {
    match (m, n) {
        (0, n) => n + 1,
        (m, 0) => ackermann(m - 1, 1),
        (m, n) => ackermann(m - 1, ackermann(m, n - 1)),
    }
}

fn largest(numbers: &[u32]) -> &u32 {
    let (low, high) = numbers.split_at(numbers.len() / 2);
    if low.is_empty() { &high[0] } else { largest(low).max(largest(high)) }
}

fn recursive(i: usize, a: &[u32]) -> u32 {
    let mut own: [u32; 25] = std::array::from_fn(|j| a[i + j] % 100);
    own.sort_unstable();
    ackermann(2, i as u32 % 9) ^ largest(&a[..=i]) ^ own[i % 25]
}

trait Step {
    fn apply(&self, x: u32) -> u32;
}

struct Add(u32);
struct Rotate;

impl Step for Add {
    fn apply(&self, x: u32) -> u32 {
        x.wrapping_add(self.0)
    }
}

impl Step for Rotate {
    fn apply(&self, x: u32) -> u32 {
        x.rotate_left(5)
    }
}

fn chosen(i: usize, a: &[u32]) -> u32 {
    let steps: [&dyn Step; 3] = [&Add(a[0]), &Rotate, &Add(7)];
    let functions: [fn(u32) -> u32; 2] = [u32::count_ones, |x| x / 3];
    functions[i % 2](steps[a[i] as usize % 3].apply(a[i]))
}

#[tc::kernel]
fn run_recursive(a: &[u32], output: &View<u32>) {
    output[global_id(0)].set(recursive(global_id(0), a));
}

#[tc::kernel]
fn run_chosen(a: &[u32], output: &View<u32>) {
    output[global_id(0)].set(chosen(global_id(0), a));
}

#[test]
fn functions_recurse_where_there_is_a_stack() {
    let (a, mut output) = (numbers(80), vec![0; 40]);
    for device in devices() {
        let launched =
            run_recursive::compile(&device).and_then(|it| it.launch(40, &a, &mut output));
        if ["opencl", "metal"].iter().any(|name| device.info().name().starts_with(name)) {
            assert_eq!(launched.unwrap_err().code(), "TC-E1008");
        } else {
            launched.unwrap();
            assert_eq!(output, Vec::from_iter((0..40).map(|i| recursive(i, &a))), "{device:?}");
        }
    }
}

#[test]
fn trait_objects_and_function_pointers_are_called() {
    let (a, mut output) = (numbers(40), vec![0; 40]);
    for device in devices() {
        run_chosen::compile(&device).unwrap().launch(40, &a, &mut output).unwrap();
        assert_eq!(output, Vec::from_iter((0..40).map(|i| chosen(i, &a))), "{device:?}");
    }
}

#[tc::kernel]
fn reversed_through_an_object(output: &tc::gpu::View<u32>) {
    use tc::gpu::{barrier, local, local_id};
    let reverse: &dyn Fn(u32) -> u32 = &|x| {
        let shared = local::<u32, 4>();
        shared[local_id(0)].set(x);
        barrier();
        shared[3 - local_id(0)].get()
    };
    output[local_id(0)].set(reverse(local_id(0) as u32));
}

#[test]
fn a_known_trait_object_may_make_a_local_array() {
    for device in devices() {
        let (kernel, mut output) = (reversed_through_an_object::compile(&device).unwrap(), [0; 4]);
        kernel.launch(tc::Grid::new(4).group(4), &mut output).unwrap();
        assert_eq!(output, [3, 2, 1, 0], "{device:?}");
    }
}
