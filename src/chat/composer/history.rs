//! What the user entered before.

#[derive(Default)]
pub struct History {
    /// Oldest first.
    entries: Vec<String>,
    /// How many entries back the input box is.
    depth: usize,
    /// The draft that browsing set aside.
    set_aside: String,
}

impl History {
    pub fn load(&mut self, earlier: Vec<String>) {
        self.entries.splice(..0, earlier);
    }

    pub fn add(&mut self, entry: String) {
        self.depth = 0;
        if !entry.trim().is_empty() && self.entries.last() != Some(&entry) {
            self.entries.push(entry);
        }
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &String> {
        self.entries.iter().rev()
    }

    pub fn is_browsing(&self) -> bool {
        self.depth > 0
    }

    pub fn older(&mut self, draft: &str) -> Option<String> {
        let entry = self.newest_first().nth(self.depth)?.clone();
        if self.depth == 0 {
            self.set_aside = draft.into();
        }
        self.depth += 1;
        Some(entry)
    }

    pub fn newer(&mut self) -> Option<String> {
        self.depth = self.depth.checked_sub(1)?;
        match self.depth {
            0 => Some(std::mem::take(&mut self.set_aside)),
            depth => self.newest_first().nth(depth - 1).cloned(),
        }
    }
}
