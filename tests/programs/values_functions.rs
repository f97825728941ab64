// Function items, which have no bytes, beside function pointers.
type Pointer = fn(i32) -> i32;

#[repr(C)]
struct Holder<F> {
    item: F,
    pointer: Pointer,
}

#[repr(C, packed)]
struct Packed {
    tag: u8,
    pointer: Pointer,
}

fn twice(number: i32) -> i32 {
    number * 2
}

fn call<F: Fn(i32) -> i32>(item: F, pointer: Pointer) {
    let reference = &item;
    unsafe { std::ptr::write_volatile(8 as *mut i32, pointer(reference(1))) };
}

fn main() {
    let item = twice;
    let items = [twice; 2];
    let pointers: [Pointer; 1] = [twice];
    let holder = Holder { item, pointer: twice };
    let packed = Packed { tag: 1, pointer: twice };
    let wild: Pointer = unsafe { std::mem::transmute(0x1230usize) };
    call(item, twice);
}
