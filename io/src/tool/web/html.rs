//! The part of a web page that is worth reading, as Markdown.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use encoding_rs::Encoding;
use htmd::element_handler::{HandlerResult, Handlers};
use htmd::node::Node;
use htmd::options::{BulletListMarker, NestingDepthLimit, Options};
use htmd::{Element, HtmlToMarkdown};
use html5ever::tendril::TendrilSink;
use markup5ever_rcdom::{Handle, NodeData, RcDom};
use regex::bytes::Regex;

use super::table::table;
use crate::Cancel;

/// Parsing takes quadratic time where tags are never closed, so it is done in pieces and given up after a while.
const PIECE: usize = 4_096;
const TIME_LIMIT: Duration = Duration::from_secs(10);
/// Conversion recurses, and no page that is meant to be read is nested more deeply.
const DEEPEST: usize = 128;
const UNREAD: [&str; 7] = ["script", "style", "noscript", "template", "svg", "nav", "iframe"];

/// The encoding that a page names in a `<meta>`, which HTML requires to stand in its first kilobyte.
pub fn declared_encoding(page: &[u8]) -> Option<&'static Encoding> {
    let meta = Regex::new(r#"(?i-u)<meta\s[^>]*charset\s*=\s*["']?([\w:.-]+)"#).expect("it is a regex");
    // A page in which this could be read is not UTF-16, whatever it says.
    Encoding::for_label(&meta.captures(&page[..page.len().min(1_024)])?[1]).map(Encoding::output_encoding)
}

pub fn to_markdown(html: &str, cancel: &Cancel) -> Result<String> {
    let (began, mut parser, mut rest) =
        (Instant::now(), html5ever::parse_document(RcDom::default(), Default::default()), html);
    while !rest.is_empty() {
        ensure!(began.elapsed() < TIME_LIMIT && !cancel.is_cancelled(), "its HTML is too tangled to be read");
        let (piece, later) = rest.split_at(rest.floor_char_boundary(PIECE));
        parser.process(piece.into());
        rest = later;
    }
    let document = parser.finish().document;

    let options = Options {
        nesting_depth_limit: NestingDepthLimit::Omit(DEEPEST),
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        ..Options::default()
    };
    // An image's address tells a model nothing, and may hold the whole image.
    let image = |_: &dyn Handlers, image: &Element| Some(image.node.attr("alt")?.to_string().into());
    let converter = HtmlToMarkdown::builder()
        .options(options)
        .skip_tags(UNREAD.into())
        .add_handler(vec!["img"], image)
        .add_handler(vec!["a"], link)
        .add_handler(vec!["button"], button)
        .add_handler(vec!["pre"], code_block)
        .add_handler(vec!["sup"], superscript)
        .add_handler(vec!["table"], table)
        .build();
    let main = main_part(&document).map(|main| converter.convert(main)).transpose()?;
    match main.filter(|main| !main.trim().is_empty()) {
        Some(main) => Ok(main),
        None => Ok(converter.convert(document)?),
    }
}

/// Only a button that is a heading's text, as in a list of questions that fold, is worth reading.
fn button(handlers: &dyn Handlers, button: &Element) -> Option<HandlerResult> {
    let is_heading = matches!(button.node.parent()?.tag_name()?, "h1" | "h2" | "h3" | "h4" | "h5" | "h6");
    is_heading.then(|| handlers.walk_children(button.node, button.context))
}

/// Without its mark, two to the power of 31 would read as 231.
fn superscript(handlers: &dyn Handlers, raised: &Element) -> Option<HandlerResult> {
    let text = handlers.walk_children_content(raised.node, raised.context);
    (!text.is_empty()).then(|| format!("^{text}").into())
}

/// Code as it would be copied from the page, with no Markdown for the links and emphasis in it.
fn code_block(_: &dyn Handlers, block: &Element) -> Option<HandlerResult> {
    let mut code = String::new();
    push_code(block.node, DEEPEST, &mut code);
    let classes = block.node.children().iter().find_map(|child| child.attr("class").map(|names| names.to_string()));
    let language = classes.iter().flat_map(|names| names.split(' ')).find_map(|name| name.strip_prefix("language-"));
    let longest_run = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    Some(format!("\n\n{fence}{}\n{}\n{fence}\n\n", language.unwrap_or_default(), code.trim_end()).into())
}

fn push_code(node: &Node, depth: usize, code: &mut String) {
    let tag = node.tag_name().unwrap_or_default();
    if depth == 0 || tag == "button" || UNREAD.contains(&tag) {
        return;
    }
    code.extend(node.text().as_deref());
    node.children().iter().for_each(|child| push_code(&child, depth - 1, code));
    // Highlighters put each line in a `div`, and a block may hold one `code` for each of several languages.
    let is_whole_listing = tag == "code" && node.next_sibling().is_some_and(|next| next.tag_name() == Some("code"));
    if tag == "br" || ((tag == "div" || is_whole_listing) && !code.ends_with('\n')) {
        code.push('\n');
    }
}

/// A link without its title. One that stays on the page is only its text, and the sign of a permalink is nothing.
fn link(handlers: &dyn Handlers, link: &Element) -> Option<HandlerResult> {
    let text = handlers.walk_children_content(link.node, link.context);
    let is_permalink = ["¶", "§", "#", "\\#", "", "\u{200b}"].contains(&text.trim());
    match link.node.attr("href").filter(|target| !target.starts_with('#')) {
        _ if is_permalink => None,
        Some(target) => Some(format!("[{}]({})", text.trim(), &*target).into()),
        None => Some(text.into()),
    }
}

/// The one element that the page marks as its main content, if it marks exactly one.
fn main_part(document: &Handle) -> Option<Handle> {
    let (mut unvisited, mut marked) = (vec![document.clone()], Vec::new());
    while let Some(node) = unvisited.pop() {
        if let NodeData::Element { name, attrs, .. } = &node.data
            && (&*name.local == "main"
                || attrs.borrow().iter().any(|attr| &*attr.name.local == "role" && &*attr.value == "main"))
        {
            marked.push(node.clone());
        } else {
            unvisited.extend(node.children.borrow().iter().cloned());
        }
    }
    marked.pop().filter(|_| marked.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_pages_keep_the_words_that_they_begin_with() {
        let samples = [
            r#"<meta charset="gbk"><h1><button>A</button></h1><pre><code class="language-c"><div>``x</div></code></pre>"#,
            r#"<table><tr><th colspan=2>a|b<tr><td rowspan="3">2<sup>3</sup><td><ol start=9><li><a href=#a>b</a></table>"#,
        ];
        crystal_fuzz::text(&samples, |page| {
            declared_encoding(page.as_bytes());
            let markdown = to_markdown(&format!("<p>Welcome</p>{page}"), &Cancel::default()).unwrap();
            assert!(markdown.contains("Welcome") || page.to_lowercase().contains("main"), "{markdown}");
        });
    }
}
