//! The chat's loop.

use std::env;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use crystal_io::driver::{Clock, Launcher, Session};
use crystal_io::file_search::FileSearch;
use crystal_io::git;
use crystal_io::home::Home;
use crystal_io::session_search::SessionSearch;
use crystal_io::terminal::{Input, Terminal, clipboard};
use crystal_state::Time;
use crystal_state::catalogue::NoChoice;
use crystal_state::front_end::{Action, Event, ImageSource, Report, StatusBar};
use crystal_state::id::SessionId;

use super::pager::Reader;
use super::post::{Mail, Post};
use super::theme::plain;
use super::view::View;
use super::{ViewEffect, Viewport, first_run};
use crate::printable::printable;

/// How long reports are worked on before the keyboard is looked at again.
const SLICE: Duration = Duration::from_micros(500);
/// Work in progress is painted no more often. Keys are painted at once, and so is all that the user waits for.
const FRAME: Duration = Duration::from_millis(16);
/// Nothing is drawn until the size has held this long: while a pane is dragged, tmux reports it up to 250 ms late.
const RESIZE_PAUSE: Duration = Duration::from_millis(300);
/// How long the engine is given to close once the chat can no longer be shown.
const CLOSING_TIME: Duration = Duration::from_secs(5);

pub fn run(launcher: Launcher) -> anyhow::Result<ExitCode> {
    ensure!(Terminal::is_present(), "the chat needs a terminal. Without one, use `crystal run \"TASK\"`.");
    let mut terminal = Terminal::open()?;
    let (sender, inbox) = mpsc::channel();
    let post = Post { sender, waker: terminal.waker() };
    let start = || launcher.start(post.observer());
    let session = match start() {
        Err(error) if error.downcast_ref() == Some(&NoChoice::NothingConfigured) => {
            first_run::set_up(&mut terminal, &launcher.home).and_then(|()| start())
        }
        started => started,
    }?;
    let view = View::new(Viewport { now: Time(0), size: terminal.size(), home: env::home_dir() });
    let mut app = App {
        terminal,
        session,
        view,
        inbox,
        peeked: None,
        post,
        files: None,
        home: launcher.home,
        sessions: None,
        history: None,
        is_closed: false,
        saved: None,
    };
    let ending = app.run();
    if let Some(id) = app.close() {
        // The terminal may be gone by now, and then nobody is there to read it.
        let _ = writeln!(io::stdout(), "\nResume with: crystal --resume {id}");
    }
    ending.map(|()| ExitCode::SUCCESS)
}

struct App {
    terminal: Terminal,
    session: Session,
    view: View,
    inbox: Receiver<Mail>,
    /// The first mail of the inbox, if it was taken out only to learn that there is some.
    peeked: Option<Mail>,
    post: Post,
    files: Option<FileSearch>,
    home: Home,
    sessions: Option<SessionSearch>,
    history: Option<Reader>,
    is_closed: bool,
    saved: Option<SessionId>,
}

impl App {
    fn run(&mut self) -> anyhow::Result<()> {
        let mut clock = Clock::default();
        let (mut inputs, mut next_frame, mut steady_at) = (Vec::new(), Time(0), Time(0));
        while !self.is_closed {
            let (now, size) = (clock.now(), self.terminal.size());
            if size != self.view.viewport.size {
                steady_at = now + RESIZE_PAUSE;
            }
            (self.view.viewport.now, self.view.viewport.size) = (now, size);
            let has_input = !inputs.is_empty();
            if has_input {
                self.take_inputs(inputs)?;
            } else if now >= steady_at {
                self.read_mail()?;
            }
            let due = steady_at.max(if has_input || self.view.is_urgent() { now } else { next_frame });
            let mut wake_at = Some(due);
            if now >= due {
                self.terminal.paint(self.view.frame())?;
                // What a key brings about should not wait a frame behind the key's own echo.
                (next_frame, wake_at) = (if has_input { now } else { now + FRAME }, self.view.next_change());
            }
            if self.has_mail() || self.is_closed {
                wake_at = Some(steady_at);
            }
            inputs = self.terminal.wait(wake_at.map(|at| at.since(now)))?;
        }
        Ok(self.terminal.paint(self.view.last_frame())?)
    }

