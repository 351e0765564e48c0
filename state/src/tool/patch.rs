//! The text of a call of `apply_patch`, taken apart.

use std::iter::Peekable;
use std::slice;

use crate::text::preview;

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const END_OF_FILE: &str = "*** End of File";

/// What a patch does to one file.
#[derive(Debug, PartialEq)]
pub struct Section<'a> {
    pub path: &'a str,
    pub action: Action<'a>,
}

/// The kinds of section.
#[derive(Debug, PartialEq)]
pub enum Action<'a> {
    /// With the whole content.
    Add(String),
    Delete,
    Update {
        move_to: Option<&'a str>,
        hunks: Vec<Hunk<'a>>,
    },
}

/// One change in a file. It is found by its text, as a patch has no line numbers.
#[derive(Debug, Default, PartialEq)]
pub struct Hunk<'a> {
    /// Lines that come before it in the file, in this order, such as the head of a class and that of its method.
    pub anchors: Vec<&'a str>,
    pub lines: Vec<Line<'a>>,
    pub is_at_end: bool,
}

/// One line of a hunk, without its mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Line<'a> {
    Kept(&'a str),
    Removed(&'a str),
    Added(&'a str),
}

impl<'a> Hunk<'a> {
    /// The lines that it expects in the file.
    pub fn before(&self) -> Vec<&'a str> {
        let text = |line: &Line<'a>| if let Line::Kept(text) | Line::Removed(text) = *line { Some(text) } else { None };
        self.lines.iter().filter_map(text).collect()
    }

    /// The lines that it leaves there.
    pub fn after(&self) -> Vec<&'a str> {
        let text = |line: &Line<'a>| if let Line::Kept(text) | Line::Added(text) = *line { Some(text) } else { None };
        self.lines.iter().filter_map(text).collect()
    }
}

type Lines<'l, 'a> = Peekable<slice::Iter<'l, &'a str>>;

/// One section for each file. Whatever surrounds the patch, such as a here-document or a fence, is passed over.
pub fn parse(patch: &str) -> Result<Vec<Section<'_>>, String> {
    let lines: Vec<&str> = patch.lines().collect();
    let begin = lines.iter().position(|line| line.trim() == BEGIN).ok_or(format!("it must start with `{BEGIN}`"))?;
    let end = lines.iter().rposition(|line| line.trim() == END).filter(|end| *end > begin);
    let mut lines = lines[begin + 1..end.ok_or(format!("it must end with `{END}`"))?].iter().peekable();

    let mut sections = Vec::new();
    while let Some(header) = lines.next() {
        let section = if let Some(path) = path_after("*** Add File:", header) {
            Section { path, action: Action::Add(added_content(&mut lines)?) }
        } else if let Some(path) = path_after("*** Delete File:", header) {
            Section { path, action: Action::Delete }
        } else if let Some(path) = path_after("*** Update File:", header) {
            Section { path, action: update(&mut lines).map_err(|problem| format!("in {path}, {problem}"))? }
        } else if ["", BEGIN, END].contains(&header.trim()) {
            continue;
        } else {
            return Err(format!(
                "`{}` is no `*** Add File:`, `Delete File:` or `Update File:` line",
                preview(header, 60)
            ));
        };
        merge(&mut sections, section)?;
    }
    if sections.is_empty() { Err("it names no file".into()) } else { Ok(sections) }
}

fn path_after<'a>(header: &str, line: &'a str) -> Option<&'a str> {
    line.strip_prefix(header).map(str::trim).filter(|path| !path.is_empty())
}

/// The lines up to the next section, without the empty ones that only set it apart.
fn body<'a>(lines: &mut Lines<'_, 'a>) -> Vec<&'a str> {
    let is_inside = |line: &&&str| !line.starts_with("*** ") || line.trim_end() == END_OF_FILE;
    let mut body: Vec<&str> = std::iter::from_fn(|| lines.next_if(is_inside).copied()).collect();
    while body.pop_if(|line| line.is_empty()).is_some() {}
    body
}

fn added_content(lines: &mut Lines) -> Result<String, String> {
    let mut content = String::new();
    for line in body(lines).into_iter().filter(|line| line.trim_end() != END_OF_FILE) {
        let text = line.strip_prefix('+').or(line.is_empty().then_some(""));
        content += text.ok_or_else(|| format!("the line `{}` of a new file lacks its +", preview(line, 60)))?;
        content.push('\n');
    }
    Ok(content)
}

