//! A record of an xls file, which may go on in further records, and the strings in it.

use std::collections::VecDeque;

use encoding_rs::Encoding;

use super::binary::{self, Bytes};
use crate::error::{Result, damaged};
use crate::inline::Style;

const CONTINUE: [u8; 2] = [0x3C, 0];

pub struct Record<'a> {
    pub kind: u16,
    /// What is left of the piece that is being read.
    pub data: Bytes<'a>,
    pieces: VecDeque<Bytes<'a>>,
}

impl<'a> Record<'a> {
    pub fn next(stream: &mut Bytes<'a>) -> Result<Self> {
        let piece = |stream: &mut Bytes<'a>| {
            stream
                .u16()
                .and_then(|size| stream.take(size.into()))
                .map(Bytes)
        };
        let mut record = Self {
            kind: stream.u16()?,
            data: piece(stream)?,
            pieces: VecDeque::new(),
        };
        while stream.0.starts_with(&CONTINUE) {
            record.pieces.push_back(piece(stream.skip(2)?)?);
        }
        Ok(record)
    }

    pub fn is_spent(&self) -> bool {
        self.data.0.is_empty() && self.pieces.is_empty()
    }

    pub fn advance(&mut self) -> Result<()> {
        self.data = self
            .pieces
            .pop_front()
            .ok_or_else(|| damaged("a record breaks off"))?;
        Ok(())
    }

    /// Gives the piece that has the next byte.
    fn ready(&mut self) -> Result<&mut Bytes<'a>> {
        while self.data.0.is_empty() {
            self.advance()?;
        }
        Ok(&mut self.data)
    }

    fn bytes(&mut self, count: usize) -> Result<Vec<u8>> {
        (0..count).map(|_| self.ready()?.u8()).collect()
    }

    /// Reads characters. Each new piece starts with flags that say again whether they are wide.
    fn units(&mut self, count: usize, mut flags: u8) -> Result<Vec<u16>> {
        let mut units = Vec::with_capacity(count);
        loop {
            let wanted = count - units.len();
            if flags & 1 == 0 {
                units.extend(
                    self.data
                        .take(wanted.min(self.data.0.len()))?
                        .iter()
                        .copied()
                        .map(u16::from),
                );
            } else {
                units.extend(self.data.utf16(wanted.min(self.data.0.len() / 2))?);
            }
            if units.len() == count {
                return Ok(units);
            }
            self.advance()?;
            flags = self.data.u8()?;
        }
    }

    /// Reads a string of a known length, in Unicode unless there is an encoding.
    pub fn string(&mut self, count: u16, encoding: Option<&'static Encoding>) -> Result<String> {
        match encoding {
            _ if count == 0 => Ok(String::new()),
            Some(encoding) => Ok(encoding
                .decode_without_bom_handling(&self.bytes(count.into())?)
                .0
                .into()),
            None => {
                let flags = self.ready()?.u8()?;
                Ok(String::from_utf16_lossy(&self.units(count.into(), flags)?))
            }
        }
    }

    pub fn counted_string(&mut self, encoding: Option<&'static Encoding>) -> Result<String> {
        let count = self.data.u16()?;
        self.string(count, encoding)
    }

    /// Reads one of the workbook's shared strings, which may have runs and reading aids after it.
    pub fn shared_string(&mut self, fonts: &[Style]) -> Result<String> {
        let data = self.ready()?;
        let (count, flags) = (data.u16()?, data.u8()?);
        let runs = if flags & 8 == 0 { 0 } else { data.u16()? };
        let aids = if flags & 4 == 0 { 0 } else { data.u32()? };
        let units = self.units(count.into(), flags)?;
        let runs = (0..runs)
            .map(|_| Ok((self.ready()?.u16()?, self.ready()?.u16()?)))
            .collect::<Result<Vec<_>>>()?;
        self.bytes(aids as usize)?;
        Ok(binary::rich(&units, &runs, fonts))
    }
}
