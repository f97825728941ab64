// Rust's collections and trait objects.
#![allow(dead_code)]
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::mem::{size_of, transmute, ManuallyDrop};
use std::rc::Rc;
use std::sync::Arc;

trait Shape {
    fn area(&self) -> u64;
}

struct Square {
    side: u8,
}
#[repr(align(64))]
struct Aligned {
    radius: u64,
}
struct Point;

impl Shape for Square {
    fn area(&self) -> u64 {
        self.side.into()
    }
}
impl Shape for Aligned {
    fn area(&self) -> u64 {
        self.radius * 3
    }
}
impl Shape for Point {
    fn area(&self) -> u64 {
        0
    }
}
impl Shape for String {
    fn area(&self) -> u64 {
        self.len() as u64
    }
}

type Table = HashMap<u8, u8>;
type Tree = BTreeMap<u8, u8>;
const TABLE_WORDS: usize = size_of::<Table>() / size_of::<usize>();

fn main() {
    let stock: HashMap<String, u8> = vec![("fig".into(), 9), ("kiwi".into(), 7)].into_iter().collect();
    let mut squares: HashMap<u16, u64> = (0..190).map(|n| (n, u64::from(n * n))).collect();
    squares.retain(|n, _| n % 3 != 0);
    let no_stock: HashMap<u8, u8> = HashMap::new();
    let seen: HashSet<i32> = (-1..2).collect();
    let ordered: BTreeMap<u8, &str> = vec![(2, "two"), (1, "one")].into_iter().collect();
    let mut deep = BTreeMap::new();
    for n in 0..1000u32 {
        deep.insert(n * 7 % 1000, u64::from(n * 7 % 1000 + 1));
    }
    let no_order: Tree = BTreeMap::new();
    let letters: BTreeSet<u16> = (0..40).rev().collect();
    let mut ring: VecDeque<u8> = (3..6).collect();
    ring.push_front(2);
    let somewhere = &ring as *const _ as usize;
    let bad_table: ManuallyDrop<Table> = unsafe { transmute([somewhere; TABLE_WORDS]) };
    let bad_tree: ManuallyDrop<Tree> = unsafe { transmute([somewhere; 3]) };

    let square = Square { side: 4 };
    let borrowed: &dyn Shape = &square;
    let boxed: Box<dyn Shape + Send> = Box::new(String::from("text"));
    let counted: Rc<dyn Shape> = Rc::new(Square { side: 5 });
    let shared: Arc<dyn Shape> = Arc::new(Aligned { radius: 6 });
    let shapes: Vec<Box<dyn Shape>> = vec![Box::new(Point), Box::new(Square { side: 7 })];
    unsafe { std::ptr::write_volatile(8 as *mut u8, 1) };
}
