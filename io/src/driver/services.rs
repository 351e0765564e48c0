//! What the driver's workers call, and which of them answers each query.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::sync::mpsc::Sender;

use anyhow::{Result, ensure};
use crystal_state::approval::Rules;
use crystal_state::effect::Preference;
use crystal_state::front_end::ImageSource;
use crystal_state::id::TaskId;
use crystal_state::model::Model;
use crystal_state::query::{Found, NameMatches, Query, Redone, TypedQuery};
use crystal_state::workspace::Workspace;

use crate::home::Home;
use crate::image;
use crate::inventory::Inventory;
use crate::mcp::Endpoint;
use crate::path::expand_tilde;
use crate::provider::Providers;
use crate::store::Store;
use crate::survey::survey;
use crate::tool::Toolbox;
use crate::undo;

/// All that the workers of one driver share.
pub struct Services {
    pub home: Home,
    pub providers: Providers,
    pub toolbox: Toolbox,
    /// The MCP servers that the front end brings, by name.
    pub given_servers: BTreeMap<String, Endpoint>,
    /// Those of the settings and the flags.
    pub rules: Rules,
    /// The tasks that wait for the user's replies.
    pub askers: Mutex<BTreeMap<TaskId, Sender<Option<Vec<String>>>>>,
}

impl Services {
    pub fn store(&self) -> &Store {
        &self.toolbox.store
    }

    pub fn workspace(&self, path: &Path, notes: &mut Vec<String>) -> Result<Workspace> {
        let workspace = self.home.workspace(path, notes)?;
        undo::recover(self.store(), &self.toolbox.checkpoints);
        notes.extend(undo::finish_interrupted(&self.toolbox.checkpoints, workspace.covered_root()));
        Ok(self.toolbox.furnish(workspace, &self.rules, notes))
    }

    /// A name without a digit or a provider stands for the newest of a class of models, such as `haiku`.
    fn agent_model(&self, name: &str, near: &str) -> Result<Option<Model>> {
        let mut known = self.providers.catalogued(near);
        if name.contains('/') || known.iter().any(|model| model.id.name == name) {
            return self.providers.describe(None, name, near).map(Some);
        }
        ensure!(!name.contains(|letter: char| letter.is_ascii_digit()), "{near} has no model {name}.");
        known.retain(|model| model.id.name.contains(&name.to_lowercase()));
        Ok(known.pop())
    }

    pub fn answer(&self, query: Query, notes: &mut Vec<String>) -> Result<Found> {
        let (home, providers, store) = (&self.home, &self.providers, self.store());
        let checkpoints = &self.toolbox.checkpoints;
        if matches!(query, Query::OpenSession(_) | Query::Branch(_)) {
            // The session may have been killed since this process started.
            undo::recover(store, checkpoints);
        }
        Ok(match query {
            Query::MatchName(query) => {
                let directory = query.base.join(expand_tilde(query.word.as_ref())).canonicalize().ok();
                let directory = directory.filter(|path| path.is_dir() && path.to_str().is_some());
                // Finding a name reads the header of every session, so an id is tried first.
                query.answered(if let Some(session) = store.find(&query.word) {
                    NameMatches { directory, session: Some(session) }
                } else {
                    // A directory that has the name of a session can still be written as ./NAME.
                    let session = store.named(&query.word, &query.base);
                    NameMatches { directory: directory.filter(|_| session.is_none()), session }
                })
            }
            Query::OpenWorkspace(query) => query.answered(self.workspace(&query.path, notes)?.into()),
            Query::Survey(query) => query.answered(survey(&query)),
            Query::ReadMentions(query) => query.answered(self.toolbox.read_mentions(&query)),
            Query::PeekAtJobs(query) => {
                query.answered(query.ids.iter().map(|id| self.toolbox.newest_output_of_job(*id)).collect())
            }
            Query::OpenSpace(query) => query.answered(self.workspace(&home.space()?, notes)?.into()),
            Query::ListSessions(query) => query.answered(store.list(query.workspace.as_deref())),
            Query::OpenSession(query) => query.answered(store.open(&query.session)?.into()),
            Query::Branch(query) => query.answered(store.branch(&query.from, &query.to, query.before)?.into()),
            Query::ListRewindPoints(query) => query.answered(store.points(&query.session)?),
            Query::ReadSince(query) => query.answered(store.since_message(&query.session, query.message)?),
            Query::Undo(query) => {
                query.answered(checkpoints.undo(&query.root, &query.session, &query.branch, query.plan.clone())?)
            }
            Query::Redo(query) => {
                let (restoration, left) = checkpoints.redo(&query.root, &query.session, query.or_any)?;
                let reopened = (left != query.session).then(|| store.open(&left));
                let reopened = reopened.and_then(|saved| saved.map_err(|error| notes.push(format!("{error:#}"))).ok());
                query.answered(Redone { restoration, reopened: reopened.map(Box::new) })
            }
            Query::Compare(query) => query.answered(self.toolbox.compare(&query)),
            Query::Export(query) => {
                let path = query.base.join(expand_tilde(query.path.as_ref()));
                store.export_to(&query.session, query.format, &path)?;
                query.answered(path)
            }
            Query::FindModel(query) => {
                query.answered(providers.describe(query.provider.as_deref(), &query.name, &query.near)?.into())
            }
            Query::FindAgentModel(query) => query.answered(self.agent_model(&query.name, &query.near)?.map(Box::new)),
            Query::FetchCommand(query) => {
                query.answered(self.toolbox.extensions.fetch_command(&query.name, &query.arguments)?)
            }
            Query::Import(query) => query.answered(Inventory::open(home, &query.workspace)?.import(&query.words)?),
            Query::ListModels(query) => query.answered(providers.models(&query.provider)),
            Query::LoadImage(mut query) => {
                if let ImageSource::File(path) = &mut query.source {
                    *path = query.base.join(expand_tilde(path));
                }
                let image = image::load(&query.source, &home.blobs(&query.session));
                query.answered(image.map_err(|error| format!("{error:#}")))
            }
        })
    }

    pub fn remember(&self, preference: &Preference) -> Result<()> {
        match preference {
            Preference::Attachment { folder, enabled } => self.home.save_attachment(folder, *enabled),
            Preference::Setting(edit) => self.home.save_setting(edit),
            Preference::Trust { directory, trusted: true } => self.home.trust(directory),
            Preference::Trust { directory, trusted: false } => self.home.distrust(directory).map(drop),
            Preference::Grant { workspace, grant, granted: true } => self.home.save_grant(workspace, grant),
            Preference::Grant { workspace, grant, granted: false } => self.home.remove_grant(workspace, grant),
        }
    }
}
