//! Workbooks of binary parts in a package, as Microsoft's [MS-XLSB] describes them.

use std::collections::HashMap;
use std::rc::Rc;

use super::binary::{self, Bytes};
use super::format::Format;
use super::{Look, Place, Sheet, objects};
use crate::error::{Result, damaged};
use crate::inline::Style;
use crate::package::Part;
use crate::text::Text;

const ROW: u32 = 0;
const BLANK: u32 = 1;
const PACKED: u32 = 2;
const ERROR: u32 = 3;
const BOOLEAN: u32 = 4;
const REAL: u32 = 5;
const STRING: u32 = 6;
const SHARED: u32 = 7;
const FORMULA_STRING: u32 = 8;
const FORMULA_REAL: u32 = 9;
const FORMULA_BOOLEAN: u32 = 10;
const FORMULA_ERROR: u32 = 11;
/// From here on, the records from BLANK to SHARED come again with no column.
const SHORT_BLANK: u32 = 12;
const SHORT_SHARED: u32 = 18;
const STRING_ITEM: u32 = 19;
const FONT: u32 = 43;
const FORMAT: u32 = 44;
const LOOK: u32 = 47;
const COLUMNS: u32 = 60;
const RICH_STRING: u32 = 62;
const END_SHEET: u32 = 130;
const BOOK_SETTINGS: u32 = 153;
const SHEET_ENTRY: u32 = 156;
const MERGED: u32 = 176;
const MARGINS: u32 = 479;
const LINK: u32 = 494;
const BEGIN_CELL_LOOKS: u32 = 617;
const AUTHOR: u32 = 632;
const BEGIN_COMMENT: u32 = 635;
const COMMENT_TEXT: u32 = 637;

/// Visits each record of a part. Its type and its size come first, seven bits to a byte.
fn records(part: &Part, name: &str, mut visit: impl FnMut(u32, Bytes) -> Result<()>) -> Result<()> {
    let data = part.package.bytes(name)?;
    let mut rest = Bytes(&data);
    let number = |rest: &mut Bytes| -> Result<u32> {
        let mut value = 0;
        for shift in [0, 7, 14, 21] {
            let byte = rest.u8()?;
            value |= u32::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                break;
            }
        }
        Ok(value)
    };
    while !rest.0.is_empty() {
        let (kind, size) = (number(&mut rest)?, number(&mut rest)?);
        visit(kind, Bytes(rest.take(size as usize)?))?;
    }
    Ok(())
}

#[derive(Default)]
struct Book {
    fonts: Vec<Style>,
    looks: Vec<Look>,
    plain: Look,
    strings: Vec<String>,
}

pub fn read(main: &Part, text: &mut Text) -> Result<()> {
    let mut book = Book::default();
    if let Some(name) = main.related("styles").next() {
        book.read_styles(main, name)?;
    }
    if let Some(name) = main.related("sharedStrings").next() {
        records(main, name, |kind, data| {
            if kind == STRING_ITEM {
                book.strings.push(book.rich(data)?);
            }
            Ok(())
        })?;
    }
    let (mut is_1904, mut entries) = (false, Vec::new());
    records(main, &main.name, |kind, mut data| {
        match kind {
            BOOK_SETTINGS => is_1904 = data.u8()? & 1 != 0,
            SHEET_ENTRY => {
                entries.push((data.u32()? != 0, data.skip(4)?.string()?, data.string()?))
            }
            _ => {}
        }
        Ok(())
    })?;
    if entries.is_empty() {
        return Err(damaged("it has no sheets"));
    }
    for (is_hidden, relation, name) in entries {
        let mut sheet = Sheet::new(&name, is_hidden, is_1904);
        let part = main.package.part(main.target(&relation))?;
        book.fill(&mut sheet, &part)?;
        book.comments(&mut sheet, &part)?;
        objects::drawings(&mut sheet, &part)?;
        sheet.write(text)?;
    }
    Ok(())
}

fn range(data: &mut Bytes) -> Result<String> {
    let (top, bottom, left, right) = (data.u32()?, data.u32()?, data.u32()?, data.u32()?);
    Ok(Place {
        row: top,
        column: left,
    }
    .to(Place {
        row: bottom,
        column: right,
    }))
}

