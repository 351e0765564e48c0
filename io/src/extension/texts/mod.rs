//! The extensions that are Markdown: skills, commands and agents, and in [`prompts`] those that change prompts.

mod prompts;

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use crystal_state::extension::{CustomCommand, NamedAgent, Skill};
use crystal_state::instructions::encoding_note;
use crystal_state::text::preview;
use crystal_state::{Text, command};

pub use self::prompts::check_prompt_set;
use super::discovery::{Discovery, Origin, Source};
use super::shelf::Shelved;
use crate::file::{markdown_under, named_entries, read_markdown};
use crate::foreign::crystal_code;
use crate::foreign::plugin::with_root;
use crate::front_matter::{self, FrontMatter, List};

/// In characters, as the convention for skills has them.
const LONGEST_NAME: usize = 64;
const LONGEST_DESCRIPTION: usize = 1_024;
const SUMMARY_LENGTH: usize = 80;
/// How far below `skills/` the folder of a skill may lie.
const DEEPEST_SKILL: usize = 5;
/// The tools of a subagent that its file may try to limit, as in `Bash(git diff:*)`.
const LIMITABLE_TOOLS: [&str; 6] = ["Bash", "Read", "Edit", "Write", "WebFetch", "Skill"];

impl Discovery<'_> {
    /// Reads the skill that `folder` is, or those in it and in its group folders.
    pub fn skills(&mut self, folder: &Path, source: Source) {
        let mut waiting = vec![(folder.to_owned(), 0)];
        while let Some((folder, depth)) = waiting.pop().filter(|_| self.search.skills) {
            let Ok(real) = folder.canonicalize() else { continue };
            if !real.is_dir() || !self.seen.insert(real.clone()) {
                continue;
            }
            let mut files = ["SKILL.md", "skill.md", "Skill.md", "SKILL.MD"].iter().map(|name| folder.join(name));
            if let Some(file) = files.find(|file| file.exists()) {
                self.attempt(&file, |discovery| discovery.skill(&file, real, source));
                continue;
            }
            let mut inside = named_entries(&folder);
            inside.retain(|name, path| name != "node_modules" && path.is_dir());
            if depth > 0 && inside.is_empty() {
                self.doctor_notes.push(format!("{} has no SKILL.md.", folder.display()));
            } else if depth < DEEPEST_SKILL {
                waiting.extend(inside.into_values().rev().map(|path| (path, depth + 1)));
            }
        }
    }

    fn skill(&mut self, file: &Path, folder: PathBuf, source: Source) -> Result<()> {
        self.check_link(file, source.origin)?;
        let text = self.markdown(file)?;
        let (matter, body) = front_matter::split(&text);
        let name = own_name(&matter, file.parent().and_then(Path::file_name))?;
        folder.to_str().context("its path is not valid UTF-8")?;
        let description = description(&matter, body, LONGEST_DESCRIPTION)?;
        let user_only = matter.disable_model_invocation;
        if matter.description.is_none() && !user_only {
            self.notes.push(format!("{} has no `description`, so its first line stands for one.", file.display()));
        }
        self.note_own_hooks(&matter, file);
        let skill_file = SkillFile { path: file.into(), plugin: source.plugin.map(|plugin| plugin.folder.clone()) };
        if matter.user_invocable != Some(false) {
            let command = command(&matter, body, None)?;
            self.add_command(&name, shelved((command, Some(skill_file.clone())), file, source));
        }
        let hidden =
            self.skills.put(name, shelved((Skill { description, folder, user_only }, skill_file), file, source));
        self.note_hidden(hidden, file);
        Ok(())
    }

    /// Reads the command that `path` is, or those under it. `git/ship.md` becomes `/git:ship`.
    pub fn commands(&mut self, path: &Path, source: Source) {
        self.each_markdown(path, source, |discovery, file, matter, body| {
            let within = file.strip_prefix(path).ok().filter(|within| within.iter().count() > 0);
            let within = within.or(file.file_name().map(Path::new)).unwrap_or(file).with_extension("");
            let name = within.to_str().context("its name is not valid UTF-8")?.to_lowercase().replace('/', ":");
            let command = command(matter, body, Some(body.into()))?;
            discovery.add_command(&name, shelved((command, None), file, source));
            Ok(())
        });
    }

    fn add_command(&mut self, name: &str, command: Shelved<(CustomCommand, Option<SkillFile>)>) {
        let mut name =
            name.split(|c: char| c.is_whitespace() || c.is_control() || c == '/').collect::<Vec<_>>().join("-");
        let (file, is_skill) = (command.file.clone(), command.item.1.is_some());
        if command::is_built_in(&name) {
            let taken = name.clone();
            name = format!("{}:{name}", command.plugin.as_deref().unwrap_or("my"));
            let told = if is_skill || command.plugin.is_some() { &mut self.doctor_notes } else { &mut self.notes };
            told.push(format!("/{taken} is one of Crystal's own commands, so {} is /{name}.", file.display()));
        }
        let hidden = self.commands.put(name, command);
        self.note_hidden(hidden.filter(|_| !is_skill), &file);
    }

    /// Reads the agent that `path` is, or those under it.
    pub fn agents(&mut self, path: &Path, source: Source) {
        self.each(path, "agent.json", |discovery, name, file| {
            discovery.check_link(&file.with_file_name("prompt.md"), source.origin)?;
            discovery.agents.put(name, shelved(crystal_code::agent(file)?, file, source));
            Ok(())
        });
        self.each_markdown(path, source, |discovery, file, matter, body| {
            discovery.check_link(file, source.origin)?;
            if matter.description.is_none() && matter.name.is_none() {
                if !file.with_file_name("agent.json").exists() {
                    discovery.doctor_notes.push(format!("{} is no agent, as it has no `description`.", file.display()));
                }
                return Ok(());
            }
            let agent = NamedAgent {
                description: description(matter, body, LONGEST_DESCRIPTION)?,
                prompt: body.into(),
                tools: matter.tools.as_ref().or(matter.allowed_tools.as_ref()).map(List::items),
                disallowed_tools: matter.disallowed_tools.as_ref().map(List::items).unwrap_or_default(),
                read_only: matter.permission_mode.as_ref().is_some_and(|mode| mode.eq_ignore_ascii_case("plan")),
                model: matter.model.clone().filter(|model| !model.is_empty() && !model.eq_ignore_ascii_case("inherit")),
            };
            let is_limited =
                |tool: &&String| tool.split_once('(').is_some_and(|(name, _)| LIMITABLE_TOOLS.contains(&name));
            if let Some(limited) = agent.tools.iter().flatten().find(is_limited) {
                let file = file.display();
                discovery
                    .notes
                    .push(format!("{file}: `{limited}` gives the agent the whole tool. A `deny` rule limits it."));
            }
            let hidden = discovery.agents.put(own_name(matter, file.file_stem())?, shelved(agent, file, source));
            discovery.note_hidden(hidden, file);
            Ok(())
        });
    }

    /// Reads each Markdown file at or under `path`, by its front matter and its body.
    fn each_markdown(
        &mut self,
        path: &Path,
        source: Source,
        read: impl Fn(&mut Self, &Path, &FrontMatter, &str) -> Result<()>,
    ) {
        for file in markdown_under(path) {
            if self.seen.insert(file.clone()) {
                self.attempt(&file, |discovery| {
                    let text = discovery.markdown(&file)?;
                    let text = source.plugin.map(|plugin| with_root(&text, &plugin.folder)).unwrap_or(text);
                    let (matter, body) = front_matter::split(&text);
                    discovery.note_own_hooks(&matter, &file);
                    read(discovery, &file, &matter, body)
                });
            }
        }
    }

    /// Fails if a workspace's `file` is a link to some other document of the user's, which the model would be sent.
    ///
    /// A link to a file of the same name is a skill or a prompt that several projects share.
    fn check_link(&self, file: &Path, origin: Origin) -> Result<()> {
        let is_foreign = |real: PathBuf| !real.starts_with(&self.search.root) && real.file_name() != file.file_name();
        let is_of_workspace = matches!(origin, Origin::Trusted | Origin::Untrusted);
        let leads_out = is_of_workspace && file.is_symlink() && file.canonicalize().is_ok_and(is_foreign);
        ensure!(!leads_out, "it is a link to a file of another name outside the workspace");
        Ok(())
    }

    fn markdown(&mut self, file: &Path) -> io::Result<String> {
        read_markdown(file).inspect(|text| self.notes.extend(encoding_note(file, text)))
    }

    fn note_own_hooks(&mut self, matter: &FrontMatter, file: &Path) {
        if matter.hooks.is_some() {
            self.skip_hook("Crystal runs none from front matter", file.display().to_string());
        }
    }

    fn note_hidden(&mut self, hidden: Option<PathBuf>, by: &Path) {
        let note = |hidden: PathBuf| format!("{} is hidden by {}, which has its name.", hidden.display(), by.display());
        self.doctor_notes.extend(hidden.map(note));
    }
}

