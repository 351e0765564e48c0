//! What is pasted or dropped into the input box.

use std::path::{Path, PathBuf};

use crystal_state::image::MARKER_PREFIX;
use crystal_state::text::count;
use percent_encoding::percent_decode_str;

use crate::printable::printable;

const MOST_LINES: usize = 8;
const MOST_BYTES: usize = 1_000;

/// With plain newlines, and nothing that could steer the terminal or pass for a token.
pub fn clean(text: &str) -> String {
    printable(&text.replace("\r\n", "\n").replace('\r', "\n")).replace(MARKER_PREFIX, "")
}

/// The image file that `text` names, in any of the spellings in which terminals drop a file.
pub fn image_path(text: &str, home: Option<&Path>) -> Option<PathBuf> {
    let text = Some(text.trim()).filter(|text| text.len() <= MOST_BYTES && !text.contains('\n'))?;
    let path = match (text.strip_prefix("file://"), shlex::split(text).as_deref()) {
        (Some(address), _) => percent_decode_str(address).decode_utf8().ok()?.into_owned(),
        (None, Some([word])) => word.clone(),
        (None, _) => text.to_owned(),
    };
    let path = path.strip_prefix("~/").zip(home).map_or_else(|| PathBuf::from(&path), |(rest, home)| home.join(rest));
    let extension = path.extension()?.to_str()?.to_lowercase();
    ["png", "jpg", "jpeg", "gif", "webp"].contains(&extension.as_str()).then_some(path)
}

/// Long pastes, each behind the token that stands for it in the draft.
#[derive(Default)]
pub struct Folds(Vec<(String, String)>);

impl Folds {
    /// What to put in the draft for `text`.
    pub fn fold(&mut self, text: String) -> String {
        let lines = text.lines().count();
        if lines <= MOST_LINES && text.len() <= MOST_BYTES {
            return text;
        }
        if let Some((token, _)) = self.0.iter().find(|(_, folded)| *folded == text) {
            return token.clone();
        }
        let size = if lines > 1 { count(lines, "line") } else { count(text.chars().count(), "character") };
        let token = format!("{MARKER_PREFIX}[Paste #{}, {size}]", self.0.len() + 1);
        self.0.push((token.clone(), text));
        token
    }

    pub fn behind(&self, token: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known == token).map(|(_, text)| text.as_str())
    }

    pub fn unfold(&self, draft: &str) -> String {
        self.0.iter().fold(draft.to_owned(), |draft, (token, text)| draft.replace(token, text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dropped_image_is_recognised_in_each_spelling() {
        for text in ["/h/a b.PNG", "/h/a\\ b.PNG ", "'/h/a b.PNG'", "file:///h/a%20b.PNG", "\"~/a b.PNG\""] {
            assert_eq!(image_path(text, Some(Path::new("/h"))), Some("/h/a b.PNG".into()), "{text}");
        }
        assert_eq!(image_path("/h/notes.txt", None), None);
    }

    #[test]
    fn a_paste_cannot_forge_a_marker() {
        assert_eq!(clean("\u{2063}[Image #1]\r\n\x1b[2Ja\rb"), "[Image #1]\na\nb");
    }
}
