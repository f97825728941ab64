// Arguments that are passed by address when the registers have run out.
static mut SINK: usize = 1;

#[inline(never)]
fn keep<T>(value: &T) {
    unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(SINK), value as *const T as usize) };
}

#[repr(C)]
struct Plain {
    a: u64,
    b: u64,
    c: u64,
}

#[allow(dead_code)]
struct Named {
    name: &'static str,
    id: u64,
}

#[inline(never)]
fn crowded(a: &str, b: &str, c: &str, text: String, array: [u64; 3], plain: Plain, named: Named) {
    unsafe { std::ptr::write_volatile(8 as *mut u8, 1) };
    keep(&(a, b, c));
    keep(&text);
    keep(&array);
    keep(&plain);
    keep(&named);
}

// The C convention may copy the same struct to the stack.
#[inline(never)]
extern "C" fn foreign(copied: Plain) {
    let function = crowded as fn(_, _, _, _, [u64; 3], _, _);
    let hidden = unsafe { std::ptr::read_volatile(&function) };
    let (plain, named) = (Plain { a: 4, b: 5, c: 6 }, Named { name: "bob", id: 7 });
    hidden("a", "b", "c", "text".into(), [1, 2, 3], plain, named);
    keep(&copied);
}

fn main() {
    let function = foreign as extern "C" fn(_);
    let hidden = unsafe { std::ptr::read_volatile(&function) };
    hidden(Plain { a: 8, b: 9, c: 10 });
}
