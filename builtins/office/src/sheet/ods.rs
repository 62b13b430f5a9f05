//! OpenDocument spreadsheets.

use std::collections::HashMap;
use std::rc::Rc;

use super::format::{Format, clock};
use super::{Look, Place, Sheet, digits, objects};
use crate::error::{Result, damaged, password};
use crate::inline::{Line, Script, Style, link};
use crate::package::Package;
use crate::symbols::check_box;
use crate::text::{Text, mark};
use crate::xml::{self, Node};

/// What a named style gives to a table, a cell or a span of text.
#[derive(Clone, Default)]
struct Named {
    font: Style,
    is_hidden: bool,
    /// The name of its number format.
    data: String,
    /// The name of a table's page style.
    page: String,
}

#[derive(Default)]
struct Book {
    styles: HashMap<String, Named>,
    /// A number format has no code here, so each is noted by the first value that it changes.
    formats: HashMap<String, Rc<Format>>,
    /// The headers and footers of each page style.
    margins: HashMap<String, Vec<String>>,
    sheet: Sheet,
    next_row: u32,
    /// The style of each stretch of columns, after the index at which the stretch ends.
    columns: Vec<(u32, String)>,
}

pub fn read(package: &Package, text: &mut Text) -> Result<()> {
    let manifest = package.source("META-INF/manifest.xml")?;
    if manifest.contains("encryption-data") {
        return Err(password());
    }
    let mut book = Book::default();
    if package.has("styles.xml") {
        let source = package.source("styles.xml")?;
        let root = xml::parse(&source)?;
        book.add_styles(root.child("styles"));
        for page in root.child("master-styles").all("master-page") {
            let shown = page
                .elements()
                .filter(|margin| margin.get("display") != "false");
            book.margins
                .insert(page.get("name").into(), shown.map(typed).collect());
        }
    }
    let source = package.source("content.xml")?;
    let root = xml::stream(&source, |ancestors, node| {
        let is_in_sheet = || {
            ancestors
                .iter()
                .filter(|above| above.name == "table")
                .count()
                == 1
        };
        match node.name {
            "automatic-styles" => book.add_styles(node),
            "table-column" if is_in_sheet() => book.column(node),
            "table-row" if is_in_sheet() => book.row(node)?,
            "table" if ancestors[ancestors.len() - 1].name == "spreadsheet" => {
                book.finish(node).write(text)?
            }
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    if root.child("body").child("spreadsheet").exists() {
        Ok(())
    } else {
        Err(damaged("it has no sheets"))
    }
}

fn count(node: &Node, name: &str) -> u32 {
    node.number(name).unwrap_or(1).max(1)
}

/// Gives the words of a header or a footer, without fields such as the page's number.
fn typed(node: &Node) -> String {
    let piece = |child: &Node| match child.name {
        "" => child.data.to_string(),
        "span" | "a" => typed(child),
        name if name == "p" || name.starts_with("region") => typed(child) + " ",
        _ => "…".into(),
    };
    node.children.iter().map(piece).collect()
}

fn is_hidden(node: &Node) -> bool {
    matches!(&*node.get("visibility"), "collapse" | "filter")
}

impl Book {
    fn style(&self, name: &str) -> Named {
        self.styles.get(name).cloned().unwrap_or_default()
    }

    fn add_styles(&mut self, list: &Node) {
        for node in list.all("style") {
            let (mut style, text) = (
                self.style(&node.get("parent-style-name")),
                node.child("text-properties"),
            );
            let lines = [
                text.get("text-line-through-style"),
                text.get("text-line-through-type"),
            ];
            if lines.iter().any(|line| !line.is_empty()) {
                style.font.struck = lines.iter().all(|line| line != "none");
            }
            match text
                .get("text-position")
                .split(['%', ' '])
                .next()
                .unwrap_or_default()
            {
                "" => {}
                "super" => style.font.script = Script::Super,
                "sub" => style.font.script = Script::Sub,
                percent => style.font.script = Script::raised(percent.parse().unwrap_or(0.0), 1.0),
            }
            if !node.get("data-style-name").is_empty() {
                style.data = format!("{:.255}", node.get("data-style-name"));
            }
            style.page = format!("{:.255}", node.get("master-page-name"));
            style.is_hidden = node.child("table-properties").get("display") == "false";
            self.styles.insert(node.get("name").into(), style);
        }
    }

    fn column(&mut self, node: &Node) {
        let first = self.columns.last().map_or(0, |(end, _)| *end);
        let end = first.saturating_add(count(node, "number-columns-repeated"));
        self.sheet
            .hidden_columns
            .extend(is_hidden(node).then_some((first, end - 1)));
        self.columns
            .push((end, node.get("default-cell-style-name").into()));
    }

    fn row(&mut self, node: &Node) -> Result<()> {
        let rows = self.next_row
            ..self
                .next_row
                .saturating_add(count(node, "number-rows-repeated"));
        self.next_row = rows.end;
        self.sheet
            .hidden_rows
            .extend(is_hidden(node).then_some((rows.start, rows.end - 1)));
        let mut first = 0u32;
        for cell in node.elements() {
            let columns = first..first.saturating_add(count(cell, "number-columns-repeated"));
            let place = Place {
                row: rows.start,
                column: first,
            };
            first = columns.end;
            self.surroundings(cell, place);
            let (value, shown) = self.value(cell, place);
            if value.is_empty() {
                continue;
            }
            self.sheet
                .make_room(rows.len() as u64 * columns.len() as u64)?;
            for column in columns {
                let of_column = self
                    .columns
                    .get(self.columns.partition_point(|(end, _)| *end <= column));
                let names = [
                    &*cell.get("style-name"),
                    &node.get("default-cell-style-name"),
                    of_column.map_or("", |(_, name)| name),
                ];
                let style = self.style(
                    names
                        .into_iter()
                        .find(|name| !name.is_empty())
                        .unwrap_or_default(),
                );
                let format = shown
                    .as_ref()
                    .and_then(|shown| self.format(style.data, &value, shown));
                for row in rows.clone() {
                    self.sheet.put(
                        Place { row, column },
                        &value,
                        style.font.struck,
                        format.clone(),
                    )?;
                }
            }
        }
        Ok(())
    }

    fn format(&mut self, name: String, value: &str, shown: &str) -> Option<Rc<Format>> {
        // LibreOffice calls General N0.
        if name.is_empty() || name == "N0" {
            return Some(Look::default().format);
        }
        if shown == value {
            return self.formats.get(&name).cloned();
        }
        Some(
            self.formats
                .entry(name)
                .or_insert_with(|| Rc::new(Format::like(shown)))
                .clone(),
        )
    }

    /// Gives a cell's stored value and, if that is a number, the text that it is shown as.
    fn value(&mut self, cell: &Node, place: Place) -> (String, Option<String>) {
        let shown = self.paragraphs(cell);
        let is_error = cell
            .attributes()
            .any(|(name, value)| name.ends_with(":value-type") && value == "error");
        let value = match &*cell.get("value-type") {
            _ if is_error || shown == "TRUE" || shown == "FALSE" => shown,
            "float" | "percentage" | "currency" if let Some(number) = cell.number("value") => {
                return (digits(number), Some(shown));
            }
            "date" => cell.get("date-value").into(),
            "time" => duration(&cell.get("time-value")).unwrap_or(shown),
            "boolean" => cell.get("boolean-value").to_uppercase(),
            "string" if !cell.get("string-value").is_empty() => cell.get("string-value").into(),
            "" if !cell.child("p").exists() && !cell.get("formula").is_empty() => {
                self.sheet.unsaved.push(place);
                cell.get("formula").trim_start_matches("of:").into()
            }
            _ => shown,
        };
        (value, None)
    }

    /// Notes what a cell has besides its value.
    fn surroundings(&mut self, cell: &Node, place: Place) {
        let last = Place {
            row: place
                .row
                .saturating_add(count(cell, "number-rows-spanned") - 1),
            column: place
                .column
                .saturating_add(count(cell, "number-columns-spanned") - 1),
        };
        self.sheet
            .merged
            .extend((last != place).then(|| place.to(last)));
        for node in cell
            .elements()
            .filter(|node| !matches!(node.name, "p" | "h" | "detective"))
        {
            if node.name == "annotation" {
                self.sheet
                    .comment(place, &node.child("creator").text(), &self.paragraphs(node));
            } else if let Some(block) = self.shape(node) {
                self.sheet.notes.push(format!("[At {place}] {block}"));
            }
        }
    }

    fn shape(&self, node: &Node) -> Option<String> {
        let about = [node.child("title").words(), node.child("desc").words()].join(" ");
        let words: Vec<_> = node
            .find_all("p")
            .into_iter()
            .map(|paragraph| self.paragraph(paragraph))
            .collect();
        let words = words.join("\n");
        let cells = node.find("object").get("notify-on-update-of-ranges");
        match node.name {
            _ if node.find("object").exists() => Some(mark(
                "Chart or embedded object",
                &format!("{about} {cells}"),
            )),
            _ if node.find("image").exists() => Some(mark("Picture", &format!("{about} {words}"))),
            _ => (!words.trim().is_empty()).then(|| mark("Text box", &words)),
        }
    }

    fn paragraphs(&self, parent: &Node) -> String {
        let paragraphs = parent
            .elements()
            .filter(|node| matches!(node.name, "p" | "h"));
        paragraphs
            .map(|paragraph| self.paragraph(paragraph))
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn paragraph(&self, node: &Node) -> String {
        let mut line = Line::default();
        self.spans(node, Style::default(), &mut line);
        line.render()
    }

    fn spans(&self, parent: &Node, style: Style, line: &mut Line) {
        const MAX_SPACES: u32 = 1000;
        for node in &parent.children {
            match node.name {
                "" => line.push(style, &node.data),
                "s" => line.push(
                    style,
                    &" ".repeat(count(node, "c").min(MAX_SPACES) as usize),
                ),
                "tab" => line.plain("\t"),
                "line-break" => line.plain("\n"),
                "span" => self.spans(node, self.style(&node.get("style-name")).font, line),
                "a" => line.push(style, &link(&self.paragraph(node), &node.get("href"))),
                _ => line.apart(style, &node.words()),
            }
        }
    }

    /// Gives the sheet of a table whose rows have been read, and starts the next.
    fn finish(&mut self, table: &Node) -> Sheet {
        let mut sheet = std::mem::take(&mut self.sheet);
        let style = self.style(&table.get("style-name"));
        (sheet.name, sheet.is_hidden) = (table.get("name").into(), style.is_hidden);
        for words in self.margins.get(&style.page).into_iter().flatten() {
            objects::margin(&mut sheet, &words.replace('&', "&&"));
        }
        sheet.notes.extend(
            table
                .child("shapes")
                .elements()
                .filter_map(|node| self.shape(node)),
        );
        for control in table.child("forms").all("form").flat_map(Node::elements) {
            let is_ticked =
                control.get("current-state") == "checked" || control.is("current-selected");
            sheet.notes.extend(match control.name {
                "checkbox" | "radio" => Some(mark(
                    "Check box",
                    &format!("{} {}", check_box(is_ticked), control.get("label")),
                )),
                "properties" => None,
                _ => Some(mark(
                    "Form control",
                    &[control.get("label"), control.get("current-value")].join(" "),
                )),
            });
        }
        (self.next_row, self.columns) = (0, Vec::new());
        sheet
    }
}

/// Writes a duration such as `PT36H30M00S` as the other formats' are written.
fn duration(text: &str) -> Option<String> {
    let mut seconds = 0.0;
    for part in text
        .trim_start_matches('-')
        .strip_prefix('P')?
        .split_inclusive(['D', 'H', 'M', 'S'])
    {
        let (unit, scale) = [('D', 86_400.0), ('H', 3600.0), ('M', 60.0), ('S', 1.0)]
            .into_iter()
            .find(|(unit, _)| part.ends_with(*unit))?;
        seconds += part.trim_matches(['T', unit]).parse::<f64>().ok()? * scale;
    }
    Some(clock(
        (seconds
            * if text.starts_with('-') {
                -1000.0
            } else {
                1000.0
            })
        .round() as i64,
    ))
}
