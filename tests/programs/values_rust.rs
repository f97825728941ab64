// Rust's strings, slices, boxes and enums.
#![allow(dead_code)]

struct Point {
    x: i32,
    y: i32,
}

#[repr(i64)]
enum Wide {
    Plus(u8),
    Minus(u8),
}

enum Shape {
    Empty,
    Circle(f64),
    Label { text: String, at: Point },
}

enum Plain {
    First,
    Second,
}

async fn task(_number: u8) {}

#[inline(never)]
fn show(name: &str, point: &Point, count: &u32) {
    let string = String::from("grüß");
    let numbers = vec![1u16, 2, 3];
    let words = vec![String::from("one"), String::from("two")];
    let slice = &numbers[1..];
    let boxed = Box::new(Point { x: 5, y: 6 });
    let boxed_slice: Box<[i8]> = Box::new([-1, -2]);
    let boxed_str: Box<str> = "boxed".into();
    let counted = std::rc::Rc::new(31);
    let path = std::path::PathBuf::from("/etc/shop");
    let array = [7u8, 8, 9];
    let tuple = (1, "two", 'é', ());
    let (some, none) = (Some(42), None::<i32>);
    let (some_text, no_text) = (Some(string.clone()), None::<String>);
    let (some_box, no_box) = (Some(Box::new(9)), None::<Box<i32>>);
    let (vast, no_vast) = (Some(u128::MAX), None::<u128>);
    let nested: Option<Option<bool>> = Some(None);
    let failed: Result<u8, &str> = Err("no stock");
    let (empty, circle) = (Shape::Empty, Shape::Circle(1.5));
    let label = Shape::Label { text: "tag".into(), at: Point { x: 3, y: 4 } };
    let (plain, minus) = (Plain::Second, Wide::Minus(3));
    let shared_str: std::sync::Arc<str> = "shared".into();
    let shared_slice: std::rc::Rc<[u128]> = vec![4, 5].into();
    let (letters, nothing) = (['a', '\0', 'b'], [0u32; 0]);
    let c_string = std::ffi::CStr::from_bytes_with_nul(b"c\0").unwrap();
    let future = task(5);
    let everything = (
        (&shared_str, &shared_slice, &letters, &nothing, &c_string, &future),
        (&name, &point, &count, &string, &words, &slice, &boxed, &boxed_slice, &boxed_str),
        (&counted, &path, &array, &tuple, &some, &none, &some_text, &no_text, &some_box, &no_box),
        (&vast, &no_vast, &nested, &failed, &empty, &circle, &label, &plain, &minus),
    );
    black_box(&everything);
    unsafe { std::ptr::write_volatile(8 as *mut u8, 1) };
    black_box(&everything);
}

fn main() {
    show("alice", &Point { x: -1, y: 2 }, &12);
}

// std::hint::black_box needs Rust 1.66.
#[inline(never)]
fn black_box<T>(value: T) -> T {
    let copy = unsafe { std::ptr::read_volatile(&value) };
    std::mem::forget(value);
    copy
}
