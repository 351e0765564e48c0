//! Reading the files that the user names with `@`, just as the model's own tools would.

use crystal_state::approval::PathSet;
use crystal_state::query::{Mentioned, ReadMentions};
use crystal_state::tokens::Tokens;
use crystal_state::tool::builtin::list::List;
use crystal_state::tool::builtin::read::Read;
use crystal_state::tool::{Allowance, Execution, Operation, Outcome};

use super::Toolbox;
use crate::Cancel;

impl Toolbox {
    pub fn read_mentions(&self, ReadMentions { names, terms }: &ReadMentions) -> Vec<Mentioned> {
        let located = names.iter().filter_map(|name| Some((name.clone(), self.locate(&terms.workspace, name).ok()?)));
        let existing: Vec<_> = located.filter(|(_, path)| path.exists()).collect();
        let allowance = Allowance { tokens: terms.allowance.tokens / existing.len().max(1) as Tokens };
        let denied = PathSet::new(&terms.bounds.denied);
        let mut read = Vec::new();
        for (name, path) in existing {
            let operation = match path.is_dir() {
                true => Operation::List(List { path: Some(name.clone()) }),
                false => Operation::Read(Read { path: name.clone(), offset: None, limit: None, encoding: None }),
            };
            let outcome = if denied.contains(&path) || denied.contains(&terms.workspace.join(&name)) {
                Outcome::failure("One of your rules denies reading it.")
            } else {
                self.secrets.look_at(&path);
                self.run(&Execution { operation, allowance, ..Execution::clone(terms) }, &Cancel::default(), &|_| {})
            };
            read.push(Mentioned { name, path, outcome });
        }
        read
    }
}
