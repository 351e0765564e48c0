//! The picker that sets up a model when none is configured.

use std::sync::Arc;
use std::sync::mpsc;
use std::thread;

use anyhow::{Result, bail};
use crystal_io::home::Home;
use crystal_io::provider::{Hosted, Providers};
use crystal_io::terminal::{Caret, Frame, Input, Key, Line, Terminal};
use crystal_state::catalogue::NoChoice;
use crystal_state::model::ModelId;

use super::layout::Paragraph;
use super::prompt::{Entry, Form, Kind, Response};
use super::theme::{BAD, DIM, accent, margin};
use super::{NARROWEST, words};

const NO_LOCAL_SERVER: &str = "No server with a model answered on the usual ports. Start one and try again, \
    or give its address with `crystal --base-url URL`.";

/// Saves the user's choice in the home. If they leave instead, the error says how else to make one.
pub fn set_up(terminal: &mut Terminal, home: &Home) -> Result<()> {
    let providers = Arc::new(Providers::open(home, None, &mut Vec::new())?);
    let mut picker = Picker { terminal, providers, problem: String::new() };
    let model = picker.model()?;
    picker.providers.save_choice(&model)
}

struct Picker<'a> {
    terminal: &'a mut Terminal,
    providers: Arc<Providers>,
    /// Why the last attempt failed, for the next form to say.
    problem: String,
}

impl Picker<'_> {
    fn model(&mut self) -> Result<ModelId> {
        let hosted = self.providers.hosted();
        let entries = hosted.iter().map(|hosted| Entry::new(&hosted.title, &hosted.model.name));
        let local = Entry::new("A local server", "Ollama, llama.cpp, LM Studio or vLLM");
        let form = Form::new(
            Kind::Search,
            "Welcome to Crystal. Where should its model run?",
            entries.chain([local]).collect(),
        );
        loop {
            let form = form.clone().with_escape("quits");
            let Response::Chose(index) = self.ask(form, "You can switch at any time with /model.")? else {
                bail!(NoChoice::NothingConfigured);
            };
            let model = match hosted.get(index) {
                Some(hosted) => self.key_for(hosted)?,
                None => self.local_model()?,
            };
            if let Some(model) = model {
                return Ok(model);
            }
        }
    }

    fn key_for(&mut self, Hosted { title, model, variable }: &Hosted) -> Result<Option<ModelId>> {
        let advice =
            format!("It is checked, then saved in a file that only you can read. Setting {variable} works too.");
        let form = Form::new(Kind::Secret, &format!("Paste your {title} API key"), Vec::new()).with_escape("goes back");
        while let Response::Typed(key) = self.ask(form.clone(), &advice)? {
            let (provider, offered) = (model.provider.clone(), key.clone());
            match self.wait_for("Checking the key…", move |providers| providers.check_key(&provider, &offered))? {
                Ok(()) => return self.providers.save_key(&model.provider, &key).map(|()| Some(model.clone())),
                Err(error) => self.problem = format!("{error:#}"),
            }
        }
        Ok(None)
    }

    fn local_model(&mut self) -> Result<Option<ModelId>> {
        let servers = self.wait_for("Looking for local servers…", Providers::find_local)?;
        let models: Vec<_> =
            servers.iter().flat_map(|server| server.models.iter().map(move |it| (server, it))).collect();
        if models.is_empty() {
            self.problem = NO_LOCAL_SERVER.into();
            return Ok(None);
        }
        let entries = models.iter().map(|(server, model)| {
            Entry::new(&model.id.name, format!("{} · {} tokens", server.title, words::tokens(model.window)))
        });
        let form = Form::new(Kind::Search, "Which model?", entries.collect()).with_escape("goes back");
        Ok(if let Response::Chose(index) = self.ask(form, "")? { Some(models[index].1.id.clone()) } else { None })
    }

    fn ask(&mut self, form: Form, advice: &str) -> Result<Response> {
        let problem = Paragraph::each_line(margin(), BAD, &std::mem::take(&mut self.problem));
        let mut form = form.with_body([Paragraph::each_line(margin(), DIM, advice), problem].concat());
        loop {
            let size = self.terminal.size();
            let (rows, caret) = form.rows(true, size.columns.max(NARROWEST), size.rows);
            for input in self.show(rows, caret)? {
                match input {
                    Input::Key(key) => {
                        if let Some(response) = form.key(key) {
                            return Ok(response);
                        }
                    }
                    Input::Paste(text) => form.paste(&text),
                    Input::Ended => {}
                }
            }
        }
    }

    /// The work runs on another thread, so that Ctrl+C still quits.
    fn wait_for<T: Send + 'static>(
        &mut self,
        caption: &str,
        work: impl FnOnce(&Providers) -> T + Send + 'static,
    ) -> Result<T> {
        let (providers, waker) = (self.providers.clone(), self.terminal.waker());
        let (sender, result) = mpsc::sync_channel(1);
        thread::spawn(move || sender.send(work(&providers)).map(|()| waker.wake()).is_ok());
        loop {
            self.show(vec![margin() + accent(caption)], None)?;
            if let Ok(result) = result.try_recv() {
                return Ok(result);
            }
        }
    }

    /// Paints `rows` and waits for input.
    fn show(&mut self, mut rows: Vec<Line>, caret: Option<Caret>) -> Result<Vec<Input>> {
        rows.insert(0, Line::default());
        let caret = caret.map(|caret| Caret { row: caret.row + 1, ..caret });
        self.terminal.paint(Frame { live: rows, caret, ..Frame::default() })?;
        let inputs = self.terminal.wait(None)?;
        if inputs.iter().any(|input| matches!(input, Input::Ended | Input::Key(Key::Ctrl('c')))) {
            bail!(NoChoice::NothingConfigured);
        }
        Ok(inputs)
    }
}
