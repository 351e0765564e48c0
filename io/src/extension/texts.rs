//! The extensions that are Markdown: prompt sets, attachments, skills and commands.

use std::io;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use crystal_state::command;
use crystal_state::extension::{Attachment, CustomCommand, DEFAULT_PROMPT_SET, Purpose, Skill, Texts};
use crystal_state::text::preview;
use serde::Deserialize;

use super::discovery::{Discovery, Origin, entries};
use super::front_matter::{self, FrontMatter};
use crate::file::read_markdown;
use crate::home::Home;

const FILES: [(&str, Purpose); 4] = [
    ("work.md", Purpose::Work),
    ("plan.md", Purpose::Plan),
    ("review.md", Purpose::Review),
    ("compact.md", Purpose::Compact),
];
/// In characters, as the convention for skills has them.
const LONGEST_NAME: usize = 64;
const LONGEST_DESCRIPTION: usize = 1_024;
const SUMMARY_LENGTH: usize = 80;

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
        let mut texts = texts(folder)?;
        if origin != Origin::Home && texts.remove(&Purpose::Review).is_some() {
            self.notes
                .push(format!("Skipped {}review.md: a workspace has no say in what is approved.", folder.display()));
        }
        let attachment = Attachment { folder: folder.into(), enabled: enabled.unwrap_or(true), order, texts };
        self.loaded.offered.attachments.insert(name, attachment);
        Ok(())
    }

    pub fn skill(&mut self, folder_name: String, file: &Path) -> Result<()> {
        let text = read_markdown(file)?;
        let (matter, body) = front_matter::split(&text);
        let name = matter.name.as_deref().filter(|name| !name.trim().is_empty()).unwrap_or(&folder_name);
        let name = preview(name, LONGEST_NAME).to_lowercase();
        let folder = file.with_file_name("").canonicalize()?;
        folder.to_str().context("its path is not valid UTF-8")?;
        let description = description(&matter, body, LONGEST_DESCRIPTION)?;
        let user_only = matter.disable_model_invocation;
        if user_only {
            self.add_command(name.clone(), &matter, &placed(file, body))?;
            self.loaded.skill_files.remove(&name);
        } else {
            if matter.description.is_none() {
                self.notes.push(format!("{} has no `description`, so its first line stands for one.", file.display()));
            }
            self.loaded.skill_files.insert(name.clone(), file.into());
        }
        self.loaded.offered.skills.insert(name, Skill { description, folder, user_only });
        Ok(())
    }

    pub fn command(&mut self, name: String, file: &Path) -> Result<()> {
        let text = read_markdown(file)?;
        let (matter, body) = front_matter::split(&text);
        self.add_command(name, &matter, body)
    }

    fn add_command(&mut self, name: String, matter: &FrontMatter, text: &str) -> Result<()> {
        command::check_name(&name).map_err(anyhow::Error::msg)?;
        let command = CustomCommand {
            arguments: preview(matter.argument_hint.as_deref().unwrap_or("[text]"), SUMMARY_LENGTH),
            summary: description(matter, text, SUMMARY_LENGTH)?,
            text: text.into(),
        };
        self.loaded.offered.commands.insert(name, command);
        Ok(())
    }
}

/// Without one of its own, a file is described by its first line.
fn description(matter: &FrontMatter, body: &str, length: usize) -> Result<String> {
    let own = matter.description.as_deref().filter(|text| !text.trim().is_empty());
    let description = own.or(body.lines().next().map(|line| line.trim_start_matches('#')));
    Ok(preview(description.context("it is empty")?, length))
}

/// What the model reads when it loads the skill in `file`.
pub fn skill(file: &Path) -> io::Result<String> {
    Ok(placed(file, front_matter::split(&read_markdown(file)?).1))
}

fn placed(file: &Path, body: &str) -> String {
    format!("This skill's own files are in {}\n\n{body}", file.with_file_name("").display())
}

fn texts(folder: &Path) -> Result<Texts> {
    let (files, mut texts) = (entries(folder), Texts::new());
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
    let sets = entries(&home.prompt_sets());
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
