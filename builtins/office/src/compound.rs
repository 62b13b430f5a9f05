//! The compound file of [MS-CFB], which holds xls workbooks and Office's encrypted files.
//!
//! Only the chains that lead to one stream are followed. Many programs pad or order the rest
//! wrongly, which Excel accepts and the `cfb` crate refuses.

use crate::error::{Result, damaged};
use crate::sheet::binary::Bytes;

/// Sector numbers from here on are marks, such as that of a chain's end.
const FIRST_MARK: u32 = 0xFFFF_FFFA;
/// A shorter stream is kept in small sectors, inside the root's stream.
const MIN_LARGE_STREAM: usize = 4096;
const SMALL_SECTOR: usize = 64;
const ENTRY: usize = 128;

/// Sectors, and the table that gives the one after each.
struct Sectors<'a> {
    data: &'a [u8],
    size: usize,
    next: Vec<u32>,
}

impl Sectors<'_> {
    /// Gives a sector. The file may end inside its last one.
    fn get(&self, index: u32) -> Result<&[u8]> {
        self.data
            .chunks(self.size)
            .nth(index as usize)
            .ok_or_else(|| damaged("it breaks off"))
    }

    fn chain(&self, mut index: u32, limit: usize) -> Result<Vec<u8>> {
        let mut stream = Vec::new();
        while index < FIRST_MARK && stream.len() < limit {
            stream.extend_from_slice(self.get(index)?);
            if stream.len() > self.data.len() {
                return Err(damaged("its sectors form a ring"));
            }
            index = self.next.get(index as usize).copied().unwrap_or(FIRST_MARK);
        }
        stream.truncate(limit);
        Ok(stream)
    }
}

fn numbers(bytes: &[u8]) -> Vec<u32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|four| u32::from_le_bytes(*four))
        .collect()
}

pub struct Compound<'a> {
    sectors: Sectors<'a>,
    directory: Vec<u8>,
    small_table: u32,
}

impl<'a> Compound<'a> {
    pub fn open(file: &'a [u8]) -> Result<Self> {
        let header = numbers(Bytes(file).take(512)?);
        let size = if file[30] == 12 { 4096 } else { 512 };
        let mut sectors = Sectors {
            data: Bytes(file).skip(size)?.0,
            size,
            next: Vec::new(),
        };
        // The header lists the first sectors of the table, and a chain of its own lists the rest.
        let (mut listed, mut more) = (header[19..].to_vec(), header[17]);
        let needed = (file.len() / size).div_ceil(size / 4);
        while listed.len() < needed && more < FIRST_MARK {
            listed.extend(numbers(Bytes(sectors.get(more)?).take(size)?));
            more = listed.pop().unwrap_or(FIRST_MARK);
        }
        for index in listed
            .into_iter()
            .take(needed)
            .take_while(|index| *index < FIRST_MARK)
        {
            sectors.next.extend(numbers(sectors.get(index)?));
        }
        Ok(Self {
            directory: sectors.chain(header[12], usize::MAX)?,
            sectors,
            small_table: header[15],
        })
    }

    /// Gives the entry of a stream at the top. One of the same name further down belongs to an
    /// embedded object.
    fn entry(&self, name: &str) -> Option<Vec<u32>> {
        let entries = self.directory.as_chunks::<ENTRY>().0;
        let mut waiting = vec![numbers(entries.first()?)[19]];
        for _ in 0..2 * entries.len() {
            let Some(entry) = entries.get(waiting.pop()? as usize) else {
                continue;
            };
            let units = Bytes(entry).utf16(32).ok()?;
            if String::from_utf16_lossy(&units)
                .split('\0')
                .next()?
                .eq_ignore_ascii_case(name)
            {
                return Some(numbers(entry));
            }
            waiting.extend(&numbers(entry)[17..19]);
        }
        None
    }

    pub fn has(&self, name: &str) -> bool {
        self.entry(name).is_some()
    }

    pub fn stream(&self, name: &str) -> Result<Vec<u8>> {
        let entry = self
            .entry(name)
            .ok_or_else(|| damaged(format!("{name} is missing")))?;
        let (start, size) = (entry[29], entry[30] as usize);
        if size >= MIN_LARGE_STREAM {
            return self.sectors.chain(start, size);
        }
        let data = self
            .sectors
            .chain(numbers(&self.directory[..ENTRY])[29], usize::MAX)?;
        let next = numbers(&self.sectors.chain(self.small_table, usize::MAX)?);
        Sectors {
            data: &data,
            size: SMALL_SECTOR,
            next,
        }
        .chain(start, size)
    }
}
