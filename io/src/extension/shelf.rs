//! The extensions of one kind, by name.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// A later item takes its name from an earlier one. An earlier one of another plugin stays, as `PLUGIN:NAME`.
pub struct Shelf<T>(BTreeMap<String, Shelved<T>>);

/// An item, and where it came from.
pub struct Shelved<T> {
    pub item: T,
    pub file: PathBuf,
    pub plugin: Option<String>,
}

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Shelf<T> {
    /// Returns the file of the item that this one hides, if there is one.
    pub fn put(&mut self, name: String, new: Shelved<T>) -> Option<PathBuf> {
        let plugin = new.plugin.clone();
        let earlier = self.0.insert(name.clone(), new)?;
        match earlier.plugin.as_ref().filter(|earlier| Some(*earlier) != plugin.as_ref()) {
            Some(other) => self.0.insert(format!("{other}:{name}"), earlier).map(|hidden| hidden.file),
            None => Some(earlier.file),
        }
    }

    /// The name and the file of each item that is `wanted`.
    pub fn files(&self, wanted: impl Fn(&T) -> bool) -> Vec<(String, PathBuf)> {
        let items = self.0.iter().filter(|(_, shelved)| wanted(&shelved.item));
        items.map(|(name, shelved)| (name.clone(), shelved.file.clone())).collect()
    }

    pub fn map<U>(&self, take: impl Fn(&T) -> Option<U>) -> BTreeMap<String, U> {
        self.0.iter().filter_map(|(name, shelved)| Some((name.clone(), take(&shelved.item)?))).collect()
    }
}
