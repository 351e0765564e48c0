//! The input box.

mod completion;
mod draft;
mod history;
pub mod paste;

use std::ops::Range;

use completion::{Completion, Offer};
use crystal_io::file_search::FileMatches;
use crystal_io::terminal::{Caret, Key, Line, Tint};
use crystal_state::front_end::{Action, CommandInfo, ImageSource, MESSAGE_LIMIT};
use crystal_state::image::{MARKER_PREFIX, marker};
pub use draft::Draft;
use history::History;
use paste::Folds;

use super::ViewEffect;
use super::layout::clip;
use super::theme::{ACCENT, SPECIAL, dim, margin, styled};

const MOST_ROWS: usize = 12;

#[derive(Default)]
pub struct Composer {
    draft: Draft,
    folds: Folds,
    history: History,
    completion: Completion,
    /// The attached images that the draft still holds.
    images: Vec<u32>,
    /// The last thing entered was a typed backslash, which makes Enter start a new line. A pasted one does not.
    follows_backslash: bool,
    /// The `!` at the start of the draft came in a paste of several lines, so it was not meant as a command.
    has_pasted_bang: bool,
    effects: Vec<ViewEffect>,
}

impl Composer {
    pub fn is_empty(&self) -> bool {
        self.draft.text().is_empty()
    }

    pub fn is_completing(&self) -> bool {
        self.completion.selected().is_some()
    }

    pub fn take_effects(&mut self) -> Vec<ViewEffect> {
        std::mem::take(&mut self.effects)
    }

    pub fn history(&mut self) -> &mut History {
        &mut self.history
    }

    pub fn set_commands(&mut self, commands: Vec<CommandInfo>) {
        self.completion.commands = commands;
    }

    pub fn found(&mut self, matches: FileMatches) {
        self.completion.found(matches);
    }

    pub fn key(&mut self, key: Key, width: usize) {
        let follows_backslash = std::mem::replace(&mut self.follows_backslash, key == Key::Char('\\'));
        let step = if key == Key::Up { -1 } else { 1 };
        match (key, self.completion.selected().cloned()) {
            (Key::Escape, _) => return self.completion.close(),
            (Key::Up | Key::Down, Some(_)) => self.completion.select(step),
            (Key::Up | Key::Down, None) => return self.move_or_browse(step, width),
            (Key::Tab, Some(offer)) => self.accept(&offer),
            (Key::Tab, None) => self.open_fold(),
            (Key::Enter, Some(offer)) if offer.text != self.completion.word() => {
                self.accept(&offer);
                if offer.is_whole {
                    self.submit();
                }
            }
            (Key::Enter, _) if follows_backslash && self.draft.before_cursor().ends_with('\\') => {
                self.draft.edit(Key::Backspace);
                self.draft.insert("\n");
            }
            (Key::Enter, _) => self.submit(),
            (Key::NewLine, _) => self.draft.insert("\n"),
            (Key::Ctrl('g'), _) => self.effects.push(ViewEffect::Edit(self.folds.unfold(self.draft.text()))),
            (Key::Ctrl('v') | Key::Alt('v'), _) => self.effects.push(Action::Attach(ImageSource::Clipboard).into()),
            (key, _) => self.draft.edit(key),
        }
        self.changed();
    }

    /// `text` must be [`paste::clean`].
    pub fn paste(&mut self, text: String) {
        self.follows_backslash = false;
        let looks_like_a_command = text.trim_start().starts_with('!') && text.trim().contains('\n');
        self.has_pasted_bang |= looks_like_a_command && self.draft.before_cursor().trim().is_empty();
        self.draft.insert(&self.folds.fold(text));
        self.changed();
    }

    pub fn attach(&mut self, number: u32) {
        self.images.push(number);
        self.draft.insert(&format!("{} ", marker(number)));
        self.changed();
    }

    pub fn forget_images(&mut self) {
        let draft =
            self.images.drain(..).fold(self.draft.text().to_owned(), |draft, it| draft.replace(&marker(it), ""));
        self.draft.set(draft);
    }

    /// Puts text that came back from the engine before what has been typed since.
    pub fn take_back(&mut self, text: &str) {
        let numbers =
            text.split(MARKER_PREFIX).skip(1).filter_map(|marked| marked.split(['#', ']']).nth(1)?.parse::<u32>().ok());
        self.images.extend(numbers);
        let text = self.with_markers(paste::clean(text));
        let typed = self.draft.set(text);
        if !typed.is_empty() {
            self.draft.insert(&format!("\n{typed}"));
        }
        self.changed();
    }

    /// Replaces the draft with text from an editor or the history.
    pub fn replace(&mut self, text: &str) {
        self.draft.set(self.with_markers(paste::clean(text).trim_end().into()));
        self.changed();
        self.completion.close();
    }

