//! What a launch accepts, and what keeps the safe one sound.

use tc::{Arg, Device, Module, Options, Pod, Type, Zeroable};

use crate::{assert_refused, devices, ir, java, kernel};

#[test]
fn slices_and_buffers_mix() {
    for device in devices() {
        let saxpy = device.compile(&java(), "saxpy").unwrap();
        let x: Vec<f32> = (0..1001).map(|i| i as f32).collect();
        let mut y = vec![1.0f32; 1001];
        // Neither slice starts where a vector would.
        saxpy.launch((), (2.0f32, &x[1..], &mut y[1..1000])).unwrap();
        let mut on_device = device.upload(&y).unwrap();
        saxpy.launch((), (1.0f32, &x, &mut on_device)).unwrap();
        saxpy.launch((), (1.0f32, &on_device, &mut y)).unwrap();
        let first = |i| if i == 1000 { 1.0 } else { 2.0 * x[i] + 1.0 };
        assert_eq!(y, (0..1001).map(|i| 2.0 * first(i) + x[i]).collect::<Vec<_>>());
    }
}

#[test]
fn arguments_are_checked_against_the_signature() {
    let scale = kernel(&Device::cpu().unwrap(), "scale");
    let (x, mut y) = ([1, 2], [0, 0]);
    let refused = |result, words| assert_refused(result, "TC-E5004", words);
    refused(scale.launch(2, (3, &x)), "scale(a: i32, x: i32[], y: i32[])");
    refused(scale.launch(2, (3.0, &x, &mut y)), "`a: i32`, but got a value of type f64");
    refused(scale.launch(2, (true, &x, &mut y)), "type bool");
    refused(scale.launch(2, (1usize << 31, &x, &mut y)), "2147483648 is out of its range");
    refused(scale.launch(2, (&x, &x, &mut y)), "got an array");
    refused(scale.launch(2, (3, 3, &mut y)), "got a number");
    refused(scale.launch(2, (3, Arg::local::<i32>(2), &mut y)), "got local memory");
    refused(scale.launch(2, (3, &[1u32, 2], &mut y)), "got an array of u32");
    refused(scale.launch(2, (3, &[[1u8; 6]; 2], &mut y)), "elements of 6 bytes");
    let odd = &tc::bytemuck::cast_slice::<_, u8>(&x)[1..5];
    refused(scale.launch(1, (3, Arg::from(odd).cast(Type::I32), &mut y)), "misaligned");
    assert_eq!(y, [0, 0]);
    scale.launch(2, (x.len(), &x, &mut y)).unwrap();
    assert_eq!(y, [2, 4]);
    scale.launch(2, &mut vec![Arg::value(&-1i8), Arg::from(&x), Arg::from(&mut y)]).unwrap();
    assert_eq!(y, [-1, -2]);
}

#[test]
fn a_written_array_must_be_borrowed_mutably() {
    for device in devices() {
        let scale = kernel(&device, "scale");
        assert_eq!(
            [0, 1, 2, 3].map(|position| scale.writes(position)),
            [false, false, true, false]
        );
        let buffer = device.upload(&[1, 2]).unwrap();
        assert_refused(scale.launch(2, (3, &buffer, &[0, 0])), "TC-E5004", "&mut");
        assert_refused(scale.launch(2, (3, &buffer, &buffer)), "TC-E5004", "&mut");
        assert_refused(kernel(&device, "count").launch(1, (&[0],)), "TC-E5004", "&mut");
        // SAFETY: the kernel checks its accesses, and no other thread has the buffer.
        unsafe {
            assert_refused(scale.launch_unchecked(2, (3, &buffer, &[0, 0])), "TC-E5004", "&mut");
            scale.launch_unchecked(2, (3, &buffer, &buffer)).unwrap();
        }
        assert_eq!(buffer.to_vec().unwrap(), [3, 6]);
    }
}

#[test]
fn what_cannot_be_checked_needs_unsafe() {
    let device = Device::cpu().unwrap();
    let (x, mut y) = ([1, 2], [0, 0]);
    let unknown = Module::from_ir(include_str!("kernels.tcir")).unwrap();
    let stripped = device.compile_with(&ir(), "scale", &Options::new().checked(false)).unwrap();
    for scale in [device.compile(&unknown, "scale").unwrap(), stripped] {
        assert_refused(scale.launch(2, (3, &x, &mut y)), "TC-E5006", "launch_unchecked");
        // SAFETY: both arrays have an element for each item.
        unsafe { scale.launch_unchecked(2, (3, &x, &mut y)) }.unwrap();
        assert_eq!(std::mem::take(&mut y), [3, 6]);
    }
}

#[test]
fn a_failed_check_touches_nothing_outside_and_leaves_the_device_usable() {
    for device in devices() {
        let scale = kernel(&device, "scale");
        let (x, mut y) = ([1; 100], [0; 100]);
        let error = scale.launch(100, (3, &x, &mut y[10..50])).unwrap_err();
        assert_eq!((error.code(), error.place()), ("TC-E5001", Some(("Scale.java", 7))));
        assert!(y[..10].iter().chain(&y[50..]).all(|&it| it == 0));

        let mut buffer = device.zeros::<i32>(100).unwrap();
        let launched = scale.launch(100, (3, &x, buffer.view_mut(10..50).unwrap()));
        assert_refused(launched.and_then(|()| device.wait()), "TC-E5001", "length 40");
        assert_eq!(buffer.view(50..).unwrap().to_vec().unwrap(), [0; 50]);
        scale.launch(100, (3, &x, &mut buffer)).unwrap();
        assert_eq!(buffer.to_vec().unwrap(), [3; 100]);
    }
}

