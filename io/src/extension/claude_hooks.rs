//! Which of the hooks that were written for Claude Code run, and a note for each that does not.

use std::path::Path;

use crystal_state::extension::Hook;
use crystal_state::text::preview;

use super::discovery::{Discovery, Origin, Source};
use super::program::{ClaudeForm, Needs, Program};
use crate::foreign::claude_hooks::{self, Declared, Event};
use crate::foreign::plugin::{JsonPart, with_root};
use crate::foreign::{claude_settings, read_json};

const LONGEST_NAME: usize = 40;

impl Discovery<'_> {
    /// The hooks in the `.claude` of a workspace's `folder`, which run only as the user has approved them.
    pub fn claude_hooks_of(&mut self, folder: &Path) {
        let files = claude_settings::of_folder(folder);
        let is_approved = !files.is_empty() && self.search.trusted && self.home.approves_claude_hooks(folder);
        let source = Source { origin: if is_approved { Origin::Trusted } else { Origin::Untrusted }, plugin: None };
        for file in files {
            // Breaking a file during a session also ends the approval of its hooks.
            if self.search.trusted && read_json(&file).is_err() {
                self.note_broken_hooks(&file, Origin::Trusted);
            }
            self.claude_hooks(&JsonPart::of_file(file), source, Some(folder));
        }
    }

    /// `project` is the folder of the workspace whose settings hold them, if they are a workspace's.
    pub fn claude_hooks(&mut self, part: &JsonPart, source: Source, project: Option<&Path>) {
        let place =
            source.plugin.map_or(part.file.display().to_string(), |plugin| format!("the plugin {}", plugin.name));
        let file = match part.read() {
            Ok(file) => file,
            Err(error) => {
                self.note_broken_hooks(&part.file, source.origin);
                return self.skip(&part.file, &error);
            }
        };
        let hooks = claude_hooks::declared(&file);
        let is_in_claude_code = project.is_some() || source.origin == Origin::OtherAgent;
        let is_disabled = !hooks.is_empty() && is_in_claude_code && claude_settings::disables_hooks(project);
        for (event, hook) in hooks {
            match (hook, source.origin) {
                _ if !self.search.hooks => {
                    self.doctor_notes.push(format!("The {event} hook of {place} is off, as all hooks are."))
                }
                _ if is_disabled => {
                    self.doctor_notes.push(format!("The {event} hook of {place} is off, as `disableAllHooks` is set."))
                }
                (hook, Origin::OtherAgent) if self.imports.hooks != Some(true) => {
                    self.unimported.hooks.insert(part.file.clone());
                    if hook.is_ok() && self.imports.hooks.is_none() {
                        let reason =
                            "you have not approved them. /import hooks runs them, and /import none ends this note";
                        self.skip_hook(reason, place.clone());
                    }
                }
                (Err(error), _) => self.skip_hook(&error.to_string(), format!("{event} in {place}")),
                (Ok(_), Origin::Untrusted) => {
                    let reason =
                        "you have not approved them as they stand. To do so, use /trust grant or `crystal trust`";
                    self.skip_hook(reason, place.clone());
                }
                (Ok(hook), _) => self.add_claude_hook(hook, &part.file, source, project),
            }
        }
    }

    fn add_claude_hook(&mut self, hook: Declared, file: &Path, source: Source, project: Option<&Path>) {
        let Declared { event, filter, command, arguments, timeout, refuses } = hook;
        let plugin = source.plugin.map(|plugin| plugin.folder.clone());
        let folder = project.unwrap_or(&self.search.root).to_owned();
        let script = command.split_whitespace().rfind(|word| word.contains("CLAUDE_P") || word.contains("hooks/"));
        let name = script.and_then(|script| script.trim_matches(['"', '\'']).rsplit('/').next()).unwrap_or(&command);
        let name = preview(&self.secrets.mask(name), LONGEST_NAME);
        let words = match arguments {
            None => vec!["bash".into(), "-c".into(), claude_hooks::with_folders_quoted(&command)],
            Some(arguments) => {
                let words = [command].into_iter().chain(arguments);
                let words = words.map(|word| word.replace("${CLAUDE_PROJECT_DIR}", &folder.to_string_lossy()));
                words.map(|word| plugin.as_ref().map(|plugin| with_root(&word, plugin)).unwrap_or(word)).collect()
            }
        };
        let needs = project.map_or(source.origin.into(), |folder| Needs::ApprovalOfHooks(folder.into()));
        let claude = Some(ClaudeForm { name: name.clone(), event, refuses, project: folder, plugin });
        let program = Program { words, timeout, needs, claude };
        self.others.push(("Hooks", name.clone(), file.into()));

        let (hook, hooks) = (Hook::of_claude_code(program.key(), name, filter), &mut self.loaded.offered.hooks);
        self.loaded.hooks.insert(hook.key.clone(), program);
        let list = match event {
            Event::BeforeCall => &mut hooks.before_call,
            Event::AfterCall => &mut hooks.after_call,
            Event::TurnEnd => &mut hooks.turn_end,
        };
        if !list.contains(&hook) {
            list.push(hook);
        }
    }

    /// If a `file` that cannot be used has a guard which would have run, every call is refused in that guard's place.
    pub fn note_broken_hooks(&mut self, file: &Path, origin: Origin) {
        let would_run = match origin {
            Origin::Home | Origin::Trusted => true,
            Origin::OtherAgent => self.imports.hooks == Some(true),
            Origin::Untrusted => false,
        };
        if self.search.hooks && would_run && claude_hooks::mentions_guard(file) {
            self.loaded.offered.hooks.broken_guard = Some(file.into());
        }
    }

    pub fn skip_hook(&mut self, reason: &str, place: String) {
        self.skipped_hooks.entry(reason.into()).or_default().insert(place);
    }

    pub fn note_skipped_hooks(&mut self) {
        for (reason, places) in std::mem::take(&mut self.skipped_hooks) {
            self.notes.push(format!("Skipped hooks ({}): {reason}.", Vec::from_iter(places).join(", ")));
        }
    }
}
