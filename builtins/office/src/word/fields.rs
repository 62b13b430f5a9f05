//! Fields: an instruction, which is not shown, and the result that Word last saved for it.

use super::story::Story;
use super::styles::Format;
use crate::error::Result;
use crate::inline::{Line, Style};
use crate::symbols;
use crate::text::mark;
use crate::xml::Node;

#[derive(Default)]
pub struct Field {
    instruction: String,
    /// Whether the instruction has ended, so that what follows is the result.
    is_separated: bool,
    has_result: bool,
    /// The field further out whose instruction this one is part of, by its index.
    inside: Option<usize>,
}

impl Field {
    /// Gives what is to be said after the result.
    fn closing(&self) -> String {
        let instruction = self.instruction.trim();
        let (kind, rest) = instruction.split_once(' ').unwrap_or((instruction, ""));
        let argument = |text: &str| match text.trim().strip_prefix('"') {
            Some(quoted) => quoted.split('"').next().unwrap_or_default().to_string(),
            None => text.split_whitespace().next().unwrap_or_default().into(),
        };
        match kind.to_uppercase().as_str() {
            "HYPERLINK" if !rest.trim().starts_with('\\') => format!(" <{}>", argument(rest)),
            _ if self.has_result => String::new(),
            // These have no result, and are not printed.
            "" | "XE" | "TC" | "TA" | "SET" | "ADVANCE" | "FORMTEXT" => String::new(),
            "SYMBOL" if let Ok(code) = argument(rest).parse() => symbols::glyph(
                &argument(rest.split_once("\\f").unwrap_or_default().1),
                code,
            ),
            _ => mark("field", instruction),
        }
    }
}

impl Story<'_> {
    /// Gives the index of the field whose instruction is being read.
    fn instructing(&self) -> Option<usize> {
        let last = self.fields.last()?;
        if last.is_separated {
            last.inside
        } else {
            Some(self.fields.len() - 1)
        }
    }

    /// Adds text to the line, or to the instruction that it is part of.
    pub(super) fn write(&mut self, style: Style, text: &str, line: &mut Line) {
        match self.instructing() {
            Some(index) => self.fields[index].instruction.push_str(text),
            None => line.push(style, text),
        }
        if let Some(field) = self.fields.last_mut() {
            field.has_result |= field.is_separated && !text.is_empty();
        }
    }

    pub(super) fn field(&mut self, node: &Node, format: &Format, line: &mut Line) -> Result<()> {
        let inside = self.instructing();
        match (node.name, &*node.get("fldCharType")) {
            ("fldSimple", _) => {
                self.fields.push(Field {
                    instruction: node.get("instr").into(),
                    is_separated: true,
                    has_result: false,
                    inside,
                });
                self.inlines(node, format, line)?;
                self.close(format, line);
            }
            ("instrText", _) => {
                if let Some(field) = self.fields.last_mut() {
                    field.instruction += &node.text();
                }
            }
            (_, "begin") => {
                let answer = answer(node.child("ffData"));
                self.write(format.style(), answer.as_deref().unwrap_or(""), line);
                self.fields.push(Field {
                    has_result: answer.is_some(),
                    inside,
                    ..Field::default()
                });
            }
            (_, "separate") => self
                .fields
                .last_mut()
                .into_iter()
                .for_each(|field| field.is_separated = true),
            _ => self.close(format, line),
        }
        Ok(())
    }

    fn close(&mut self, format: &Format, line: &mut Line) {
        let Some(field) = self.fields.pop() else {
            return;
        };
        if let Some(outer) = self.fields.last_mut() {
            outer.has_result |= outer.is_separated && field.has_result;
        }
        self.write(format.style(), &field.closing(), line);
    }

    /// Gives the text that fields with no end have taken for their instructions.
    pub fn unfinished_fields(&mut self) -> String {
        let unfinished = self.fields.drain(..).filter(|field| !field.is_separated);
        unfinished
            .map(|field| mark("field", &field.instruction))
            .collect()
    }
}

/// Gives the state of a form's box or list, which is in its settings and not in its result.
fn answer(form: &Node) -> Option<String> {
    let (check_box, list) = (form.child("checkBox"), form.child("ddList"));
    if check_box.exists() {
        let state = check_box
            .child("checked")
            .switch()
            .or(check_box.child("default").switch());
        return Some(symbols::check_box(state == Some(true)).into());
    }
    let chosen = list
        .child("result")
        .number("val")
        .or(list.child("default").number("val"));
    list.all("listEntry")
        .nth(chosen.unwrap_or(0))
        .map(|entry| entry.get("val").into())
}
