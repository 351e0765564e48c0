//! `permissions.json`: what the user has allowed for good, by workspace.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use crystal_state::approval::Grant;
use crystal_state::settings::{Edit, document};
use serde_json::{Map, Value};

use super::{Home, unicode};

const PERMISSIONS: &str = "permissions.json";

impl Home {
    pub fn save_grant(&self, workspace: &Path, grant: &Grant) -> Result<()> {
        self.change_grants(workspace, |grants| {
            if !grants.contains(grant) {
                grants.push(grant.clone());
            }
        })
    }

    pub fn remove_grant(&self, workspace: &Path, grant: &Grant) -> Result<()> {
        self.change_grants(workspace, |grants| grants.retain(|kept| kept != grant))
    }

    pub(super) fn grants(&self, workspace: &Path) -> Result<Vec<Grant>> {
        let mut all: BTreeMap<String, Vec<Grant>> = self.file(PERMISSIONS).parse(&mut Vec::new(), |text, notes| {
            let mut members: Map<String, Value> = document::parse(text, notes)?;
            // Those are Crystal Code's, which names a call by a hash of its own.
            members.retain(|key, _| !document::stands_for(key, "grants"));
            document::read(&members.into(), notes)
        })?;
        Ok(all.remove(unicode(workspace)?).unwrap_or_default())
    }

    fn change_grants(&self, workspace: &Path, change: impl FnOnce(&mut Vec<Grant>)) -> Result<()> {
        self.file(PERMISSIONS).update(|| {
            let (key, mut grants) = ([unicode(workspace)?], self.grants(workspace)?);
            change(&mut grants);
            Ok(if grants.is_empty() { Edit::remove(&key) } else { Edit::set(&key, serde_json::to_value(grants)?) })
        })
    }
}
