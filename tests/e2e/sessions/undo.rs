//! `/undo` and `/export` on real files, through the real driver and a front end with no screen.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crossbeam_channel::Receiver;
use crystal_io::driver::{Launcher, Session};
use crystal_io::home::Home;
use crystal_state::front_end::{Action, Answer, Ask, Event, Report};

use crate::support::*;

struct Headless {
    session: Session,
    reports: Receiver<Report>,
}

impl Headless {
    fn start(scratch: &Scratch) -> Self {
        let launcher = Launcher::new(Home::at(scratch.home.clone()), scratch.workspace.clone());
        let (sender, reports) = crossbeam_channel::unbounded();
        Self { session: launcher.start(move |report| drop(sender.send(report))).unwrap(), reports }
    }

    fn until<T>(&self, action: Action, wanted: impl Fn(Report) -> Option<T>) -> T {
        self.session.send(action);
        std::iter::repeat_with(|| self.reports.recv_timeout(DEADLINE).unwrap()).find_map(wanted).unwrap()
    }

    fn until_it_says(&self, action: Action, wanted: &str) {
        self.until(action, |report| match report {
            Report::Event(Event::NoteWritten(text) | Event::ErrorWritten(text)) if text.contains(wanted) => Some(()),
            _ => None,
        });
    }
}

fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({ "path": path, "old_string": old, "new_string": new })
}

#[test]
fn undo_restores_files_byte_for_byte_and_leaves_alone_what_the_user_changed() {
    let changes = Reply::call("edit", edit("crlf.txt", "one\ntwo", "1\n2\n3"))
        .and_call("edit", edit("run.sh", "old", "new"))
        .and_call("edit", edit("run.sh", "new", "newer"))
        .and_call("write", json!({ "path": "created.txt", "content": "x" }))
        .and_call("edit", edit("mine.txt", "a", "b"));
    let mock = Mock::replying([changes, Reply::text("Done.")]);
    let scratch = Scratch::with(&mock).trusted().config(json!({ "approval": "edit" }));
    let originals: [(&str, &[u8]); 2] = [("crlf.txt", b"\xef\xbb\xbfone\r\ntwo\r\nlast"), ("run.sh", b"old \xff\n")];
    for (name, bytes) in originals {
        fs::set_permissions(scratch.write(name, bytes), fs::Permissions::from_mode(0o755)).unwrap();
    }
    scratch.write("mine.txt", "a");

    let crystal = Headless::start(&scratch);
    crystal.until(Action::Submit("Go.".into()), |report| {
        matches!(report, Report::Event(Event::TurnFinished(_))).then_some(())
    });
    assert!(originals.iter().all(|(name, bytes)| fs::read(scratch.workspace.join(name)).unwrap() != *bytes));
    crystal.until_it_says(Action::Submit("/export out.md".into()), "Exported to");
    crystal.until_it_says(Action::Submit("/export mine.txt".into()), "exists already");
    scratch.write("mine.txt", "my own");

    let (id, left) = crystal.until(Action::Submit("/undo".into()), |report| match report {
        Report::Ask(id, Ask::Restore { changed_since, .. }) => Some((id, changed_since)),
        _ => None,
    });
    crystal.until_it_says(Action::Answer(id, Answer::Yes), "Restored crlf.txt, run.sh.");
    for (name, bytes) in originals {
        let path = scratch.workspace.join(name);
        assert_eq!(
            (fs::read(&path).unwrap(), path.metadata().unwrap().permissions().mode() & 0o777),
            (bytes.to_vec(), 0o755)
        );
    }
    assert!(
        !scratch.exists("created.txt")
            && scratch.read("mine.txt") == "my own"
            && scratch.read("out.md").contains("Go.")
    );
    assert_eq!(left, [scratch.workspace.join("mine.txt")]);
    drop(crystal);
    assert_eq!(
        scratch.run(["sessions"]).stdout.lines().count(),
        1,
        "the old session stays, and the empty branch leaves nothing"
    );
}
