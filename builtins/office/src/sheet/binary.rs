//! What the two binary formats, xls and xlsb, have in common.

use crate::error::{Result, damaged};
use crate::inline::{Line, Script, Style};

/// The bytes of a record that have not been read. Numbers are little-endian.
#[derive(Clone, Copy, Default)]
pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0
            .split_off(..count)
            .ok_or_else(|| damaged("a record breaks off"))
    }

    pub fn skip(&mut self, count: usize) -> Result<&mut Self> {
        self.take(count)?;
        Ok(self)
    }

    pub fn u8(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    pub fn u16(&mut self) -> Result<u16> {
        Ok(u16::from_le_bytes(self.take(2)?.try_into()?))
    }

    pub fn u32(&mut self) -> Result<u32> {
        Ok(u32::from_le_bytes(self.take(4)?.try_into()?))
    }

    pub fn f64(&mut self) -> Result<f64> {
        Ok(f64::from_le_bytes(self.take(8)?.try_into()?))
    }

    /// Reads a number that is packed into 30 bits, which may be a whole number and in hundredths.
    pub fn packed(&mut self) -> Result<f64> {
        let bits = self.u32()?;
        let value = if bits & 2 == 0 {
            f64::from_bits(u64::from(bits & !3) << 32)
        } else {
            f64::from(bits as i32 >> 2)
        };
        Ok(if bits & 1 == 0 { value } else { value / 100.0 })
    }

    pub fn utf16(&mut self, count: usize) -> Result<Vec<u16>> {
        Ok(self
            .take(count.saturating_mul(2))?
            .as_chunks()
            .0
            .iter()
            .map(|pair| u16::from_le_bytes(*pair))
            .collect())
    }

    /// Reads UTF-16 after a count of 32 bits, of which the largest stands for no string.
    pub fn counted(&mut self) -> Result<Vec<u16>> {
        let count = self.u32()?;
        self.utf16(if count == u32::MAX { 0 } else { count as usize })
    }

    pub fn string(&mut self) -> Result<String> {
        Ok(String::from_utf16_lossy(&self.counted()?)
            .trim_end_matches('\0')
            .into())
    }

    pub fn error(&mut self) -> Result<&'static str> {
        Ok(match self.u8()? {
            0x00 => "#NULL!",
            0x07 => "#DIV/0!",
            0x0F => "#VALUE!",
            0x17 => "#REF!",
            0x1D => "#NAME?",
            0x24 => "#NUM!",
            0x2A => "#N/A",
            0x2B => "#GETTING_DATA",
            _ => "#ERROR!",
        })
    }
}

/// Reads a font's flags and its script.
pub fn font(flags: u16, script: u16) -> Style {
    let script = [Script::Normal, Script::Super, Script::Sub]
        .get(usize::from(script))
        .copied();
    Style {
        hidden: false,
        struck: flags & 8 != 0,
        script: script.unwrap_or_default(),
    }
}

/// Gives a string whose runs each have the index of their first unit, and of their font.
pub fn rich(units: &[u16], runs: &[(u16, u16)], fonts: &[Style]) -> String {
    let (mut line, mut start, mut style) = (Line::default(), 0, Style::default());
    for &(next, font) in runs {
        let end = usize::from(next).clamp(start, units.len());
        line.push(style, &String::from_utf16_lossy(&units[start..end]));
        (start, style) = (
            end,
            fonts.get(usize::from(font)).copied().unwrap_or_default(),
        );
    }
    line.push(style, &String::from_utf16_lossy(&units[start..]));
    line.render()
}
