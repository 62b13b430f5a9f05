//! What lies over the cells of a sheet, or around them on the printed page.

use super::{Place, Sheet};
use crate::drawing::Shapes;
use crate::error::{Error, Result};
use crate::package::Part;
use crate::symbols::check_box;
use crate::text::mark;
use crate::xml::{self, Node};

/// Notes the drawings of a sheet in a package, which are XML in xlsb too.
pub fn drawings(sheet: &mut Sheet, part: &Part) -> Result<()> {
    for name in part.related("drawing") {
        let drawing = part.package.part(name)?;
        let source = drawing.source()?;
        for anchor in xml::parse(&source)?.elements() {
            let from = anchor.find("from");
            let at = place(&from.child("row").text(), &from.child("col").text());
            // A form control's twin here is hidden, and has no state.
            if !anchor.find("compatExt").exists() {
                let blocks = Shapes {
                    part: &drawing,
                    boxed: true,
                }
                .shape(anchor)?;
                sheet
                    .notes
                    .extend(blocks.iter().map(|block| located(block, at)));
            }
        }
    }
    for name in part.related("vmlDrawing") {
        // Excel writes line breaks here as HTML does.
        let source = String::from_utf8_lossy(&part.package.bytes(name)?).replace("<br>", " ");
        match xml::parse(&source) {
            Ok(root) => sheet
                .notes
                .extend(root.find_all("shape").into_iter().filter_map(control)),
            Err(Error::Damaged(_)) => sheet
                .notes
                .push(mark("Any form controls are damaged, and not shown", "")),
            Err(refusal) => return Err(refusal),
        }
    }
    sheet.notes.extend(
        part.related("oleObject")
            .chain(part.related("package"))
            .map(|name| mark("Embedded object", name)),
    );
    sheet.notes.extend(
        part.related("control")
            .map(|_| mark("ActiveX control, whose state is not shown", "")),
    );
    Ok(())
}

fn place(row: &str, column: &str) -> Option<Place> {
    Some(Place {
        row: row.trim().parse().ok()?,
        column: column.trim().parse().ok()?,
    })
}

fn located(block: &str, at: Option<Place>) -> String {
    at.map_or(block.into(), |place| format!("[At {place}] {block}"))
}

fn control(shape: &Node) -> Option<String> {
    let (data, label) = (shape.child("ClientData"), shape.child("textbox").words());
    let anchor = data.child("Anchor").text();
    let anchor: Vec<_> = anchor.split(',').collect();
    let block = match &*data.get("ObjectType") {
        "Note" => return None,
        "Checkbox" | "Radio" => mark(
            "Check box",
            &format!(
                "{} {label}",
                check_box(data.child("Checked").words() == "1")
            ),
        ),
        "Drop" | "List" => mark(
            "List",
            &format!(
                "item {} of {}",
                data.child("Sel").words(),
                data.child("FmlaRange").words()
            ),
        ),
        _ if shape.child("imagedata").exists() => mark("Picture", ""),
        _ => mark("Form control", &label),
    };
    Some(located(
        &block,
        anchor.get(2).and_then(|row| place(row, anchor[0])),
    ))
}

/// Notes the words of a printed header or footer, without the codes that format them.
pub fn margin(sheet: &mut Sheet, code: &str) {
    let (mut words, mut rest) = (String::new(), code.chars().peekable());
    while let Some(c) = rest.next() {
        match (c, rest.next_if(|_| c == '&')) {
            (_, None | Some('&')) => words.push(c),
            (_, Some('"')) => _ = rest.find(|&c| c == '"'),
            (_, Some('K')) => _ = rest.nth(5),
            (_, Some('0'..='9')) => while rest.next_if(char::is_ascii_digit).is_some() {},
            (_, Some('P' | 'N' | 'D' | 'T' | 'A' | 'F' | 'Z' | 'G')) => words.push('…'),
            (_, Some('L' | 'C' | 'R')) => words.push(' '),
            _ => {}
        }
    }
    // LibreOffice gives every sheet its name and "Page N", which tell nothing.
    if words.replace("Page", "").contains(char::is_alphanumeric) {
        sheet.notes.push(mark("Printed header or footer", &words));
    }
}
