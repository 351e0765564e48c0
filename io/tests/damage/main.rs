//! Good input, damaged at random, through all that parses it. `MUTATIONS=50000` tries more.

mod parsers;
mod store;

use std::env;
use std::ops::Range;

use fastrand::Rng;

const ODD_VALUES: [&str; 14] = [
    "0",
    "1",
    "18446744073709551615",
    "9223372036854775807",
    "null",
    "[]",
    "{}",
    "\"\"",
    "\"压\"",
    "-1",
    "1e300",
    "0.5",
    "true",
    "\n",
];

fn seeds() -> Range<u64> {
    0..env::var("MUTATIONS").map_or(300, |count| count.parse().unwrap())
}

/// A few times over, swaps a JSON value for an odd one, or drops, repeats or garbles some bytes.
fn damaged(bytes: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.u8(1..4) {
        let Some(start) = random.choice(0..bytes.len()) else { break };
        let value = bytes[start..].iter().position(|&byte| byte == b':').map_or(start, |colon| start + colon + 1);
        let value_end = bytes[value..].iter().position(|byte| b",}".contains(byte)).map_or(value, |end| value + end);
        let end = (start + random.usize(..40)).min(bytes.len());
        match random.u8(..8) {
            0 => drop(bytes.drain(start..end)),
            1 => bytes.extend_from_within(start..),
            2 => bytes[start] = random.u8(..),
            _ => drop(bytes.splice(value..value_end, random.choice(ODD_VALUES).unwrap().bytes())),
        }
    }
    bytes
}
