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

/// A budget. `None` means `unlimited`.
#[derive(Clone, Copy)]
pub struct Limit<T = u64>(pub Option<T>);

pub fn limit(word: &str) -> Result<Limit, String> {
    or_unlimited(word, positive)
}

pub fn cost_limit(word: &str) -> Result<Limit<f64>, String> {
    or_unlimited(word, |word| {
        let dollars = word.strip_prefix('$').unwrap_or(word).parse().ok();
        let dollars = dollars.filter(|dollars: &f64| dollars.is_finite() && *dollars > 0.0);
        dollars.ok_or_else(|| "expected US dollars above 0, such as 2.50".into())
    })
}

fn or_unlimited<T>(word: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<Limit<T>, String> {
    if word.eq_ignore_ascii_case("unlimited") {
        return Ok(Limit(None));
    }
    parse(word).map(|number| Limit(Some(number))).map_err(|expected| expected + ", or `unlimited`")
}
