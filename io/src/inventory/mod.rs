//! A workspace's set-up as it stands, outside any session: for `crystal doctor`, `crystal mcp` and `crystal import`.

mod checks;
mod servers;
mod unused;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use checks::Check;
use crystal_state::extension::Search;
use crystal_state::settings::Settings;
use crystal_state::workspace::Workspace;

use crate::Secrets;
use crate::extension::Discovery;
use crate::foreign::claude_settings;
use crate::home::{CONFIG, Home};
use crate::provider::Providers;
use crate::tool::Toolbox;

/// All that a session would start from. Opening it starts nothing.
pub struct Inventory {
    home: Home,
    settings: Settings,
    providers: Providers,
    secrets: Secrets,
    toolbox: Toolbox,
    pub workspace: Workspace,
    search: Search,
    notes: Vec<String>,
}

/// What is in use, and what is not.
#[derive(Default)]
pub struct Findings {
    /// Each kind, with the name and the file of each of its items.
    pub found: Vec<(&'static str, Vec<(String, PathBuf)>)>,
    /// What could not be used, each with its reason.
    pub skipped: Vec<String>,
    /// What looks meant for an agent and is not used, each with its reason.
    pub unused: Vec<String>,
}

impl Inventory {
    pub fn open(home: &Home, directory: &Path) -> Result<Self> {
        let mut notes = Vec::new();
        let settings = home.settings(&mut notes)?;
        let providers = Providers::open(home, None, &mut notes)?;
        let secrets = providers.secrets().passing(&settings.pass_environment);
        let toolbox = Toolbox::new(home, &settings, secrets.clone());
        let workspace = toolbox.furnish(home.workspace(directory, &mut notes)?, &settings.rules(), &mut notes);
        let search = Search::new(&workspace, &settings);
        Ok(Self { home: home.clone(), settings, providers, secrets, toolbox, workspace, search, notes })
    }

    /// Imports the MCP servers and hooks of other agents that `words` name, and says what it has done.
    pub fn import(&self, words: &[String]) -> Result<String> {
        self.discover().import(words)
    }

    pub fn findings(&self) -> Findings {
        let discovery = self.discover();
        let mut findings = Findings { skipped: self.notes.clone(), ..Findings::default() };
        let listed = self.agent_files();
        let nested = self.toolbox.with_reader(&self.workspace.path, &[], |mut reader| {
            listed.iter().for_each(|file| reader.read_around(&self.workspace.path, std::slice::from_ref(file)));
            findings.skipped.extend(reader.notes);
            reader.found
        });
        let own = self.workspace.instructions.iter().map(|file| (file.only_for.is_empty(), file));
        let instructions = own.chain(nested.iter().map(|file| (false, file)));
        let when = |is_always| if is_always { "always" } else { "when its files are touched" }.to_owned();
        let instructions: Vec<_> = instructions.map(|(is_always, file)| (when(is_always), file.path.clone())).collect();

        findings.unused = self.unused(&discovery, &listed, &instructions);
        findings.found = vec![
            ("Instructions", instructions),
            ("Rules", self.rules()),
            ("Skills", discovery.skills.files(|_| true)),
            ("Commands", discovery.commands.files(|(_, skill)| skill.is_none())),
            ("Agents", discovery.agents.files(|_| true)),
        ];
        let mut others = BTreeMap::<_, Vec<_>>::new();
        for (kind, name, file) in discovery.others {
            others.entry(kind).or_default().push((name, file));
        }
        findings.found.extend(others);
        let servers = discovery.definitions.into_iter().filter_map(|(name, server)| Some((name, server.file?)));
        findings.found.push(("MCP servers", servers.collect()));
        findings.skipped.extend(discovery.notes);
        findings
    }

    /// Each rule in force, with its list.
    fn rules(&self) -> Vec<(String, PathBuf)> {
        let mut files = vec![(self.settings.rules(), self.home.path().join(CONFIG))];
        for file in self.claude_settings() {
            let rules = claude_settings::rules(std::slice::from_ref(&file), &mut Vec::new());
            files.extend(rules.ok().map(|rules| (rules, file)));
        }
        for folder in self.home.project_folders(self.workspace.root(), &self.workspace.path) {
            let file = folder.join(".crystal").join(CONFIG);
            files.extend(self.home.rules_in(&file, &mut Vec::new()).ok().map(|rules| (rules, file)));
        }
        let mut rules = Vec::new();
        for (lists, file) in files {
            for (list, name) in [(lists.deny, "deny"), (lists.ask, "ask"), (lists.allow, "allow")] {
                rules.extend(list.iter().map(|rule| (format!("{name} {rule}"), file.clone())));
            }
        }
        rules
    }

    fn claude_settings(&self) -> Vec<PathBuf> {
        let folders = self.home.project_folders(self.workspace.root(), &self.workspace.path);
        claude_settings::of_user().into_iter().chain(folders.into_iter().flat_map(claude_settings::of_folder)).collect()
    }

    fn discover(&self) -> Discovery<'_> {
        Discovery::run(&self.home, &self.secrets, &self.search)
    }
}
