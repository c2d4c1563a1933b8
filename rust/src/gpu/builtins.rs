//! The functions that tc's LLVM frontend replaces with operations. It ignores what follows a `.`.

macro_rules! builtins {
    ($(fn $name:ident $(as $symbol:literal)? ($($arg:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {$(
        #[cfg(__tc_device)]
        unsafe extern "C" {
            #[link_name = concat!("__tc_", $($symbol, ".",)? stringify!($name))]
            pub safe fn $name($($arg: $ty),*) $(-> $result)?;
        }

        #[cfg(not(__tc_device))]
        pub fn $name($(_: $ty),*) $(-> $result)? {
            panic!("the functions of `tc::gpu` work only in a launched kernel")
        }
    )*};
}

// Knowing that ids are narrow, LLVM converts and divides them in 32 bits.
builtins! {
    fn get_global_id(axis: usize) -> u32;
    fn get_local_id(axis: usize) -> u32;
    fn get_group_id(axis: usize) -> u32;
    fn get_global_size(axis: usize) -> u32;
    fn get_local_size(axis: usize) -> u32;
    fn get_num_groups(axis: usize) -> u32;
    fn barrier();
    fn mem_fence();
    fn local(size: usize, align: usize) -> *mut u8;
    fn add_f32 as "atomic_add"(place: *mut f32, operand: f32) -> f32;
    fn add_f64 as "atomic_add"(place: *mut f64, operand: f64) -> f64;
    fn warp_lane() -> u32;
    fn warp_shuffle(value: u32, lane: u32, members: u32) -> u32;
    fn warp_shuffle_up(value: u32, distance: u32, members: u32) -> u32;
    fn warp_shuffle_down(value: u32, distance: u32, members: u32) -> u32;
    fn warp_shuffle_xor(value: u32, mask: u32, members: u32) -> u32;
    fn warp_ballot(test: bool, members: u32) -> u32;
    fn warp_barrier(members: u32);
    fn sum_u32 as "warp_sum"(value: u32, members: u32) -> u32;
    fn sum_u64 as "warp_sum"(value: u64, members: u32) -> u64;
    fn sum_f32 as "warp_sum"(value: f32, members: u32) -> f32;
    fn sum_f64 as "warp_sum"(value: f64, members: u32) -> f64;
}
