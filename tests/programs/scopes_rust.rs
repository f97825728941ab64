// Methods, closures, inlining and shadowing.
mod shop {
    pub struct Cart(pub u32);

    impl Cart {
        #[inline(always)]
        fn store(&self, value: u32) {
            unsafe { std::ptr::write_volatile(8 as *mut u32, value + self.0) }
        }

        #[inline(never)]
        pub fn checkout(&self, count: u32) {
            let count = count + 10;
            self.store(count); // line: checkout
        }
    }
}

fn main() {
    let cart = shop::Cart(3);
    let pay = |count| cart.checkout(count);
    pay(4);
}
