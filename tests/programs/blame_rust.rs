// blame_rust CASE [INPUT]: panics whose place or identity is easy to get wrong.
struct Parser;
struct Socket;
struct Packet(Option<u8>);

impl Parser {
    fn new(setting: Option<u8>) -> u8 {
        setting.unwrap()
    }
}

impl Socket {
    fn new(setting: Option<u8>) -> u8 {
        setting.unwrap()
    }
}

impl From<Packet> for Vec<u8> {
    #[inline(never)]
    fn from(packet: Packet) -> Vec<u8> {
        vec![packet.0.unwrap()]
    }
}

fn pick(rows: &[u32], wanted_row: usize) -> u32 {
    rows[wanted_row]
}

#[inline(never)]
fn look_up(input: &str) {
    if !input.is_empty() {
        panic!("unknown key {}", input);
    }
}

#[inline(never)]
extern "C" fn on_event(case: usize) {
    if case == 1 {
        look_up("colour");
    }
    pick(&[1, 2, 3], case);
}

#[inline(never)]
fn reserve(size: usize) -> usize {
    let buffer = Vec::<u8>::with_capacity(size);
    buffer.as_ptr() as usize
}

fn main() {
    let words: Vec<String> = std::env::args().collect();
    let nothing = words.get(9).map(|_| 1);
    match words[1].as_str() {
        "parser" => println!("{}", Parser::new(nothing)),
        "socket" => println!("{:?}", Socket::new(nothing)),
        "from" => println!("{:?}", Vec::from(Packet(nothing))),
        "pick" => println!("{}", pick(&[1, 2, 3], words.len() + 5)),
        "key" => look_up(&words[2]),
        "event" => on_event(words[2].parse().unwrap()),
        _ => println!("{}", reserve(words.len() << 46)),
    }
}
