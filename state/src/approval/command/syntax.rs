//! The simple commands in a bash script.
//!
//! Only the kinds of node listed here are understood. As the parser is not bash, the text between its nodes is
//! checked as well, and each word is read again from its source.

use tree_sitter::{Node, Parser};

use super::here_document;
use super::word::{Kind, Word};

const LONGEST: usize = 16 * 1024;
/// The parser takes quadratic time over a long pipeline with an error in it.
const MOST_PIPES: usize = 400;
const DEEPEST: usize = 64;

const GROUPS: &[&str] = &["program", "list", "pipeline", "subshell", "negated_command", "redirected_statement"];
const OPERATORS: &[&str] = &["&&", "||", "|", "|&", ";", "!", "(", ")"];
const WORDS: &[&str] = &["command_name", "export", "word", "number", "string", "raw_string", "concatenation"];

/// What a script is made of.
#[derive(Default)]
pub struct Script {
    /// In the order of the text, however deeply they are nested.
    pub commands: Vec<Simple>,
    /// The files that it redirects from, and the words that its loops go through.
    pub inputs: Vec<Word>,
    /// The files that it redirects to.
    pub outputs: Vec<Word>,
    /// The bodies of its here-documents.
    pub documents: Vec<String>,
    /// It does nothing but run `commands` with those redirections.
    pub is_understood: bool,
}

/// One program with its arguments, or an `export`.
#[derive(Default)]
pub struct Simple {
    /// The `NAME=value` words before the program.
    pub assignments: Vec<Word>,
    /// Empty for an `export`, whose assignments hold for all later commands.
    pub words: Vec<Word>,
}

impl Simple {
    pub fn texts(&self) -> Vec<&str> {
        self.words.iter().map(|word| word.text.as_str()).collect()
    }
}

impl Script {
    /// Whether `source` is parsed at all.
    pub fn is_within_limits(source: &str) -> bool {
        source.len() <= LONGEST && source.matches('|').count() <= MOST_PIPES
    }

    pub fn parse(source: &str) -> Self {
        let mut parser = Parser::new();
        let is_ready =
            Self::is_within_limits(source) && parser.set_language(&tree_sitter_bash::LANGUAGE.into()).is_ok();
        let Some(tree) = is_ready.then(|| parser.parse(source, None)).flatten() else { return Self::default() };
        let root = tree.root_node();
        let is_plain = source.chars().all(|character| !character.is_control() || "\n\t".contains(character));
        let script = Self { is_understood: is_plain && !root.has_error(), ..Self::default() };
        let mut reader = Reader { source, position: 0, after_operator: true, script };
        reader.statement(root, 0);
        reader.expect(is_blank(&source[reader.position..], true) && !reader.script.commands.is_empty());
        reader.script
    }
}

/// Walks the syntax tree, and checks that no text is passed over.
struct Reader<'a> {
    source: &'a str,
    /// The end of the last token read.
    position: usize,
    after_operator: bool,
    script: Script,
}

impl<'a> Reader<'a> {
    fn expect(&mut self, holds: bool) {
        self.script.is_understood &= holds;
    }

