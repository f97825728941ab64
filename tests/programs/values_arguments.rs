// Arguments that are passed by address when the registers have run out.
static mut SINK: usize = 1;

#[inline(never)]
fn keep<T>(value: &T) {
    unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(SINK), value as *const T as usize) };
}

#[inline(never)]
fn crowded(a: &str, b: &str, c: &str, d: &str, text: String, array: [u64; 3]) {
    unsafe { std::ptr::write_volatile(8 as *mut u8, 1) };
    keep(&(a, b, c, d));
    keep(&text);
    keep(&array);
}

fn main() {
    let function = crowded as fn(_, _, _, _, _, [u64; 3]);
    let hidden = unsafe { std::ptr::read_volatile(&function) };
    hidden("a", "b", "c", "d", "text".into(), [1, 2, 3]);
}