/// A skill's text, which is read when it is used.
#[derive(Clone)]
pub struct SkillFile {
    path: PathBuf,
    /// The folder of its plugin.
    plugin: Option<PathBuf>,
}

impl SkillFile {
    /// What the model reads.
    pub fn read(&self) -> Result<String> {
        let text = read_markdown(&self.path).with_context(|| format!("Cannot read {}", self.path.display()))?;
        let folder = self.path.parent().unwrap_or(&self.path).display().to_string();
        let body = front_matter::split(&text).1.replace("${CLAUDE_SKILL_DIR}", &folder);
        let body = self.plugin.as_ref().map(|plugin| with_root(&body, plugin)).unwrap_or(body);
        Ok(format!("This skill's own files are in {folder}/\n\n{body}"))
    }
}

fn shelved<T>(item: T, file: &Path, source: Source) -> Shelved<T> {
    Shelved { item, file: file.into(), plugin: source.plugin.map(|plugin| plugin.name.clone()) }
}

/// The name in the front matter, or else that of its `place`, in lower case.
fn own_name(matter: &FrontMatter, place: Option<&OsStr>) -> Result<String> {
    let name = matter.name.as_deref().filter(|name| !name.trim().is_empty()).or(place.and_then(OsStr::to_str));
    Ok(preview(name.context("it has no name")?, LONGEST_NAME).to_lowercase())
}

fn command(matter: &FrontMatter, body: &str, text: Option<Text>) -> Result<CustomCommand> {
    let arguments = preview(matter.argument_hint.as_deref().unwrap_or("[text]"), SUMMARY_LENGTH);
    Ok(CustomCommand { arguments, summary: description(matter, body, SUMMARY_LENGTH)?, text })
}

/// Without one of its own, a file is described by its first line.
fn description(matter: &FrontMatter, body: &str, length: usize) -> Result<String> {
    let own = matter.description.as_deref().filter(|text| !text.trim().is_empty());
    let description = own.or(body.lines().next().map(|line| line.trim_start_matches('#')));
    Ok(preview(description.context("it is empty")?, length))
}
