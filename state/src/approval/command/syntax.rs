//! The simple commands in a bash script.
//!
//! Only the kinds of node listed here are understood. As the parser is not bash, the text between its nodes is
//! checked as well, and each word is read again from its source.

use tree_sitter::{Node, Parser};

use super::word::{Kind, Word};

const LONGEST: usize = 16 * 1024;
/// The parser takes quadratic time over a long pipeline with an error in it.
const MOST_PIPES: usize = 400;
const DEEPEST: usize = 64;

const GROUPS: &[&str] = &["program", "list", "pipeline", "subshell", "negated_command", "redirected_statement"];
const OPERATORS: &[&str] = &["&&", "||", "|", "|&", ";", "!", "(", ")"];
const WORDS: &[&str] = &["command_name", "word", "number", "string", "raw_string", "concatenation"];
/// Variables that change how a program words its output, and not what it runs.
const HARMLESS_VARIABLES: &[&str] = &["CI", "LANG", "LC_ALL", "NO_COLOR", "RUST_BACKTRACE", "RUST_LOG"];

#[derive(Default)]
pub struct Script {
    /// In the order of the text, however deeply they are nested. None is empty.
    pub commands: Vec<Vec<Word>>,
    /// What it redirects from or to.
    pub files: Vec<Word>,
    /// It does nothing but run `commands` and read `files`.
    pub is_understood: bool,
}

impl Script {
    pub fn parse(source: &str) -> Self {
        let mut parser = Parser::new();
        let is_modest = source.len() <= LONGEST && source.matches('|').count() <= MOST_PIPES;
        let is_ready = is_modest && parser.set_language(&tree_sitter_bash::LANGUAGE.into()).is_ok();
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

    /// Reads `node` as one token, and returns its text and the gap before it.
    fn token(&mut self, node: Node) -> (&'a str, &'a str) {
        let gap = self.source.get(self.position..node.start_byte()).unwrap_or_default();
        self.expect(is_blank(gap, true));
        self.position = node.end_byte();
        self.after_operator = OPERATORS.contains(&node.kind());
        (self.source.get(node.byte_range()).unwrap_or_default(), gap)
    }

    fn statement(&mut self, node: Node, depth: usize) {
        match node.kind() {
            _ if depth > DEEPEST => self.expect(false),
            "command" => self.command(node, depth),
            "file_redirect" => self.redirect(node, depth),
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

    fn children(&mut self, node: Node, depth: usize) {
        for child in node.children(&mut node.walk()) {
            self.statement(child, depth + 1);
        }
    }

    fn command(&mut self, node: Node, depth: usize) {
        // Without a separator, bash would take this command for more arguments of the last.
        let gap = self.source.get(self.position..node.start_byte()).unwrap_or_default();
        self.expect(self.after_operator || !is_blank(gap, false));

        let mut words = Vec::new();
        for (index, child) in node.children(&mut node.walk()).enumerate() {
            if child.kind() == "file_redirect" {
                self.redirect(child, depth);
                continue;
            }
            let (word, gap) = self.word(child, depth);
            self.expect(index == 0 || (!gap.is_empty() && is_blank(gap, false)));
            if child.kind() == "variable_assignment" {
                let name = word.literal().and_then(|assignment| assignment.split('=').next());
                self.expect(name.is_some_and(|name| HARMLESS_VARIABLES.contains(&name)));
            } else {
                self.expect(WORDS.contains(&child.kind()));
                words.push(word);
            }
        }
        if !words.is_empty() {
            self.script.commands.push(words);
        }
    }

    fn word(&mut self, node: Node, depth: usize) -> (Word, &'a str) {
        let (text, gap) = self.token(node);
        let word = Word::parse(text);
        if word.kind == Kind::Unknown {
            self.expect(false);
            // The commands inside it may still name a secret.
            self.children(node, depth);
            self.position = node.end_byte();
        }
        (word, gap)
    }

    /// Understands reading from a file, joining two outputs, and throwing one away.
    fn redirect(&mut self, node: Node, depth: usize) {
        let children: Vec<_> = node.children(&mut node.walk()).collect();
        let (descriptor, rest) =
            children.split_at(usize::from(children.first().is_some_and(|first| first.kind() == "file_descriptor")));
        // The parser takes any further arguments of the command for more destinations.
        let [operator, target] = rest else { return self.expect(false) };
        for (index, part) in descriptor.iter().chain([operator]).enumerate() {
            let (text, gap) = self.token(*part);
            self.expect(gap.is_empty() == (index > 0) && is_blank(gap, false));
            self.expect(part == operator || ["1", "2"].contains(&text));
        }
        let (target, gap) = self.word(*target, depth);
        self.expect(is_blank(gap, false));
        match (operator.kind(), target.literal()) {
            (">" | ">>" | "&>" | "<", Some("/dev/null")) | (">&", Some("1" | "2")) => {}
            (operator, path) => {
                self.expect(operator == "<" && path.is_some());
                self.script.files.push(target);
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
