#[repr(C)] pub struct Tag {}
#[repr(C)] pub struct Handle { id: i32 }
#[repr(C)] pub struct Packet { length: i32, kind: i8, flags: i8 }
#[repr(C)] pub struct Pool { capacity: i32 }
#[repr(C)] pub struct Shape { vtable: *const (), sides: i32 }
#[repr(C)] pub struct Stack { items: *mut f64 }
#[repr(C)] pub struct Boxed { tag: i8, value: f32 }

extern "C" {
    fn ok_empty_left_out(value: i32) -> i32;
    fn ok_empty_as_unit(tag: Tag, value: i32);
    fn skipped_parameter_by_address(handle: *mut Handle);
    fn bad_address_of_another(handle: *mut f32);
    fn skipped_result_by_address(out: *mut Handle, id: i32);
    fn ok_tail_padding(packet: Packet) -> Packet;
    fn ok_no_unique_address(pool: Pool) -> Pool;
    fn bad_member_function(method: extern "C" fn(*const Shape) -> f32);
    fn bad_never_instantiated(boxed: *mut Boxed);
    fn ok_instantiated_by_value(boxed: Boxed);
    fn ok_cannot_be_instantiated(broken: *mut core::ffi::c_void);
    fn ok_declared_enum(level: i16) -> i16;

    #[link_name = "unmangled"]
    fn odd_unmangled(x: i32) -> i32;

    #[link_name = "_ZN5ShapeD1Ev"]
    fn ok_complete_destructor(this: *mut Shape) -> *mut Shape;
    #[link_name = "_ZN5ShapeD2Ev"]
    fn bad_base_destructor(this: *mut Shape);
    #[link_name = "_ZN5ShapeD0Ev"]
    fn ok_deleting_destructor(this: *mut Shape);
    #[link_name = "_ZNK5Shape4areaEv"]
    fn bad_area(this: *const Shape) -> f64;

    #[link_name = "_ZN5StackIdEC1Ei"]
    fn ok_stack_new(this: *mut Stack, capacity: i32) -> *mut Stack;
    #[link_name = "_ZN5StackIdED1Ev"]
    fn bad_stack_drop(this: *mut Stack);
    #[link_name = "_ZN5StackIdE3popEv"]
    fn ok_stack_pop(this: *mut Stack) -> f64;
    #[link_name = "_ZN5StackIdE4pushEd"]
    fn bad_stack_push(this: *mut Stack, item: f32);
    #[link_name = "_Z7largestIxET_S0_S0_"]
    fn bad_largest_long(a: i32, b: i32) -> i32;
    #[link_name = "_Z7largestIfET_S0_S0_"]
    fn ok_largest_float(a: f32, b: f32) -> f32;
}
