// A panic whose text is built on the heap, beside much else.
fn main() {
    let ballast = vec![vec![0xa5u8; 60_000]; 100];
    panic!("only {} blocks of {} bytes", ballast.len(), ballast[0].len());
}
