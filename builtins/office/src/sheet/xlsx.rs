//! Workbooks in XML: xlsx and xlsm.

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;

use super::format::Format;
use super::{Look, Place, Sheet, objects};
use crate::error::{Result, damaged};
use crate::inline::{Line, Script, Style, unescape};
use crate::package::Part;
use crate::text::{Text, mark};
use crate::xml::{self, Node};

struct Book {
    strings: Vec<String>,
    looks: Vec<Look>,
    plain: Look,
    /// A program that can't compute formulas asks for them to be computed on loading, and may
    /// save a zero for each.
    is_uncomputed: bool,
}

pub fn read(main: &Part, text: &mut Text) -> Result<()> {
    let source = main.source()?;
    let workbook = xml::parse(&source)?;
    let mut book = Book {
        strings: Vec::new(),
        looks: looks(&xml::parse(&main.companion("styles")?)?),
        plain: Look::default(),
        is_uncomputed: workbook.child("calcPr").is("fullCalcOnLoad"),
    };
    xml::stream(&main.companion("sharedStrings")?, |_, node| {
        book.strings.extend((node.name == "si").then(|| rich(node)));
        Ok(node.name == "si")
    })?;
    if !workbook.child("sheets").child("sheet").exists() {
        return Err(damaged("it has no sheets"));
    }
    for entry in workbook.child("sheets").all("sheet") {
        let is_hidden = matches!(&*entry.get("state"), "hidden" | "veryHidden");
        let mut sheet = Sheet::new(
            &unescape(&entry.get("name")),
            is_hidden,
            workbook.child("workbookPr").is("date1904"),
        );
        match main.target(&entry.relation()) {
            "" => sheet
                .notes
                .push(mark("This sheet's content is not in the file", "")),
            name => book.fill(&mut sheet, &main.package.part(name)?)?,
        }
        sheet.write(text)?;
    }
    let names = workbook
        .child("definedNames")
        .elements()
        .filter(|name| !name.is("hidden") && !name.get("name").starts_with("_xl"));
    text.section(
        "Named ranges",
        &names
            .map(|name| format!("{} = {}", name.get("name"), name.text()))
            .collect::<Vec<_>>(),
    )
}

fn looks(styles: &Node) -> Vec<Look> {
    let format = |node: &Node| {
        Some((
            node.number("numFmtId")?,
            Rc::new(Format::new(&node.get("formatCode"))),
        ))
    };
    let formats: HashMap<_, _> = styles
        .child("numFmts")
        .all("numFmt")
        .filter_map(format)
        .collect();
    let fonts: Vec<_> = styles.child("fonts").elements().map(font).collect();
    let look = |node: &Node| Look {
        format: Format::by_id(node.number("numFmtId").unwrap_or(0), &formats),
        font: fonts
            .get(node.number("fontId").unwrap_or(0))
            .copied()
            .unwrap_or_default(),
    };
    styles.child("cellXfs").elements().map(look).collect()
}

fn font(node: &Node) -> Style {
    Style {
        hidden: false,
        struck: node.child("strike").switch() == Some(true),
        script: Script::named(&node.val("vertAlign")),
    }
}

/// Gives a string that may be made of runs. The reading aids of Japanese text are not part of it.
pub fn rich(node: &Node) -> String {
    let plain = node.child("t").text();
    if !node.child("r").exists() {
        return unescape(&plain).into();
    }
    let mut line = Line::default();
    line.plain(&unescape(&plain));
    node.all("r")
        .for_each(|run| line.push(font(run.child("rPr")), &unescape(&run.child("t").text())));
    line.render()
}

impl Book {
    fn fill(&self, sheet: &mut Sheet, part: &Part) -> Result<()> {
        let source = part.source()?;
        let mut cursor = Cursor::default();
        let root = xml::stream(&source, |ancestors, node| {
            let is_row = node.name == "row" && ancestors[ancestors.len() - 1].name == "sheetData";
            if is_row {
                self.row(sheet, node, &mut cursor)?;
            }
            Ok(is_row)
        })?;
        for columns in root.all("cols").flat_map(Node::elements) {
            if columns.is("hidden") || columns.number("width") == Some(0.0) {
                let end = |name| columns.number(name).unwrap_or(1u32).saturating_sub(1);
                sheet.hidden_columns.push((end("min"), end("max")));
            }
        }
        sheet.merged.extend(
            root.child("mergeCells")
                .elements()
                .map(|cells| cells.get("ref").into()),
        );
        for name in part.related("comments") {
            comments(sheet, &xml::parse(&part.package.source(name)?)?);
        }
        objects::drawings(sheet, part)?;
        for link in root.child("hyperlinks").elements() {
            sheet.link(
                link.get("ref"),
                part.target(&link.relation()),
                &link.get("location"),
            );
        }
        for margin in root.child("headerFooter").elements() {
            objects::margin(sheet, &unescape(&margin.text()));
        }
        if root.find("sparkline").exists() {
            sheet
                .notes
                .push(mark("Small charts in cells, not shown", ""));
        }
        Ok(())
    }

