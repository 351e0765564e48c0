//! Offers for the `/command` or `@file` that is being typed.

use crystal_io::file_search::FileMatches;
use crystal_io::terminal::Line;
use crystal_state::front_end::CommandInfo;

use crate::chat::layout::{clip, pad, window};
use crate::chat::theme::{ACCENT, accent, dim, margin, plain, styled};

const MOST_ROWS: usize = 8;
const LONGEST_WORD: usize = 256;

#[derive(Default)]
pub struct Completion {
    pub commands: Vec<CommandInfo>,
    /// What is being completed, from its `/` or `@` to the cursor.
    word: String,
    offers: Vec<Offer>,
    selected: usize,
}

#[derive(Clone)]
pub struct Offer {
    pub text: String,
    note: String,
    /// It can be submitted as it stands.
    pub is_whole: bool,
}

impl Completion {
    /// Follows the text before the cursor. Returns what to search the files for, if that has changed.
    pub fn follow(&mut self, before: &str) -> Option<String> {
        let nearby = &before[before.ceil_char_boundary(before.len().saturating_sub(LONGEST_WORD))..];
        let word = nearby.rsplit(char::is_whitespace).next().unwrap_or_default();
        if word == self.word {
            return None;
        }
        let was_a_file = self.word.starts_with('@');
        (self.word, self.selected) = (word.into(), 0);
        if let Some(query) = word.strip_prefix('@') {
            // The last offers stay until the next arrive, so that the list does not blink.
            self.offers.retain(|_| was_a_file);
            return Some(query.into());
        }
        let name = word.strip_prefix('/').filter(|_| word == before);
        self.offers = name.map(|name| self.commands_like(&name.to_lowercase())).unwrap_or_default();
        None
    }

    pub fn found(&mut self, FileMatches { query, paths }: FileMatches) {
        if self.word.strip_prefix('@') == Some(&query) {
            let offer = |path: String| {
                let text = if path.contains(' ') { format!("@\"{path}\"") } else { format!("@{path}") };
                Offer { text, note: String::new(), is_whole: false }
            };
            self.offers = paths.into_iter().map(offer).collect();
            self.selected = self.selected.min(self.offers.len().saturating_sub(1));
        }
    }

    pub fn word(&self) -> &str {
        &self.word
    }

    pub fn selected(&self) -> Option<&Offer> {
        self.offers.get(self.selected)
    }

    pub fn select(&mut self, step: isize) {
        self.selected = (self.selected as isize + step).rem_euclid(self.offers.len().max(1) as isize) as usize;
    }

    pub fn close(&mut self) {
        self.word.clear();
        self.offers.clear();
    }

    pub fn rows(&self, width: usize, height: usize) -> Vec<Line> {
        let column = self.offers.iter().map(|offer| plain(&offer.text).width()).max().unwrap_or_default();
        let row = |index: usize| {
            let Offer { text, note, .. } = &self.offers[index];
            let name = if index == self.selected {
                accent("› ") + styled(ACCENT.bold(), text)
            } else {
                margin() + plain(text)
            };
            clip(if note.is_empty() { name } else { pad(name, column + 4) + dim(note) }, width)
        };
        window(self.selected, self.offers.len(), height.min(MOST_ROWS)).map(row).collect()
    }

    /// Only those that start with `typed`, so that Enter never runs a command that merely resembles it.
    fn commands_like(&self, typed: &str) -> Vec<Offer> {
        let mut commands: Vec<_> = self.commands.iter().filter(|command| command.name.starts_with(typed)).collect();
        commands.sort_by_key(|command| command.name != typed);
        let offer = |CommandInfo { name, arguments, summary, .. }: &CommandInfo| Offer {
            text: format!("/{name}"),
            note: if arguments.is_empty() { summary.clone() } else { format!("{summary}  {arguments}") },
            is_whole: arguments.is_empty() || arguments.starts_with('['),
        };
        commands.into_iter().map(offer).collect()
    }
}
