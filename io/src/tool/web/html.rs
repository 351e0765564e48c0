//! The part of a web page that is worth reading, as Markdown.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use htmd::element_handler::{HandlerResult, Handlers};
use htmd::options::{BulletListMarker, NestingDepthLimit, Options};
use htmd::{Element, HtmlToMarkdown};
use html5ever::tendril::TendrilSink;
use markup5ever_rcdom::{Handle, NodeData, RcDom};

use crate::Cancel;

/// Parsing takes quadratic time where tags are never closed, so it is done in pieces and given up after a while.
const PIECE: usize = 4_096;
const PATIENCE: Duration = Duration::from_secs(10);
/// Conversion recurses, and no page that is meant to be read is nested more deeply.
const DEEPEST: usize = 128;
const UNREAD: [&str; 8] = ["script", "style", "noscript", "template", "svg", "nav", "button", "iframe"];

pub fn to_markdown(html: &str, cancel: &Cancel) -> Result<String> {
    let (began, mut parser, mut rest) =
        (Instant::now(), html5ever::parse_document(RcDom::default(), Default::default()), html);
    while !rest.is_empty() {
        ensure!(began.elapsed() < PATIENCE && !cancel.is_cancelled(), "its HTML is too tangled to be read");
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
        pad_table_cells: false,
        bare_pre_as_code_block: true,
        ..Options::default()
    };
    // An image's address tells a model nothing, and may hold the whole image.
    let image = |_: &dyn Handlers, image: &Element| Some(image.node.attr("alt")?.to_string().into());
    let converter = HtmlToMarkdown::builder()
        .options(options)
        .skip_tags(UNREAD.into())
        .add_handler(vec!["img"], image)
        .add_handler(vec!["a"], link);
    Ok(converter.build().convert(main_part(&document).unwrap_or(document.clone()))?)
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