impl Book {
    fn read_styles(&mut self, main: &Part, name: &str) -> Result<()> {
        let mut formats = HashMap::new();
        records(main, name, |kind, mut data| {
            match kind {
                FORMAT => {
                    _ = formats.insert(data.u16()?.into(), Rc::new(Format::new(&data.string()?)))
                }
                FONT => self
                    .fonts
                    .push(binary::font(data.skip(2)?.u16()?, data.skip(2)?.u16()?)),
                // The looks before these are those of named styles.
                BEGIN_CELL_LOOKS => self.looks.clear(),
                LOOK => self.looks.push(Look {
                    format: Format::by_id(data.skip(2)?.u16()?.into(), &formats),
                    font: self
                        .fonts
                        .get(usize::from(data.u16()?))
                        .copied()
                        .unwrap_or_default(),
                }),
                _ => {}
            }
            Ok(())
        })
    }

    fn rich(&self, mut data: Bytes) -> Result<String> {
        let (has_runs, units) = (data.u8()? & 1 != 0, data.counted()?);
        let count = if has_runs { data.u32()? } else { 0 };
        let runs = (0..count)
            .map(|_| Ok((data.u16()?, data.u16()?)))
            .collect::<Result<Vec<_>>>()?;
        Ok(binary::rich(&units, &runs, &self.fonts))
    }

    fn fill(&self, sheet: &mut Sheet, part: &Part) -> Result<()> {
        let (mut place, mut is_whole) = (Place::default(), false);
        records(part, &part.name, |kind, mut data| {
            match kind {
                ROW => {
                    place = Place {
                        row: data.u32()?,
                        column: 0,
                    };
                    sheet.hidden_rows.extend(
                        (data.skip(7)?.u8()? & 0x10 != 0).then_some((place.row, place.row)),
                    );
                }
                BLANK..=SHORT_SHARED | RICH_STRING => {
                    let is_short = (SHORT_BLANK..=SHORT_SHARED).contains(&kind);
                    if !is_short {
                        place.column = data.u32()?;
                    }
                    self.cell(
                        sheet,
                        place,
                        if is_short {
                            kind - SHORT_BLANK + BLANK
                        } else {
                            kind
                        },
                        data,
                    )?;
                    place.column = place.column.saturating_add(1);
                }
                COLUMNS => {
                    let stretch = (data.u32()?, data.u32()?);
                    sheet
                        .hidden_columns
                        .extend((data.skip(8)?.u8()? & 1 != 0).then_some(stretch));
                }
                MERGED => sheet.merged.push(range(&mut data)?),
                LINK => sheet.link(
                    range(&mut data)?,
                    part.target(&data.string()?),
                    &data.string()?,
                ),
                MARGINS => {
                    data.skip(2)?;
                    while !data.0.is_empty() {
                        objects::margin(sheet, &data.string()?);
                    }
                }
                END_SHEET => is_whole = true,
                _ => {}
            }
            Ok(())
        })?;
        if is_whole {
            Ok(())
        } else {
            Err(damaged("a sheet breaks off"))
        }
    }

    fn cell(&self, sheet: &mut Sheet, place: Place, kind: u32, mut data: Bytes) -> Result<()> {
        let look = self
            .looks
            .get(data.u32()? as usize & 0xFF_FFFF)
            .unwrap_or(&self.plain);
        match kind {
            PACKED => sheet.number(place, data.packed()?, look),
            REAL | FORMULA_REAL => sheet.number(place, data.f64()?, look),
            ERROR | FORMULA_ERROR => sheet.text(place, data.error()?, look),
            BOOLEAN | FORMULA_BOOLEAN => sheet.boolean(place, data.u8()? != 0, look),
            STRING | FORMULA_STRING => sheet.text(place, &data.string()?, look),
            RICH_STRING => sheet.text(place, &self.rich(data)?, look),
            SHARED => match self.strings.get(data.u32()? as usize) {
                Some(text) => sheet.text(place, text, look),
                None => Err(damaged(format!("the text of {place} is missing"))),
            },
            _ => Ok(()),
        }
    }

    fn comments(&self, sheet: &mut Sheet, part: &Part) -> Result<()> {
        let Some(name) = part.related("comments").next() else {
            return Ok(());
        };
        let (mut authors, mut author, mut cells) = (Vec::new(), 0, String::new());
        records(part, name, |kind, mut data| {
            match kind {
                AUTHOR => authors.push(data.string()?),
                BEGIN_COMMENT => (author, cells) = (data.u32()? as usize, range(&mut data)?),
                COMMENT_TEXT => sheet.comment(
                    &cells,
                    authors.get(author).map_or("", String::as_str),
                    &self.rich(data)?,
                ),
                _ => {}
            }
            Ok(())
        })
    }
}
