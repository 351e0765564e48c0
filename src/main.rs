pub mod printable;

fn main() {}
