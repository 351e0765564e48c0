//! How many tokens a text will cost, before any server has counted it.

pub type Tokens = u64;

pub fn estimate(text: &str) -> Tokens {
    let ascii = text.bytes().filter(u8::is_ascii).count();
    (ascii.div_ceil(3) + text.chars().count() - ascii) as Tokens
}