    fn take_inputs(&mut self, inputs: Vec<Input>) -> anyhow::Result<()> {
        for input in inputs {
            match input {
                Input::Key(key) => self.view.key(key),
                Input::Paste(text) => self.view.paste(&text),
                Input::Ended => self.view.close(),
            }
            self.run_effects()?;
        }
        Ok(())
    }

    fn has_mail(&mut self) -> bool {
        self.peeked = self.peeked.take().or_else(|| self.inbox.try_recv().ok());
        self.peeked.is_some()
    }

    fn read_mail(&mut self) -> anyhow::Result<()> {
        let began = Instant::now();
        while began.elapsed() < SLICE {
            match self.peeked.take().map_or_else(|| self.inbox.try_recv(), Ok) {
                Ok(Mail::Report(report)) => self.view.report(report),
                Ok(Mail::Files(matches)) => self.view.found(matches),
                Ok(Mail::Sessions(matches)) => self.view.found_sessions(&matches),
                Ok(Mail::History(response)) => self.view.read(response),
                Err(_) => break,
            }
        }
        self.run_effects()
    }

    fn run_effects(&mut self) -> anyhow::Result<()> {
        let mut failure = None;
        while let Some(effect) = self.view.next_effect() {
            match effect {
                ViewEffect::Send(action) => self.session.send(action),
                ViewEffect::Remember(text) => self.session.remember_prompt(&text),
                ViewEffect::FindFiles(query) => self.find_files(query),
                ViewEffect::SearchSessions(query, sessions) => self.search_sessions(query, sessions),
                ViewEffect::AttachOrInsert { path, text } => match self.view.workspace().map(|root| root.join(path)) {
                    Some(path) if path.is_file() => self.session.send(Action::Attach(ImageSource::File(path))),
                    _ => self.view.insert(&text),
                },
                ViewEffect::Edit(text) => match self.terminal.edit(&text) {
                    Ok(text) => self.view.replace_draft(&text),
                    Err(error) => self.view.complain(&format!("{error:#}")),
                },
                // A hidden escape sequence would act in whatever terminal the text is pasted into.
                ViewEffect::Copy(text) => clipboard::copy(printable(&text).into_owned())?,
                ViewEffect::Title(name) => {
                    self.terminal.set_title(name.map(|name| plain(&format!("{name} · Crystal"))))?
                }
                ViewEffect::ReadBranch => self.view.set_branch(self.view.workspace().and_then(git::branch_around)),
                ViewEffect::ReadHistory(request) => {
                    let (home, post) = (self.home.clone(), self.post.clone());
                    self.history = request
                        .map(|request| Reader::start(home, request, move |found| post.send(Mail::History(found))));
                }
                ViewEffect::Complain(text) => self.view.complain(&text),
                ViewEffect::ClearScreen => self.terminal.clear()?,
                ViewEffect::Suspend => self.terminal.suspend()?,
                ViewEffect::Leave(saved) => (self.is_closed, self.saved) = (true, saved),
                ViewEffect::Fail(reason) => failure = Some(reason),
            }
        }
        failure.map_or(Ok(()), |reason| bail!(reason))
    }

    fn find_files(&mut self, query: String) {
        let Some(StatusBar { workspace: root, denied, .. }) = self.view.status_bar() else { return };
        self.files.take_if(|files| files.root() != root);
        let post = self.post.clone();
        let start = || FileSearch::start(root.into(), denied, move |matches| post.send(Mail::Files(matches)));
        self.files.get_or_insert_with(start).find(query);
    }

    fn search_sessions(&mut self, query: String, sessions: Vec<SessionId>) {
        let post = self.post.clone();
        let answer = move |matches| post.send(Mail::Sessions(matches));
        self.sessions = Some(SessionSearch::start(self.home.clone(), sessions, query, answer));
    }

    /// Gives the terminal back, and has the session saved even if the loop failed. Returns the id to resume.
    fn close(self) -> Option<SessionId> {
        drop(self.terminal);
        let mut saved = self.saved;
        if !self.is_closed {
            self.session.send(Action::Close);
            let deadline = Instant::now() + CLOSING_TIME;
            let receive = || self.inbox.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
            let closed = self.peeked.into_iter().chain(std::iter::from_fn(receive)).find_map(|mail| match mail {
                Mail::Report(Report::Event(Event::Closed { saved })) => Some(saved),
                _ => None,
            });
            if closed.is_none() {
                self.session.abandon();
            }
            saved = closed?;
        }
        saved
    }
}
