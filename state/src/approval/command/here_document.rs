//! Here-documents that are plain text, which is how models write a commit message.
//!
//! The parser misses some substitutions in a body, so these are read from their source.

/// The body of a `redirection` such as `<<'EOF'`, which runs to its delimiter's line, if bash expands nothing in it.
pub fn body(redirection: &str) -> Option<&str> {
    let (opening, rest) = redirection.strip_prefix("<<")?.split_once('\n')?;
    let opening = opening.trim_matches(' ');
    let quoted = ['\'', '"'].into_iter().find_map(|quote| opening.strip_prefix(quote)?.strip_suffix(quote));
    let delimiter = quoted.unwrap_or(opening);
    let body = rest.strip_suffix(delimiter)?.strip_suffix('\n')?;

    let is_word = !delimiter.is_empty() && delimiter.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let ends_early = body.lines().any(|line| line.starts_with(delimiter));
    let expands = quoted.is_none() && body.contains(['$', '`', '\\']);
    (is_word && !ends_early && !expands).then_some(body)
}

/// The text that a word such as `"$(cat <<'EOF' … EOF )"` stands for.
pub fn substituted(word: &str) -> Option<&str> {
    let inside = word.strip_prefix("\"$(cat ")?.strip_suffix(")\"")?;
    body(inside.trim_end_matches(' ').strip_suffix('\n')?)
        .filter(|body| !cfg!(target_os = "macos") || body.lines().all(closes_only_its_own_brackets))
}

/// The bash of macOS looks for the end of `$(` before it looks for here-documents, so a stray `)` would end it.
fn closes_only_its_own_brackets(line: &str) -> bool {
    let mut pieces = line.split(')');
    pieces.next_back();
    pieces.all(|piece| {
        piece
            .rsplit_once('(')
            .is_some_and(|(before, inside)| !before.ends_with('\\') && !inside.contains(['\'', '"', '`', '\\', '\n']))
    })
}
