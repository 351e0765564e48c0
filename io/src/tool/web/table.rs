//! A table of a web page, as Markdown. The converter's own handler flattens a table with no header, and drops the
//! headers of rows.

use htmd::Element;
use htmd::element_handler::{Context, HandlerResult, Handlers};
use htmd::node::Node;

/// No cell is taken to span more columns than this.
const WIDEST_SPAN: usize = 20;

/// Every cell stays in its row and column. A table that only lays out a page gives its content alone.
pub fn table(handlers: &dyn Handlers, table: &Element) -> Option<HandlerResult> {
    let mut found = Table::default();
    found.gather(handlers, table.node);
    let columns = found.rows.iter().map(Vec::len).max().unwrap_or(0);
    let holds_code = found.rows.iter().flatten().any(|cell| cell.contains("```"));
    let is_layout = columns < 2 || table.node.attr("role").is_some_and(|role| &*role == "presentation");
    let body = if is_layout || found.holds_a_table || (holds_code && !found.has_header) {
        let cells: Vec<_> = found.rows.concat().into_iter().filter(|cell| !cell.is_empty()).collect();
        cells.join("\n\n")
    } else {
        let mut header = if found.has_header { found.rows.remove(0) } else { Vec::new() };
        header.resize(columns, String::new());
        let rows = [header, vec!["-".into(); columns]].into_iter().chain(found.rows);
        rows.map(|cells| row(&cells)).collect::<Vec<_>>().join("\n")
    };
    Some(format!("\n\n{}\n\n{body}\n\n", found.caption).into())
}

/// The parts of a table, each as Markdown.
#[derive(Default)]
struct Table {
    caption: String,
    rows: Vec<Vec<String>>,
    /// The first row names the columns.
    has_header: bool,
    holds_a_table: bool,
    /// For each column, how many more rows a cell from above reaches into.
    spanned: Vec<usize>,
}

impl Table {
    fn gather(&mut self, handlers: &dyn Handlers, parent: &Node) {
        for child in parent.children().iter() {
            match child.tag_name() {
                Some("caption") => self.caption = content(handlers, &child),
                Some("thead" | "tbody" | "tfoot") => self.gather(handlers, &child),
                Some("tr") => self.add_row(handlers, &child, parent.tag_name() == Some("thead")),
                _ => {}
            }
        }
    }

    fn add_row(&mut self, handlers: &dyn Handlers, row: &Node, is_in_head: bool) {
        let (mut cells, mut has_data) = (Vec::new(), false);
        for cell in row.children().iter().filter(|cell| matches!(cell.tag_name(), Some("td" | "th"))) {
            while self.spanned.get(cells.len()).is_some_and(|rows| *rows > 0) && cells.len() < WIDEST_SPAN {
                cells.push(String::new());
            }
            let span = |name| cell.attr(name).and_then(|span| span.trim().parse().ok()).unwrap_or(1_usize).max(1);
            let (column, text) = (cells.len(), content(handlers, &cell));
            has_data |= cell.tag_name() == Some("td") && !text.is_empty();
            self.holds_a_table |= cell.find(|node| node.tag_name() == Some("table")).is_some();
            cells.push(text);
            cells.resize(column + span("colspan").min(WIDEST_SPAN), String::new());
            self.spanned.resize(self.spanned.len().max(cells.len()), 0);
            self.spanned[column..cells.len()].fill(span("rowspan"));
        }
        self.spanned.iter_mut().take(WIDEST_SPAN).for_each(|rows| *rows = rows.saturating_sub(1));
        if !cells.is_empty() {
            self.has_header |= self.rows.is_empty() && (is_in_head || !has_data);
            self.rows.push(cells);
        }
    }
}

fn content(handlers: &dyn Handlers, node: &Node) -> String {
    handlers.walk_children_content(node, Context::BLOCK).trim().into()
}

fn row(cells: &[String]) -> String {
    let on_one_line = |cell: &String| {
        let lines: Vec<_> = cell.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
        lines.join("<br>").replace("\\|", "|").replace('|', "\\|")
    };
    format!("| {} |", cells.iter().map(on_one_line).collect::<Vec<_>>().join(" | "))
}
