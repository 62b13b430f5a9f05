//! The workbooks of Excel 5 to 2003, as Microsoft's [MS-XLS] describes them.

use std::collections::HashMap;
use std::rc::Rc;

use encoding_rs::Encoding;

use super::binary::{self, Bytes};
use super::format::Format;
use super::xls_objects::Objects;
use super::xls_record::Record;
use super::{Look, Place, Sheet, objects};
use crate::error::{Result, damaged, password, refused};
use crate::inline::Style;
use crate::text::{Text, mark};

const FORMULA: u16 = 0x06;
const END: u16 = 0x0A;
const HEADER: u16 = 0x14;
const FOOTER: u16 = 0x15;
const DATE_SYSTEM: u16 = 0x22;
const PASSWORD: u16 = 0x2F;
const FONT: u16 = 0x31;
const CODE_PAGE: u16 = 0x42;
const COLUMNS: u16 = 0x7D;
const SHEET_ENTRY: u16 = 0x85;
const MANY_PACKED: u16 = 0xBD;
const HAS_MACROS: u16 = 0xD3;
const RICH_LABEL: u16 = 0xD6;
const LOOK: u16 = 0xE0;
const MERGED: u16 = 0xE5;
const STRINGS: u16 = 0xFC;
const SHARED: u16 = 0xFD;
const NUMBER: u16 = 0x203;
const LABEL: u16 = 0x204;
const BOOLEAN_OR_ERROR: u16 = 0x205;
const FORMULA_STRING: u16 = 0x207;
const ROW: u16 = 0x208;
const PACKED: u16 = 0x27E;
const FORMAT: u16 = 0x41E;
const BEGIN: u16 = 0x809;

#[derive(Default)]
struct Book {
    /// The encoding of all text before Excel 97. Later files have Unicode.
    encoding: Option<&'static Encoding>,
    is_1904: bool,
    has_macros: bool,
    fonts: Vec<Style>,
    formats: HashMap<u32, Rc<Format>>,
    looks: Vec<Look>,
    plain: Look,
    strings: Vec<String>,
    /// Each sheet's offset, whether it is hidden, and its name.
    entries: Vec<(u32, bool, String)>,
}

pub fn read(stream: &[u8], text: &mut Text) -> Result<()> {
    let (mut book, mut rest) = (Book::default(), Bytes(stream));
    let mut first = Record::next(&mut rest)?;
    match (first.kind, first.data.u16()?) {
        (BEGIN, 0x600) => {}
        (BEGIN, 0x500) => book.encoding = Some(encoding_rs::WINDOWS_1252),
        _ => {
            return Err(refused(
                "it is in a format older than Excel 5; save it as .xlsx",
            ));
        }
    }
    while book.global(Record::next(&mut rest)?)? {}
    if book.entries.is_empty() {
        return Err(damaged("it has no sheets"));
    }
    let mut unread = stream.len();
    for (offset, is_hidden, name) in &book.entries {
        let mut sheet = Sheet::new(name, *is_hidden, book.is_1904);
        let mut rest = *Bytes(stream).skip(*offset as usize)?;
        let before = rest.0.len();
        book.fill(&mut sheet, &mut rest)?;
        unread = unread
            .checked_sub(before - rest.0.len())
            .ok_or_else(|| damaged("its sheets overlap"))?;
        sheet.write(text)?;
    }
    text.block(if book.has_macros { crate::MACROS } else { "" })
}

pub fn place(data: &mut Bytes) -> Result<Place> {
    Ok(Place {
        row: data.u16()?.into(),
        column: data.u16()?.into(),
    })
}

pub fn range(data: &mut Bytes) -> Result<String> {
    let (top, bottom, left, right) = (data.u16()?, data.u16()?, data.u16()?, data.u16()?);
    Ok(Place {
        row: top.into(),
        column: left.into(),
    }
    .to(Place {
        row: bottom.into(),
        column: right.into(),
    }))
}

impl Book {
    /// Reads a record of the workbook as a whole, and reports whether more follow.
    fn global(&mut self, mut record: Record) -> Result<bool> {
        let data = &mut record.data;
        match record.kind {
            END => return Ok(false),
            PASSWORD => return Err(password()),
            HAS_MACROS => self.has_macros = true,
            DATE_SYSTEM => self.is_1904 = data.u16()? == 1,
            CODE_PAGE if self.encoding.is_some() => {
                self.encoding = codepage::to_encoding(data.u16()?).or(self.encoding)
            }
            FONT => {
                // No font has the index 4.
                self.fonts
                    .extend((self.fonts.len() == 4).then(Style::default));
                self.fonts
                    .push(binary::font(data.skip(2)?.u16()?, data.skip(4)?.u16()?));
            }
            FORMAT => {
                let id = data.u16()?.into();
                let count = if self.encoding.is_some() {
                    data.u8()?.into()
                } else {
                    data.u16()?
                };
                self.formats.insert(
                    id,
                    Rc::new(Format::new(&record.string(count, self.encoding)?)),
                );
            }
            LOOK => self.looks.push(Look {
                font: self
                    .fonts
                    .get(usize::from(data.u16()?))
                    .copied()
                    .unwrap_or_default(),
                format: Format::by_id(data.u16()?.into(), &self.formats),
            }),
            SHEET_ENTRY => {
                let (offset, is_hidden, count) =
                    (data.u32()?, data.u8()? & 3 != 0, data.skip(1)?.u8()?);
                self.entries.push((
                    offset,
                    is_hidden,
                    record.string(count.into(), self.encoding)?,
                ));
            }
            STRINGS => {
                for _ in 0..data.skip(4)?.u32()? {
                    if record.is_spent() {
                        break;
                    }
                    self.strings.push(record.shared_string(&self.fonts)?);
                }
            }
            _ => {}
        }
        Ok(true)
    }

