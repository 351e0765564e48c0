//! What the driver's workers call, and which of them answers each query.

use std::path::Path;

use anyhow::Result;
use crystal_state::effect::Preference;
use crystal_state::front_end::ImageSource;
use crystal_state::query::{Found, NameMatches, Query};
use crystal_state::workspace::Workspace;

use crate::extension::ExtensionHost;
use crate::home::Home;
use crate::image;
use crate::path::expand_tilde;
use crate::provider::Providers;
use crate::store::Store;
use crate::tool::Toolbox;

pub struct Services {
    pub home: Home,
    pub providers: Providers,
    pub toolbox: Toolbox,
    pub extensions: ExtensionHost,
    pub store: Store,
}

impl Services {
    pub fn workspace(&self, path: &Path, notes: &mut Vec<String>) -> Result<Workspace> {
        let workspace = self.home.workspace(path, notes)?;
        Ok(Workspace { places: self.toolbox.places(&workspace), ..workspace })
    }

    pub fn answer(&self, query: Query, notes: &mut Vec<String>) -> Result<Found> {
        let Self { home, providers, store, .. } = self;
        Ok(match query {
            Query::NameMatches { word, base } => {
                let directory = base.join(expand_tilde(word.as_ref())).canonicalize().ok();
                let directory = directory.filter(|path| path.is_dir() && path.to_str().is_some());
                Found::NameMatches(NameMatches { directory, session: store.find(&word) })
            }
            Query::Workspace(path) => Found::Workspace(self.workspace(&path, notes)?.into()),
            Query::Space => Found::Workspace(self.workspace(&home.space()?, notes)?.into()),
            Query::Sessions(workspace) => Found::Sessions(store.list(workspace.as_deref())),
            Query::Open(session) => Found::Saved(store.open(&session)?.into()),
            Query::Branch { from, to, before } => Found::Saved(store.branch(&from, &to, before)?.into()),
            Query::Points(session) => Found::Points(store.points(&session)?),
            Query::Aftermath { session, message } => Found::Aftermath(store.aftermath(&session, message)?),
            Query::Restore { session, changes } => Found::Failures(store.restore(&session, &changes)),
            Query::Export { session, format, path, base } => {
                let path = base.join(expand_tilde(path.as_ref()));
                store.export_to(&session, format, &path)?;
                Found::Path(path)
            }
            Query::Model { provider, name, near } => {
                Found::Model(providers.describe(provider.as_deref(), &name, &near)?.into())
            }
            Query::Models(provider) => Found::Models(providers.models(&provider)),
            Query::Image { session, mut source, base } => {
                if let ImageSource::File(path) = &mut source {
                    *path = base.join(expand_tilde(path));
                }
                Found::Image(image::load(&source, &home.blobs(&session))?)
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
