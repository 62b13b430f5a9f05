//! The comments, text boxes, pictures and links of an xls sheet.

use std::collections::HashMap;

use encoding_rs::Encoding;

use super::Sheet;
use super::binary::Bytes;
use super::xls::{place, range};
use super::xls_record::Record;
use crate::error::Result;
use crate::symbols::check_box;
use crate::text::mark;

const COMMENT: u16 = 0x1C;
const OBJECT: u16 = 0x5D;
const OBJECT_TEXT: u16 = 0x1B6;
const LINK: u16 = 0x1B8;

// These are the types of objects.
const TEXT_BOX: u16 = 6;
const PICTURE: u16 = 8;
const CHECK_BOX: u16 = 11;
const RADIO_BUTTON: u16 = 12;
const NOTE: u16 = 25;

/// An object's text comes in the record after it, and a comment's cell later still.
#[derive(Default)]
pub struct Objects {
    encoding: Option<&'static Encoding>,
    kind: u16,
    id: u16,
    is_ticked: bool,
    comments: HashMap<u16, String>,
}

impl Objects {
    pub fn new(encoding: Option<&'static Encoding>) -> Self {
        Self {
            encoding,
            ..Self::default()
        }
    }

    pub fn read(&mut self, sheet: &mut Sheet, mut record: Record) -> Result<()> {
        let data = &mut record.data;
        match record.kind {
            OBJECT => {
                let mut parts = *data;
                (self.kind, self.id) = (data.skip(4)?.u16()?, data.u16()?);
                match self.kind {
                    PICTURE => sheet.notes.push(mark("Picture or embedded object", "")),
                    TEXT_BOX | CHECK_BOX | RADIO_BUTTON if self.encoding.is_some() => {
                        sheet
                            .notes
                            .push(mark("Text box or form control, not shown", ""));
                    }
                    CHECK_BOX | RADIO_BUTTON => self.is_ticked = is_ticked(&mut parts)?,
                    _ => {}
                }
            }
            OBJECT_TEXT => {
                let count = data.skip(10)?.u16()?;
                *data = Bytes::default();
                let words = record.string(count, None)?;
                match self.kind {
                    NOTE => _ = self.comments.insert(self.id, words),
                    CHECK_BOX | RADIO_BUTTON => sheet.notes.push(mark(
                        "Check box",
                        &format!("{} {words}", check_box(self.is_ticked)),
                    )),
                    _ => sheet
                        .notes
                        .extend((count > 0).then(|| mark("Text box", &words))),
                }
            }
            // Before Excel 97 the text is here, and a long one goes on in records with no cell.
            COMMENT if self.encoding.is_some() => {
                let (cell, count) = (place(data)?, data.u16()?.min(data.0.len() as u16));
                let words = record.string(count, self.encoding)?;
                if cell.row == u32::from(u16::MAX) {
                    sheet.notes.push(mark("The comment goes on", &words));
                } else {
                    sheet.comment(cell, "", &words);
                }
            }
            COMMENT => {
                let (cell, id) = (place(data)?, data.skip(2)?.u16()?);
                sheet.comment(
                    cell,
                    record.counted_string(None)?.trim(),
                    &self.comments.remove(&id).unwrap_or_default(),
                );
            }
            LINK => link(sheet, data)?,
            _ => {}
        }
        Ok(())
    }
}

/// Finds the state among an object's parts, each of which has a type and a size.
fn is_ticked(parts: &mut Bytes) -> Result<bool> {
    const STATE: u16 = 0x12;
    loop {
        let (kind, size) = (parts.u16()?, parts.u16()?);
        if kind == STATE {
            return Ok(parts.u16()? == 1);
        }
        parts.skip(size.into())?;
    }
}

/// Reads the Hyperlink Object of [MS-OSHARED], whose flags say which of its parts are there.
fn link(sheet: &mut Sheet, data: &mut Bytes) -> Result<()> {
    const TARGET: u32 = 0x01;
    const LOCATION: u32 = 0x08;
    const LABEL: u32 = 0x10;
    const FRAME: u32 = 0x80;
    const TARGET_IS_STRING: u32 = 0x100;
    const URL_CLASS: [u8; 4] = [0xE0, 0xC9, 0xEA, 0x79];
    let (cells, flags) = (range(data)?, data.skip(20)?.u32()?);
    let optional = |data: &mut Bytes, flag| {
        if flags & flag == 0 {
            Ok(String::new())
        } else {
            data.string()
        }
    };
    optional(data, LABEL)?;
    optional(data, FRAME)?;
    let address = if flags & TARGET == 0 || flags & TARGET_IS_STRING != 0 {
        optional(data, TARGET)?
    } else if data.take(16)?.starts_with(&URL_CLASS) {
        let size = data.u32()? as usize;
        String::from_utf16_lossy(&data.utf16(size / 2)?)
            .split('\0')
            .next()
            .unwrap_or_default()
            .into()
    } else {
        let size = data.skip(2)?.u32()? as usize;
        sheet.link(
            cells,
            String::from_utf8_lossy(data.take(size)?).trim_end_matches('\0'),
            "",
        );
        return Ok(());
    };
    sheet.link(cells, &address, &optional(data, LOCATION)?);
    Ok(())
}