    /// Empties the box. What it held is one press of Up away.
    pub fn clear(&mut self) {
        let text = self.folds.unfold(&self.draft.set(String::new()));
        self.history.add(text);
        self.changed();
    }

    /// The box, with a row of padding above and below. It has no rules across the screen for a resize to rewrap.
    pub fn rows(&self, placeholder: &str, width: usize, height: usize) -> (Vec<Line>, Caret) {
        let (mut rows, caret) = self.draft.rows(width - 2, height.clamp(1, MOST_ROWS));
        if self.is_empty() {
            rows[0] = clip(dim(placeholder), width - 2);
        }
        let edge = styled(if self.is_shell_command() { SPECIAL } else { ACCENT }, "┃ ").tinted(Tint::Neutral);
        let band = [Line::default()].into_iter().chain(rows).chain([Line::default()]);
        (band.map(|row| edge.clone() + row).collect(), Caret { row: caret.row + 1, column: caret.column + 2 })
    }

    /// What belongs under the box in place of the status bar, if anything does.
    pub fn footer(&self, width: usize, height: usize) -> Vec<Line> {
        match self.fold_at_cursor() {
            Some(_) => vec![clip(margin() + dim("Tab opens the paste"), width)],
            None => self.completion.rows(width, height),
        }
    }

    fn is_shell_command(&self) -> bool {
        self.draft.text().trim_start().starts_with('!') && !self.has_pasted_bang
    }

    fn submit(&mut self) {
        let text = self.folds.unfold(self.draft.text()).trim_end().to_owned();
        if text.len() > MESSAGE_LIMIT {
            return self.effects.push(ViewEffect::Complain(too_long("message")));
        }
        // A `!` that came in a paste, or a `/` that is hidden in a folded one, was not meant as a command.
        let is_command = self.is_shell_command() || self.draft.text().trim_start().starts_with('/');
        let only_looks_like_one = !is_command && text.trim_start().starts_with(['!', '/']);
        let own_words = self.draft.set(String::new());
        let remembered = text.replace(MARKER_PREFIX, "");
        self.effects
            .push(if only_looks_like_one { Action::Enqueue(text) } else { Action::submit(text, &own_words) }.into());
        self.history.add(remembered.clone());
        if !remembered.is_empty() {
            self.effects.push(ViewEffect::Remember(remembered));
        }
    }

    fn accept(&mut self, offer: &Offer) {
        let end = self.draft.before_cursor().len();
        let space = if offer.text.ends_with('/') { "" } else { " " };
        self.draft.replace(end - self.completion.word().len()..end, &format!("{}{space}", offer.text));
    }

    /// A long entry comes back folded, so that the next Up passes it rather than moves through its rows.
    fn move_or_browse(&mut self, step: isize, width: usize) {
        self.completion.close();
        if self.draft.move_row(step, width - 2) {
            return;
        }
        if let Some(text) = if step < 0 { self.history.older(self.draft.text()) } else { self.history.newer() } {
            self.draft.set(if self.history.is_browsing() { self.folds.fold(paste::clean(&text)) } else { text });
        }
    }

    fn fold_at_cursor(&self) -> Option<(Range<usize>, &str)> {
        let before = Some(self.draft.before_cursor()).filter(|before| before.ends_with(']'))?;
        let token = self.draft.tokens().find(|token| token.end == before.len())?;
        Some((token.clone(), self.folds.behind(&before[token])?))
    }

    fn open_fold(&mut self) {
        if let Some((token, text)) = self.fold_at_cursor().map(|(token, text)| (token, text.to_owned())) {
            self.draft.replace(token, &text);
        }
    }

    /// Trusts again the labels of the images that are attached, and no others.
    fn with_markers(&self, text: String) -> String {
        self.images.iter().map(|&number| marker(number)).fold(text, |text, marker| {
            if text.contains(&marker) { text } else { text.replace(marker.trim_start_matches(MARKER_PREFIX), &marker) }
        })
    }

    fn changed(&mut self) {
        self.has_pasted_bang &= !self.is_empty();
        self.effects.extend(self.completion.follow(self.draft.before_cursor()).map(ViewEffect::FindFiles));
        let before = self.images.len();
        self.images.retain(|&number| self.history.is_browsing() || self.draft.holds(&marker(number)));
        if self.images.len() != before {
            self.effects.push(Action::DraftChanged { images: self.images.clone() }.into());
        }
    }
}

pub fn too_long(what: &str) -> String {
    format!("That {what} is over the limit of {} MiB. Save it in a file and name the file.", MESSAGE_LIMIT >> 20)
}