    fn fill(&self, sheet: &mut Sheet, rest: &mut Bytes) -> Result<()> {
        const CHART: u16 = 0x20;
        let mut objects = Objects::new(self.encoding);
        // The cell of the last formula, whose text is in a record of its own.
        let mut formula = (Place::default(), &self.plain);
        let mut depth = 0u32;
        loop {
            let mut record = Record::next(rest)?;
            let data = &mut record.data;
            match record.kind {
                BEGIN => {
                    depth += 1;
                    sheet
                        .notes
                        .extend((data.skip(2)?.u16()? == CHART).then(|| mark("Chart", "")));
                }
                _ if depth == 0 => return Err(damaged("a sheet is not where the workbook says")),
                END if depth == 1 => return Ok(()),
                END => depth -= 1,
                // A chart has cells of its own, with copies of its data.
                _ if depth > 1 => {}
                NUMBER | PACKED | MANY_PACKED | SHARED | LABEL | RICH_LABEL | BOOLEAN_OR_ERROR
                | FORMULA => {
                    formula = (place(data)?, self.look(data)?);
                    self.cell(sheet, formula.0, formula.1, record)?;
                }
                FORMULA_STRING => {
                    sheet.text(formula.0, &record.counted_string(self.encoding)?, formula.1)?
                }
                ROW => {
                    let row = data.u16()?.into();
                    sheet
                        .hidden_rows
                        .extend((data.skip(10)?.u8()? & 0x20 != 0).then_some((row, row)));
                }
                COLUMNS => {
                    let (stretch, width) = ((data.u16()?.into(), data.u16()?.into()), data.u16()?);
                    sheet
                        .hidden_columns
                        .extend((width == 0 || data.skip(2)?.u8()? & 1 != 0).then_some(stretch));
                }
                MERGED => {
                    for _ in 0..data.u16()? {
                        sheet.merged.push(range(data)?);
                    }
                }
                HEADER | FOOTER if data.0.len() > 2 => {
                    let count = if self.encoding.is_some() {
                        data.u8()?.into()
                    } else {
                        data.u16()?
                    };
                    objects::margin(sheet, &record.string(count, self.encoding)?);
                }
                // Writers differ most in these records, and the cells are sound without them.
                _ => {
                    if objects.read(sheet, record).is_err() {
                        sheet.notes.push(mark(
                            "A comment, link or drawing is damaged, and not shown",
                            "",
                        ));
                    }
                }
            }
        }
    }

    fn look(&self, data: &mut Bytes) -> Result<&Look> {
        Ok(self
            .looks
            .get(usize::from(data.u16()?))
            .unwrap_or(&self.plain))
    }

    fn cell(
        &self,
        sheet: &mut Sheet,
        mut place: Place,
        look: &Look,
        mut record: Record,
    ) -> Result<()> {
        let data = &mut record.data;
        match record.kind {
            NUMBER => sheet.number(place, data.f64()?, look),
            PACKED | MANY_PACKED => {
                sheet.number(place, data.packed()?, look)?;
                while record.kind == MANY_PACKED && data.0.len() >= 6 {
                    let look = self.look(data)?;
                    place.column += 1;
                    sheet.number(place, data.packed()?, look)?;
                }
                Ok(())
            }
            SHARED => match self.strings.get(data.u32()? as usize) {
                Some(text) => sheet.text(place, text, look),
                None => Err(damaged(format!("the text of {place} is missing"))),
            },
            BOOLEAN_OR_ERROR if data.0.get(1) == Some(&0) => {
                sheet.boolean(place, data.u8()? != 0, look)
            }
            BOOLEAN_OR_ERROR => sheet.text(place, data.error()?, look),
            // A result that is no number is coded as a NaN.
            FORMULA => match *data.0 {
                [0, _, _, _, _, _, 0xFF, 0xFF, ..] => Ok(()),
                [1, _, value, _, _, _, 0xFF, 0xFF, ..] => sheet.boolean(place, value != 0, look),
                [2, _, _, _, _, _, 0xFF, 0xFF, ..] => {
                    sheet.text(place, data.skip(2)?.error()?, look)
                }
                [_, _, _, _, _, _, 0xFF, 0xFF, ..] => {
                    sheet.blank.push(place);
                    Ok(())
                }
                _ => sheet.number(place, data.f64()?, look),
            },
            _ => sheet.text(place, &record.counted_string(self.encoding)?, look),
        }
    }
}
