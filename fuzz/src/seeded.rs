//! The same damage every time, and quick. `MUTATIONS=50000` tries more.

use std::env;
use std::panic::{self, AssertUnwindSafe};

use fastrand::Rng;

const MUTATIONS: u64 = 500;
#[rustfmt::skip]
const ODD_VALUES: [&str; 16] = [
    "0", "1", "-1", "0.5", "1e300", "18446744073709551615", "9223372036854775807",
    "null", "true", "[]", "{}", "\"\"", "\"压\"", "\"\\ud83d\"", "\n", "\n\n",
];

pub fn explore(samples: &[&[u8]], property: impl Fn(&[u8])) {
    let mutations = env::var("MUTATIONS").map_or(MUTATIONS, |count| count.parse().expect("MUTATIONS is a number"));
    let damaged = (0..mutations).map(|seed| damage(samples, &mut Rng::with_seed(seed)));
    for input in samples.iter().map(|sample| sample.to_vec()).chain(damaged) {
        let held = panic::catch_unwind(AssertUnwindSafe(|| property(&input)));
        assert!(held.is_ok(), "it does not hold for \"{}\"", input.escape_ascii());
    }
}

/// A few times over, drops or garbles some bytes, puts in a piece of any sample, or swaps a JSON value for an odd one.
fn damage(samples: &[&[u8]], random: &mut Rng) -> Vec<u8> {
    let mut bytes = samples[random.usize(..samples.len())].to_vec();
    for _ in 0..random.u8(1..4) {
        let Some(start) = random.choice(0..bytes.len()) else { break };
        let value = bytes[start..].iter().position(|&byte| byte == b':').map_or(start, |colon| start + colon + 1);
        let value_end = bytes[value..].iter().position(|byte| b",}".contains(byte)).map_or(value, |end| value + end);
        let end = (start + random.usize(..40)).min(bytes.len());
        let other = samples[random.usize(..samples.len())];
        let piece = other.iter().copied().skip(random.usize(..=other.len())).take(random.usize(..40));
        match random.u8(..8) {
            0 => drop(bytes.drain(start..end)),
            1 => bytes[start] = random.u8(..),
            2 | 3 => drop(bytes.splice(start..start, piece)),
            _ => drop(bytes.splice(value..value_end, ODD_VALUES[random.usize(..ODD_VALUES.len())].bytes())),
        }
    }
    bytes
}
