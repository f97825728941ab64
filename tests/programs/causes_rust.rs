// Ends in the way that its argument names.

#[inline(never)]
fn recurse(depth: u64) -> u64 {
    if black_box(false) {
        return 0;
    }
    black_box(recurse(black_box([depth; 32])[0] + 1))
}

#[inline(never)]
fn step(name: &str, count: usize) {
    match name {
        "literal" => panic!("out of stock"),
        "formatted" => panic!("order {} has {:?}", count, name),
        "unwrap" => drop(black_box(None::<String>).unwrap()),
        "bounds" => println!("{}", black_box(vec![1, 2])[count + 3]),
        "overflow" => println!("{}", recurse(0)),
        "twice" => panic_twice(),
        "numbers" => std::panic::panic_any(vec![65u32, 66, 67]),
        _ => std::process::abort(),
    }
}

struct Fragile;

impl Drop for Fragile {
    fn drop(&mut self) {
        panic!("cannot close");
    }
}

fn panic_twice() {
    let _fragile = Fragile;
    step("literal", 0);
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    step(&arguments[1], arguments.len());
}

// std::hint::black_box needs Rust 1.66.
#[inline(never)]
fn black_box<T>(value: T) -> T {
    let copy = unsafe { std::ptr::read_volatile(&value) };
    std::mem::forget(value);
    copy
}