    fn text(&self, node: Node) -> Option<&'a str> {
        self.source.get(node.byte_range())
    }

    /// Reads `node` as one token, and returns its text and the gap before it.
    fn token(&mut self, node: Node) -> (&'a str, &'a str) {
        let gap = self.source.get(self.position..node.start_byte()).unwrap_or_default();
        self.expect(is_blank(gap, true));
        self.position = node.end_byte();
        self.after_operator = OPERATORS.contains(&node.kind());
        (self.text(node).unwrap_or_default(), gap)
    }

    fn statement(&mut self, node: Node, depth: usize) {
        self.note_data(node);
        match node.kind() {
            _ if depth > DEEPEST => self.expect(false),
            "command" => self.command(node, depth),
            "declaration_command" => self.export(node, depth),
            "file_redirect" => self.redirect(node, depth),
            "heredoc_redirect" if self.text(node).is_some_and(|text| here_document::body(text).is_some()) => {
                // The parser drops a lone `-` before a here-document, as in `git commit -F - <<EOF`.
                if self.source.get(self.position..node.start_byte()) == Some(" - ") {
                    self.position += " -".len();
                    self.script.commands.last_mut().into_iter().for_each(|last| last.words.push(Word::of_text("-")));
                }
                let (_, gap) = self.token(node);
                self.expect(is_blank(gap, false));
                // The line after the delimiter starts a new command.
                self.expect(self.source[self.position..].chars().next().is_none_or(|next| next == '\n'));
            }
            "comment" => {
                let (_, gap) = self.token(node);
                self.expect(!gap.is_empty() || node.start_byte() == 0);
            }
            kind if OPERATORS.contains(&kind) => {
                // Two opening brackets start arithmetic, in which a word can run a command.
                self.expect(!self.source.get(node.start_byte()..).is_some_and(|rest| rest.starts_with("((")));
                self.token(node);
            }
            kind => {
                self.expect(GROUPS.contains(&kind));
                self.children(node, depth);
            }
        }
    }

    /// Keeps what a loop or a here-document hands to commands, so that rules can be held against it.
    fn note_data(&mut self, node: Node) {
        let source = self.source;
        let text = |node: Node| source.get(node.byte_range());
        let cursor = &mut node.walk();
        match node.kind() {
            "for_statement" => {
                let values = node.children_by_field_name("value", cursor);
                self.script.inputs.extend(values.filter_map(text).map(Word::parse));
            }
            "heredoc_redirect" => {
                let bodies = node.children(cursor).filter(|child| child.kind() == "heredoc_body");
                self.script.documents.extend(bodies.filter_map(text).map(String::from));
            }
            _ => {}
        }
    }

    fn children(&mut self, node: Node, depth: usize) {
        for child in node.children(&mut node.walk()) {
            self.statement(child, depth + 1);
        }
    }

    fn command(&mut self, node: Node, depth: usize) {
        let command = self.simple(node, depth);
        self.expect(!command.words.is_empty());
        self.script.commands.push(command);
    }

    /// Understands `export NAME=value`, and no other declaration.
    fn export(&mut self, node: Node, depth: usize) {
        let Simple { assignments, words } = self.simple(node, depth);
        self.expect(words == [Word::of_text("export")] && !assignments.is_empty());
        self.script.commands.push(Simple { assignments, words: Vec::new() });
    }

    fn simple(&mut self, node: Node, depth: usize) -> Simple {
        // Without a separator, bash would take this command for more arguments of the last.
        let gap = self.source.get(self.position..node.start_byte()).unwrap_or_default();
        self.expect(self.after_operator || !is_blank(gap, false));

        let mut simple = Simple::default();
        for (index, child) in node.children(&mut node.walk()).enumerate() {
            if child.kind() == "file_redirect" {
                self.redirect(child, depth);
                continue;
            }
            let (word, gap) = self.word(child, depth);
            self.expect(index == 0 || (!gap.is_empty() && is_blank(gap, false)));
            if child.kind() == "variable_assignment" {
                self.expect(word.assignment().is_some());
                simple.assignments.push(word);
            } else {
                self.expect(WORDS.contains(&child.kind()));
                simple.words.push(word);
            }
        }
        simple
    }

    fn word(&mut self, node: Node, depth: usize) -> (Word, &'a str) {
        let (text, gap) = self.token(node);
        let word = here_document::substituted(text).map_or_else(|| Word::parse(text), Word::of_text);
        if word.kind == Kind::Unknown {
            self.expect(false);
            // The commands inside it may still name a secret.
            self.children(node, depth);
            self.position = node.end_byte();
        }
        (word, gap)
    }

    /// Understands reading from a file, writing to one, and joining two outputs.
    fn redirect(&mut self, node: Node, depth: usize) {
        let children: Vec<_> = node.children(&mut node.walk()).collect();
        let (descriptor, rest) =
            children.split_at(usize::from(children.first().is_some_and(|first| first.kind() == "file_descriptor")));
        // The parser takes any further arguments of the command for more destinations.
        let [operator, target] = rest else {
            let mut words: Vec<_> = rest.iter().skip(1).filter_map(|node| self.text(*node)).map(Word::parse).collect();
            let arguments = words.split_off(words.len().min(1));
            self.script.outputs.extend(words);
            self.script.commands.last_mut().into_iter().for_each(|last| last.words.extend_from_slice(&arguments));
            return self.expect(false);
        };
        for (index, part) in descriptor.iter().chain([operator]).enumerate() {
            let (text, gap) = self.token(*part);
            self.expect(gap.is_empty() == (index > 0) && is_blank(gap, false));
            self.expect(part == operator || ["1", "2"].contains(&text));
        }
        let (target, gap) = self.word(*target, depth);
        self.expect(is_blank(gap, false));
        match (operator.kind(), target.literal()) {
            (">" | ">>" | "&>" | "<", Some("/dev/null")) | (">&", Some("1" | "2")) => {}
            ("<", path) => {
                self.expect(path.is_some());
                self.script.inputs.push(target);
            }
            (operator, path) => {
                self.expect([">", ">>", "&>", "&>>"].contains(&operator) && path.is_some());
                self.script.outputs.push(target);
            }
        }
    }
}

/// Whether bash sees only white space in `gap`, with or without line `breaks`.
fn is_blank(gap: &str, breaks: bool) -> bool {
    gap.replace(" \\\n", " ")
        .chars()
        .all(|character| character == ' ' || character == '\t' || (breaks && character == '\n'))
}