fn update<'a>(lines: &mut Lines<'_, 'a>) -> Result<Action<'a>, String> {
    let move_to = lines.next_if(|line| line.starts_with("*** Move to:"));
    let move_to =
        move_to.map(|line| path_after("*** Move to:", line).ok_or("`*** Move to:` names no path")).transpose()?;
    let (mut hunks, mut hunk, mut has_numbers) = (Vec::new(), Hunk::default(), false);
    for line in body(lines) {
        if let Some(anchor) = line.strip_prefix("@@") {
            if !hunk.lines.is_empty() {
                hunks.push(std::mem::take(&mut hunk));
            }
            // The numbers of a unified diff are often wrong, and what follows them is cut short.
            let is_numbered = anchor.starts_with(" -") && anchor.contains(" @@");
            has_numbers |= is_numbered;
            let anchor = anchor.trim().trim_end_matches("@@").trim_end();
            hunk.anchors.extend((!is_numbered && !anchor.is_empty()).then_some(anchor));
            continue;
        }
        match line.split_at_checked(1) {
            _ if line.trim_end() == END_OF_FILE => hunk.is_at_end = true,
            _ if line.is_empty() => hunk.lines.push(Line::Kept("")),
            Some((" ", text)) => hunk.lines.push(Line::Kept(text)),
            Some(("-", text)) => hunk.lines.push(Line::Removed(text)),
            Some(("+", text)) => hunk.lines.push(Line::Added(text)),
            _ if line.starts_with("\\ No newline") => {}
            _ => return Err(format!("the line `{}` must start with a space, - or +", preview(line, 60))),
        }
    }
    hunks.extend((!hunk.lines.is_empty()).then_some(hunk));
    if has_numbers && hunks.iter().any(|hunk| hunk.before().is_empty() && hunk.anchors.is_empty()) {
        return Err("line numbers are not used, so a hunk that only adds needs lines of context".into());
    }
    if hunks.is_empty() && move_to.is_none() {
        return Err("there is no hunk".into());
    }
    Ok(Action::Update { move_to, hunks })
}

/// Models replace a file by deleting and adding it, and at times update one in two sections.
fn merge<'a>(sections: &mut Vec<Section<'a>>, later: Section<'a>) -> Result<(), String> {
    let Some(earlier) = sections.iter_mut().find(|section| section.path == later.path) else {
        sections.push(later);
        return Ok(());
    };
    match (&mut earlier.action, later.action) {
        (Action::Delete, added @ Action::Add(_)) => earlier.action = added,
        (Action::Update { move_to: None, hunks }, Action::Update { move_to: None, hunks: more }) => hunks.extend(more),
        _ => return Err(format!("{} has two sections", later.path)),
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: a\n+1\n\n+2\n\n*** Delete File: b\n\
        *** Update File: c\n*** Move to: d\n@@ class C\n@@ def f():\n x\n\n-y\n+z\n@@\n+end\n*** End of File\n*** End Patch\nEOF";

    #[test]
    fn every_kind_of_section_is_read() {
        let lines = vec![Line::Kept("x"), Line::Kept(""), Line::Removed("y"), Line::Added("z")];
        let hunks = vec![
            Hunk { anchors: vec!["class C", "def f():"], lines, is_at_end: false },
            Hunk { anchors: vec![], lines: vec![Line::Added("end")], is_at_end: true },
        ];
        let expected = [
            Section { path: "a", action: Action::Add("1\n\n2\n".into()) },
            Section { path: "b", action: Action::Delete },
            Section { path: "c", action: Action::Update { move_to: Some("d"), hunks } },
        ];
        assert_eq!(parse(SAMPLE).unwrap(), expected);
        assert_eq!(parse(&SAMPLE.replace('\n', "\r\n")).unwrap(), expected);
    }

    #[test]
    fn an_error_names_the_line_at_fault() {
        for (body, problem) in [
            ("", "names no file"),
            ("*** Rename File: a", "`*** Rename File: a` is no"),
            ("*** Add File: a\ntext", "`text` of a new file lacks its +"),
            ("*** Update File: a", "in a, there is no hunk"),
            ("*** Update File: a\n@@\nplain", "`plain` must start with a space"),
            ("*** Update File: a\n@@ -3,0 +4 @@\n+b", "needs lines of context"),
            ("*** Add File: a\n+1\n*** Delete File: a", "a has two sections"),
        ] {
            let error = parse(&format!("{BEGIN}\n{body}\n{END}")).unwrap_err();
            assert!(error.contains(problem), "{error}");
        }
        assert!(parse("*** Begin Patch\n*** Delete File: a").unwrap_err().contains("must end with"));
    }

    #[test]
    fn fuzzed_patches_name_each_file_once() {
        crystal_fuzz::text(&[SAMPLE], |text| {
            let sections = parse(text).unwrap_or_default();
            let paths: std::collections::BTreeSet<_> = sections.iter().map(|section| section.path).collect();
            assert!(paths.len() == sections.len() && !paths.contains(""));
        });
    }
}
