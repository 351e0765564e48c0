//! The values that a front end keeps on show. Each is announced when it differs from what was last announced.

use std::sync::Arc;

use crate::Text;
use crate::extension::Extensions;
use crate::front_end::{Activity, CommandInfo, Event, StatusBar};
use crate::scope::Shared;
use crate::todo::Todo;
use crate::usage::UsageReport;

/// What the front end has been told. It starts out knowing the default of each.
#[derive(Default)]
pub struct Announced {
    status_bar: Option<StatusBar>,
    /// Those that `commands` was made from.
    extensions: Option<Arc<Extensions>>,
    commands: Last<Vec<CommandInfo>>,
    is_lean: bool,
    pub usage: Last<UsageReport>,
    pub todos: Last<Vec<Todo>>,
    pub name: Last<Option<String>>,
    pub job_count: Last<usize>,
    pub queue: Last<Vec<Text>>,
    pub verbose: Last<bool>,
    pub activity: Last<Activity>,
}

/// The value that was last announced.
#[derive(Default)]
pub struct Last<T>(T);

impl<T: Clone + PartialEq> Last<T> {
    pub fn update(&mut self, shared: &mut Shared, value: &T, event: impl FnOnce(T) -> Event) {
        if self.0 != *value {
            self.0.clone_from(value);
            shared.emit(event(value.clone()));
        }
    }
}

impl Announced {
    /// Announces all that follows from the set-up.
    pub fn setup(&mut self, shared: &mut Shared, list_commands: fn(&Extensions) -> Vec<CommandInfo>) {
        let status_bar = shared.setup.status_bar();
        if self.status_bar.as_ref() != Some(&status_bar) {
            self.status_bar = Some(status_bar.clone());
            shared.emit(Event::ChromeChanged(status_bar));
        }
        let extensions = shared.setup.extensions.clone();
        if !self.extensions.as_ref().is_some_and(|last| Arc::ptr_eq(last, &extensions)) {
            self.commands.update(shared, &list_commands(&extensions), Event::SlashCommandsChanged);
            self.extensions = Some(extensions);
        }
        let is_lean = shared.setup.lead().prompt.lean;
        if is_lean && !self.is_lean {
            shared.note("The window is small, so skills, MCP tools and subagents are left out.");
        }
        self.is_lean = is_lean;
    }
}
