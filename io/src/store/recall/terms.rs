//! What to look for, given a query. A term is matched as the start of a word, so a stem finds all its forms.

pub const MOST_TERMS: usize = 32;
/// The endings that forms of an English word differ in. Of those that a word has, the first comes off.
const SUFFIXES: &str = "ibility ations ation ments ment ances ance ences ence ions ion ures ure ities ity ings ing \
                        ies ied ers er als al ed es ly s e y";
const SHORTEST_STEM: usize = 4;
/// A stem that is one letter shorter starts many other words, so it only adds this much to the score.
const SHORT_STEM: f32 = 0.6;
/// How many letters the ending of a word in another alphabet is taken to have.
const FOREIGN_ENDING: usize = 2;
/// How much more a word counts for when it is found in the very form that the query has.
const EXACT_FORM: f32 = 0.2;
/// These are rare in code and logs, which would make them look telling.
const FILLERS: &str = "a about an and are at be by did do does for from had has have how i in is it many me much my of \
                       on or our that the this to was we were what when where which who why with you";

/// One word of a query, in each spelling that counts as that word. ASCII letters are in lower case.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub spellings: Vec<String>,
    /// What it counts for beside the other terms, before its rarity is known.
    pub share: f32,
    /// It only adds to the score of other terms, as a whole identifier does to its parts.
    pub is_bonus: bool,
}

/// The terms of a query, at most [`MOST_TERMS`] of them. Fillers are left out unless there is nothing else.
pub fn of(query: &str) -> Vec<Term> {
    let tokens = query.split(|c: char| !(c.is_alphanumeric() || "_-./".contains(c)));
    let tokens: Vec<&str> = tokens.map(|token| token.trim_matches(['.', '-', '/'])).collect();
    let is_filler = |word: &str| FILLERS.split(' ').any(|filler| filler.eq_ignore_ascii_case(word));
    let only_fillers = tokens.iter().flat_map(|token| words(token)).all(is_filler);

    let mut terms = Vec::new();
    let mut add = |mut spellings: Vec<String>, share, is_bonus| {
        spellings.iter_mut().for_each(|spelling| spelling.make_ascii_lowercase());
        spellings.sort();
        spellings.dedup();
        if terms.len() < MOST_TERMS && !terms.iter().any(|term: &Term| term.spellings == spellings) {
            terms.push(Term { spellings, share, is_bonus });
        }
    };
    for token in tokens {
        let words = words(token);
        for word in words.iter().filter(|word| only_fillers || !is_filler(word)) {
            let characters: Vec<char> = word.chars().collect();
            if characters.len() > 1 && is_unspaced(characters[0]) {
                characters.windows(2).for_each(|pair| add(vec![String::from_iter(pair)], 1.0, false));
            } else if word.is_ascii() {
                add(vec![stem(word, SHORTEST_STEM)], 1.0, false);
                add(vec![stem(word, SHORTEST_STEM - 1)], SHORT_STEM, true);
                add(vec![word.to_string()], EXACT_FORM, true);
            } else {
                let kept = characters.len().saturating_sub(FOREIGN_ENDING).max(SHORTEST_STEM);
                add(letter_cases(&String::from_iter(characters.iter().take(kept))), 1.0, false);
                add(letter_cases(word), EXACT_FORM, true);
            }
        }
        if words.len() > 1 && token.is_ascii() {
            // An identifier is often remembered in another style than it has.
            add(vec![token.into(), words.concat(), words.join("_")], 1.0, true);
        }
    }
    terms
}

/// A scan lowers only ASCII letters, so any other word is looked for in each of its usual cases.
fn letter_cases(word: &str) -> Vec<String> {
    let lower = word.to_lowercase();
    let capital = lower.chars().take(1).flat_map(char::to_uppercase).chain(lower.chars().skip(1)).collect();
    vec![word.into(), word.to_uppercase(), capital, lower]
}

/// Chinese and Japanese put no space between words, so pairs of characters stand in for them.
fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// The parts of an identifier or a path: `src/HttpClient.rs` has four.
fn words(token: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for run in token.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
        let mut start = 0;
        for (previous, (index, next)) in run.chars().zip(run.char_indices().skip(1)) {
            if (previous.is_lowercase() && next.is_uppercase()) || is_unspaced(previous) != is_unspaced(next) {
                words.push(&run[start..index]);
                start = index;
            }
        }
        words.push(&run[start..]);
    }
    words
}

/// The start that all forms of an ASCII word share: `retr` for `retry`, and `pars` for `parse`.
fn stem(word: &str, shortest: usize) -> String {
    let word = word.to_ascii_lowercase();
    let mut stems = SUFFIXES.split_whitespace().filter_map(|suffix| word.strip_suffix(suffix));
    stems.find(|stem| stem.len() >= shortest).unwrap_or(&word).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spellings(query: &str) -> Vec<String> {
        of(query).iter().map(|term| term.spellings.join("|")).collect()
    }

    #[test]
    fn a_query_yields_stems_parts_of_identifiers_and_pairs_of_characters() {
        assert_eq!(
            spellings("Why was the parseHeader failing?"),
            ["pars", "parse", "head", "header", "parse_header|parseheader", "fail", "failing"]
        );
        assert_eq!(spellings("数据库 port"), ["数据", "据库", "port"]);
        assert_eq!(spellings("what is it"), ["what", "is", "it"]);
        assert!(of("?!").is_empty());
    }

    #[test]
    fn a_stem_starts_the_other_forms_of_its_word() {
        for (asked, written) in
            [("retries", "retry"), ("rotation", "rotate"), ("removal", "removed"), ("ошибка", "ошибки")]
        {
            let finds = |query, text: &str| of(query)[0].spellings.iter().any(|stem| text.starts_with(stem));
            assert!(finds(asked, written) && finds(written, asked), "{asked}");
        }
    }

    #[test]
    fn fuzzed_queries_give_terms_that_a_scan_can_look_for() {
        crystal_fuzz::text(
            &["what is src/HttpClient.rs max_retries 压缩上下文 İstanbul Éteint x-1.5"],
            |query| {
                let terms = of(query);
                assert!(
                    terms.len() <= MOST_TERMS && terms.iter().flat_map(|term| &term.spellings).all(|s| !s.is_empty())
                );
            },
        );
    }
}
