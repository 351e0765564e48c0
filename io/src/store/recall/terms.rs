//! What to look for, given a query. Terms are matched anywhere in a word, so a stem finds all its forms.

/// Each has a bit in a [`Mask`].
const MOST_TERMS: usize = Mask::BITS as usize;
const SUFFIXES: [&str; 11] = ["ations", "ation", "ing", "ies", "ied", "ed", "es", "ly", "s", "e", "y"];
const SHORTEST_STEM: usize = 4;
/// These are rare in code and logs, which would make them look telling.
const FILLERS: [&str; 36] = [
    "a", "about", "an", "and", "are", "at", "be", "by", "did", "do", "does", "for", "from", "how", "i", "in", "is",
    "it", "many", "of", "on", "or", "our", "that", "the", "this", "to", "was", "we", "were", "what", "when", "where",
    "which", "who", "why",
];

/// A set of terms.
pub type Mask = u32;

/// With ASCII letters in lower case, as the text that they are matched against has them.
pub fn of(query: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for token in query.split(|c: char| !(c.is_alphanumeric() || "_-./".contains(c))) {
        let token = token.trim_matches(['.', '-', '/']);
        let words = words(token);
        if words.len() > 1 && token.is_ascii() {
            // An identifier is often remembered in another case style than it has.
            terms.extend([token.into(), words.concat(), words.join("_")].map(|form| form.to_ascii_lowercase()));
        }
        for word in words {
            let characters: Vec<char> = word.chars().collect();
            if characters.len() > 1 && is_unspaced(characters[0]) {
                terms.extend(characters.windows(2).map(String::from_iter));
            } else if word.is_ascii() {
                let word = word.to_ascii_lowercase();
                terms.extend([stem(&word).into(), word]);
            } else {
                let lower = word.to_lowercase();
                let capital = lower.chars().take(1).flat_map(char::to_uppercase).chain(lower.chars().skip(1)).collect();
                terms.extend([word.into(), capital, lower].map(|form: String| form.to_ascii_lowercase()));
            }
        }
    }
    let is_filler = |term: &String| FILLERS.iter().any(|filler| stem(filler) == stem(term));
    let only_fillers = terms.iter().all(is_filler);
    let mut distinct = Vec::new();
    for term in terms.into_iter().filter(|term| only_fillers || !is_filler(term)) {
        if distinct.len() < MOST_TERMS && !distinct.contains(&term) {
            distinct.push(term);
        }
    }
    distinct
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

fn stem(word: &str) -> &str {
    let stems = SUFFIXES.iter().filter_map(|suffix| word.strip_suffix(suffix));
    stems.into_iter().find(|stem| stem.len() >= SHORTEST_STEM).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::of;

    #[test]
    fn a_query_yields_stems_parts_of_identifiers_and_pairs_of_characters() {
        assert_eq!(
            of("Why was the parseHeader failing?"),
            ["parseheader", "parse_header", "pars", "parse", "header", "fail", "failing"]
        );
        assert_eq!(of("数据库 port"), ["数据", "据库", "port"]);
        assert_eq!(of("what is it"), ["what", "is", "it"]);
        assert!(of("?!").is_empty());
    }

    #[test]
    fn fuzzed_queries_give_terms_that_a_scan_can_look_for() {
        crystal_fuzz::text(
            &["what is src/HttpClient.rs max_retries 压缩上下文 İstanbul Éteint x-1.5"],
            |query| {
                let terms = of(query);
                assert!(terms.len() <= super::MOST_TERMS && terms.iter().all(|term| !term.is_empty()));
            },
        );
    }
}
