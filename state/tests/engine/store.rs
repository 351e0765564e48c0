//! Sessions in memory. Snapshots go through JSON, as they do on a disk.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::bench::*;

#[derive(Clone, Default)]
pub struct Store {
    pub overview: crystal_state::overview::Overview,
    pub extensions: Arc<Extensions>,
    archives: BTreeMap<ArchiveId, Vec<Record>>,
    snapshots: BTreeMap<SessionId, Snapshot>,
    pub directories: BTreeMap<PathBuf, Workspace>,
}

fn main(session: &SessionId) -> ArchiveId {
    ArchiveId { session: session.clone(), child: None }
}

impl Store {
    pub fn append(&mut self, archive: &ArchiveId, record: &Record) {
        let records = self.archives.entry(archive.clone()).or_default();
        assert_eq!(record.number, records.len() as u64 + 1, "an archive only ever grows, by one item at a time");
        records.push(record.clone());
    }

    pub fn save(&mut self, snapshot: &Snapshot) {
        self.snapshots.insert(snapshot.header.id.clone(), snapshot.clone());
    }

    pub fn archive(&self, session: &SessionId) -> &[Record] {
        self.archives.get(&main(session)).map_or(&[], Vec::as_slice)
    }

    /// The archive of a session or of a subagent.
    pub fn records(&self, archive: &ArchiveId) -> &[Record] {
        &self.archives[archive]
    }

    pub fn snapshot(&mut self, session: &SessionId) -> &mut Snapshot {
        self.snapshots.get_mut(session).expect("the session was never saved")
    }

    pub fn is_saved(&self, session: &SessionId) -> bool {
        self.snapshots.contains_key(session)
    }

    pub fn open(&self, session: &SessionId, before: Option<ItemNumber>) -> Saved {
        let mut snapshot: Snapshot = serde_json::from_value(json!(self.snapshots[session])).unwrap();
        let (mut records, total) = (self.archive(session), snapshot.total);
        if let Some(item) = before {
            (records, snapshot.conversation) = (&records[..item as usize - 1], Conversation::default());
        }
        records[snapshot.last() as usize..].iter().for_each(|record| snapshot.apply(record));
        snapshot.total = if before.is_some() { total } else { snapshot.total };
        let history = records.iter().skip(records.len().saturating_sub(40)).map(|record| record.item.clone()).collect();
        Saved { snapshot, history, damaged: 0 }
    }

    pub fn answer(
        &mut self,
        query: &Query,
        files: &mut BTreeMap<PathBuf, Fingerprint>,
    ) -> Option<Result<Found, String>> {
        Some(Ok(match query {
            Query::MatchName(query::MatchName { word, base }) => Found::MatchName(NameMatches {
                directory: Some(base.join(word)).filter(|path| self.directories.contains_key(path)),
                session: Some(SessionId(word.as_str().into())).filter(|id| self.is_saved(id)),
            }),
            Query::Survey(_) => Found::Survey(self.overview.clone()),
            Query::OpenWorkspace(query::OpenWorkspace { path }) => {
                Found::OpenWorkspace(self.directories.get(path).cloned().unwrap_or(workspace("/project")).into())
            }
            Query::ListSessions(query::ListSessions { workspace }) => {
                let headers = self.snapshots.values().map(|snapshot| snapshot.header.clone());
                let mut headers: Vec<_> =
                    headers.filter(|header| workspace.iter().all(|path| *path == header.workspace)).collect();
                headers.sort_by_key(|header| std::cmp::Reverse(header.updated));
                Found::ListSessions(headers)
            }
            Query::OpenSession(query::OpenSession { session }) => Found::OpenSession(self.open(session, None).into()),
            Query::Branch(query::Branch { from, to, before }) => {
                let mut saved = self.open(from, *before);
                saved.snapshot.header.id = to.clone();
                let shared = self.archive(from).iter().take_while(|record| Some(record.number) != *before);
                self.archives.insert(main(to), shared.cloned().collect());
                Found::Branch(saved.into())
            }
            Query::ListRewindPoints(query::ListRewindPoints { session }) => {
                let point = |record: &Record| match &record.item {
                    Item::Message(message) if message.author == Author::User => Some(RewindPoint {
                        item: record.number,
                        at: record.at,
                        preview: message.text.chars().take(20).collect(),
                    }),
                    _ => None,
                };
                Found::ListRewindPoints(self.archive(session).iter().filter_map(point).collect())
            }
            Query::ReadSince(query::ReadSince { session, message }) => {
                let mut since_message = SinceMessage {
                    current: files.iter().map(|(path, content)| (path.clone(), file(content.clone()))).collect(),
                    ..SinceMessage::default()
                };
                for record in &self.archive(session)[*message as usize - 1..] {
                    match &record.item {
                        Item::Message(sent) if record.number == *message => since_message.messages.push(sent.clone()),
                        item => since_message.changes.files.extend(item.changed_files().into_iter().cloned()),
                    }
                }
                Found::ReadSince(since_message)
            }
            Query::Compare(query::Compare { files, .. }) => {
                let diff = Diff { added: 1, ..Diff::default() };
                Found::Compare(files.iter().map(|file| Change { diff: diff.clone(), ..file.clone() }).collect())
            }
            Query::Undo(query::Undo { plan, .. }) => {
                for step in &plan.steps {
                    if files.get(&step.path) != step.from.as_ref().and_then(FileState::content) {
                        continue;
                    }
                    files.remove(&step.path);
                    files.extend(step.to.iter().filter_map(|to| Some((step.path.clone(), to.content()?.clone()))));
                }
                Found::Undo(crystal_state::undo::Restoration { done: plan.steps.clone(), left: plan.left.clone() })
            }
            _ => return None,
        }))
    }
}
