//! Prompt sets, which replace the built-in prompts, and attachments, which add to them.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use crystal_state::extension::{Attachment, DEFAULT_PROMPT_SET, Purpose, Texts};
use serde::Deserialize;

use crate::extension::discovery::{Discovery, Origin};
use crate::file::{named_entries, read_markdown};
use crate::home::Home;

const FILES: [(&str, Purpose); 4] = [
    ("work.md", Purpose::Work),
    ("plan.md", Purpose::Plan),
    ("review.md", Purpose::Review),
    ("compact.md", Purpose::Compact),
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct AttachmentSettings {
    enabled: Option<bool>,
    order: f64,
}

impl Discovery<'_> {
    pub fn prompt_set(&mut self, name: String, folder: &Path) -> Result<()> {
        ensure!(name != DEFAULT_PROMPT_SET, "that name stands for the built-in prompts");
        self.loaded.offered.prompt_sets.insert(name, texts(folder)?);
        Ok(())
    }

    pub fn attachment(&mut self, name: String, folder: &Path, origin: Origin) -> Result<()> {
        let AttachmentSettings { enabled, order } = self.read(&folder.join("prompt.json"))?;
        named_entries(folder).values().try_for_each(|file| self.check_link(file, origin))?;
        let mut texts = texts(folder)?;
        if origin != Origin::Home && texts.remove(&Purpose::Review).is_some() {
            self.notes
                .push(format!("Skipped {}review.md: a workspace has no say in what is approved.", folder.display()));
        }
        let attachment = Attachment { folder: folder.into(), enabled: enabled.unwrap_or(true), order, texts };
        self.loaded.offered.attachments.insert(name, attachment);
        Ok(())
    }
}

fn texts(folder: &Path) -> Result<Texts> {
    let (files, mut texts) = (named_entries(folder), Texts::new());
    for (name, purpose) in FILES {
        if let Some(file) = files.get(name) {
            texts.insert(purpose, read_markdown(file).context(name)?.into());
        }
    }
    texts.retain(|_, text| !text.is_empty());
    ensure!(!texts.is_empty(), "it has no text in any of {}", FILES.map(|(name, _)| name).join(", "));
    Ok(texts)
}

/// A session must not start with other prompts than those that were asked for.
pub fn check_prompt_set(home: &Home, name: &str) -> Result<()> {
    let sets = named_entries(&home.prompt_sets());
    match sets.get(&name.to_lowercase()) {
        _ if name.eq_ignore_ascii_case(DEFAULT_PROMPT_SET) => Ok(()),
        Some(folder) => texts(folder).map(drop).with_context(|| format!("Cannot use {}", folder.display())),
        None => {
            let names: Vec<_> = [DEFAULT_PROMPT_SET].into_iter().chain(sets.keys().map(String::as_str)).collect();
            bail!(
                "There is no prompt set `{name}` in {}. Give --prompt-set, or promptSet in config.json, one of: {}.",
                home.prompt_sets().display(),
                names.join(", ")
            )
        }
    }
}