#[test]
fn structs_are_elements_and_values() {
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
    #[bytemuck(crate = "tc::bytemuck")]
    #[repr(C)]
    struct Point {
        x: i32,
        y: i32,
        z: i32,
    }

    for device in devices() {
        let mut points = device.zeros::<Point>(3).unwrap();
        points.fill(Point { x: 7, y: 8, z: 9 }).unwrap();
        let args = (2, Arg::value(&Point { x: 1, y: 2, z: 3 }), points.view_mut(1..2).unwrap());
        kernel(&device, "scale").launch(3, args).unwrap();
        let flat: Vec<_> = points.to_vec().unwrap().iter().map(|it| [it.x, it.y, it.z]).collect();
        assert_eq!(flat, [[7, 8, 9], [2, 4, 6], [7, 8, 9]]);
    }
}

#[test]
fn a_constant_binds_its_argument() {
    let device = Device::cpu().unwrap();
    let compile = |options| device.compile_with(&ir(), "scale", &options);
    let scale = compile(Options::new().constant("a", 1).constant("a", 5)).unwrap();
    let mut y = [0];
    scale.launch(1, (5, &[2], &mut y)).unwrap();
    assert_eq!(y, [10]);
    assert_refused(scale.launch(1, (6, &[2], &mut y)), "TC-E5004", "another value");
    let pair = compile(Options::new().constant("y", 2)).unwrap();
    pair.launch(1, (5, &[2], &mut [0; 2])).unwrap();
    assert_refused(pair.launch(1, (5, &[2], &mut y)), "TC-E5004", "the length 2");
    assert_refused(compile(Options::new().constant("b", 1)), "TC-E5208", "no such parameter");
    assert_refused(compile(Options::new().constant("a", 0.5)), "TC-E5208", "f64");
    assert_refused(compile(Options::new().constant("x", -1)), "TC-E5208", "range");
}

#[test]
fn a_local_array_is_sized_by_the_group_and_the_arguments() {
    let text = "kernel last(extra: i32, out: i32[]) {
        b0(%extra: i32, %out: ptr, %length: i64):
          %group = local_size.i32 0
          %count = iadd.i32 %group, %extra
          %tile = alloc.ptr<local> i32, %count
          %own = local_id.i32 0
          %place = iadd.i32 %own, %extra
          store %tile, %place, %place
          barrier
          %end = isub.i32 %count, 1
          %value = load.i32 %tile, %end
          store %out, %own, %value
          return
        }";
    // The interpreter reports an access past the array's end.
    let last = Device::open("interp").unwrap().compile(&Module::from_ir(text).unwrap(), "last");
    let last = last.unwrap();
    for (group, extra) in [(2, 1), (2, 50), (4, 50)] {
        let mut out = [0; 4];
        // SAFETY: the array has an element for each item.
        unsafe { last.launch_unchecked(tc::Grid::new(group).group(group), (extra, &mut out)) }
            .unwrap();
        assert_eq!(out[0], (group + extra - 1) as i32);
    }
}

#[test]
fn local_memory_is_sized_by_each_launch() {
    let module = Module::from_file("capi/tests/reverse.tcir").unwrap();
    for device in devices() {
        let reverse = device.compile(&module, "reverse").unwrap();
        for group in [2, 6, 2] {
            let mut x = [1, 2, 3, 4, 5, 6];
            let mut expected = x;
            expected.chunks_mut(group).for_each(<[i32]>::reverse);
            let grid = tc::Grid::new(6).group(group);
            // SAFETY: the array has an element for each item, and the tile for each in a group.
            unsafe { reverse.launch_unchecked(grid, (&mut x, Arg::local::<i32>(group))) }.unwrap();
            assert_eq!(x, expected);
        }
    }
}

#[test]
fn a_vector_by_value_needs_all_its_lanes() {
    if !tc_testing::require("libLLVM", tc_llvm_tier::load().is_ok()) {
        return;
    }
    let text = "define spir_kernel void @last(<4 x float> %v, ptr %out) {
          %w = extractelement <4 x float> %v, i32 3
          store float %w, ptr %out
          ret void
        }";
    let module = tc::Module::from_llvm(text.as_bytes()).unwrap();
    let last = tc::Device::cpu().unwrap().compile(&module, "last").unwrap();
    let (lanes, mut out) = ([1_f32, 2.0, 3.0, 4.0], [0_f32]);
    // SAFETY: the kernel writes one element, and its value is the library's to check.
    let mut launch = |lanes: &[f32]| unsafe { last.launch_unchecked(1, (lanes, &mut out)) };
    assert_refused(launch(&lanes[..3]), "TC-E5004", "a value of 16 bytes, and it got 12");
    assert_refused(launch(&[]), "TC-E5004", "it got 0");
    launch(&lanes).unwrap();
    assert_eq!(out, [4.0]);
}
