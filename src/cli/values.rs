//! The kinds of value that flags take. Words ignore case.

use crystal_state::approval::ApprovalMode;

pub fn choice<T: Copy>(word: &str, options: &[(&str, T)]) -> Result<T, String> {
    let found = options.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
    let names = || options.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    found.map(|(_, value)| *value).ok_or_else(|| format!("expected one of {}", names()))
}

pub fn switch(word: &str) -> Result<bool, String> {
    choice(word, &[("on", true), ("off", false)])
}

pub fn approval(word: &str) -> Result<ApprovalMode, String> {
    word.parse()
}

pub fn positive(word: &str) -> Result<u64, String> {
    word.parse().ok().filter(|&number| number > 0).ok_or_else(|| "expected a whole number above 0".into())
}

/// A budget. Nothing stands for `unlimited`.
#[derive(Clone, Copy)]
pub struct Limit(pub Option<u64>);

pub fn limit(word: &str) -> Result<Limit, String> {
    if word.eq_ignore_ascii_case("unlimited") {
        return Ok(Limit(None));
    }
    positive(word).map(|number| Limit(Some(number))).map_err(|expected| expected + ", or `unlimited`")
}