    fn row(&self, sheet: &mut Sheet, node: &Node, cursor: &mut Cursor) -> Result<()> {
        let row = node
            .number::<u32>("r")
            .map_or(cursor.next_row, |number| number.saturating_sub(1));
        cursor.next_row = row.saturating_add(1);
        if node.is("hidden") || node.number("ht") == Some(0.0) {
            sheet.hidden_rows.push((row, row));
        }
        let mut place = Place { row, column: 0 };
        for cell in node.all("c") {
            let (mut kind, mut look, mut is_rich) = (Cow::Borrowed(""), self.looks.first(), false);
            for (name, value) in cell.attributes() {
                match name {
                    "r" => {
                        place = Place::parse(&value)
                            .ok_or_else(|| damaged(format!("{value} is no cell")))?
                    }
                    "s" => look = value.parse().ok().and_then(|i: usize| self.looks.get(i)),
                    "t" => kind = value,
                    "vm" => is_rich = true,
                    _ => {}
                }
            }
            let look = look.unwrap_or(&self.plain);
            if is_rich && kind == "e" {
                sheet.text(place, &mark("Picture or linked data", ""), look)?;
            } else if let Some(formula) = self.unsaved(cell, &kind, place, cursor) {
                sheet.unsaved.push(place);
                sheet.text(place, &formula, look)?;
            } else {
                self.value(sheet, cell, &kind, place, look)?;
            }
            place.column = place.column.saturating_add(1);
        }
        Ok(())
    }

    /// Gives a cell's formula, if it has one with no saved value.
    fn unsaved(
        &self,
        cell: &Node,
        kind: &str,
        place: Place,
        cursor: &mut Cursor,
    ) -> Option<String> {
        let (node, value) = (
            Some(cell.child("f")).filter(|node| node.exists())?,
            cell.child("v"),
        );
        let (formula, group) = (node.text(), node.number::<u32>("si"));
        if let Some(group) = group.filter(|_| !formula.is_empty()) {
            cursor.shared.insert(group, (place, formula.to_string()));
        }
        let is_saved = match &*value.text() {
            "" => (kind == "str" && value.exists()) || cell.child("is").exists(),
            "0" => !self.is_uncomputed,
            _ => true,
        };
        (!is_saved).then(|| match group.and_then(|group| cursor.shared.get(&group)) {
            Some((first, shared)) if formula.is_empty() => {
                format!("=[{shared}, copied from {first}]")
            }
            _ => format!("={formula}"),
        })
    }

    fn value(
        &self,
        sheet: &mut Sheet,
        cell: &Node,
        kind: &str,
        place: Place,
        look: &Look,
    ) -> Result<()> {
        let value = cell.child("v").text();
        match kind {
            _ if cell.child("is").exists() => sheet.text(place, &rich(cell.child("is")), look),
            _ if value.is_empty() => Ok(()),
            "s" => match value
                .trim()
                .parse()
                .ok()
                .and_then(|i: usize| self.strings.get(i))
            {
                Some(text) => sheet.text(place, text, look),
                None => Err(damaged(format!("the text of {place} is missing"))),
            },
            "b" => sheet.boolean(place, matches!(value.trim(), "1" | "true"), look),
            "" | "n" if let Ok(number) = value.trim().parse::<f64>() => {
                // A program may write a whole number that is too long for Excel to keep exactly.
                if number.abs() >= 9e15 && !value.contains(['.', 'e', 'E']) {
                    return sheet.put(
                        place,
                        value.trim(),
                        look.font.struck,
                        Some(look.format.clone()),
                    );
                }
                sheet.number(place, number, look)
            }
            _ => sheet.text(place, &unescape(&value), look),
        }
    }
}

/// What earlier rows tell of later ones.
#[derive(Default)]
struct Cursor {
    next_row: u32,
    /// The formulas that several cells share, each with the cell that it was written for.
    shared: HashMap<u32, (Place, String)>,
}

fn comments(sheet: &mut Sheet, root: &Node) {
    let authors: Vec<_> = root.child("authors").elements().map(Node::text).collect();
    for comment in root.child("commentList").elements() {
        let words = rich(comment.child("text"));
        let author = authors
            .get(comment.number("authorId").unwrap_or(0))
            .map_or("", |name| name);
        if author.starts_with("tc=") {
            // This copy of a thread has its replies too, after a notice for old versions of Excel.
            let thread = words
                .split_once("linkid=870924")
                .map_or(&*words, |(_, thread)| thread);
            sheet.comment(comment.get("ref"), "", thread);
        } else {
            sheet.comment(comment.get("ref"), author, &words);
        }
    }
}
