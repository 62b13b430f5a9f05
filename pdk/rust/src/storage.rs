use std::collections::VecDeque;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::host::{self, Block, next_frame};
use crate::{Error, Result};

/// An ordered map from keys of 1 to 1,024 bytes to values of up to 4 MiB.
///
/// A call sees its own writes, and they are kept, all together, only if the handler succeeds.
/// From its first use of storage a call has it to itself, so read, change, write is safe; other
/// calls wait, so fetch before, not after. Only [`Storage::peek`] takes no lock.
#[derive(Clone, Copy)]
pub struct Storage {
    get: extern "C" fn(Block) -> Block,
    peek: extern "C" fn(Block) -> Block,
    put: extern "C" fn(Block, Block) -> Block,
    delete: extern "C" fn(Block) -> Block,
    scan: extern "C" fn(Block, Block, Block) -> Block,
}

/// A key and its stored value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The whole key, with its prefix.
    pub key: String,
    /// The value as it is stored.
    pub value: Vec<u8>,
}

impl Entry {
    /// Decodes the value, as [`Storage::get`] does.
    pub fn decode<T: DeserializeOwned>(&self) -> Result<T> {
        decode(&self.key, &self.value)
    }
}

fn decode<T: DeserializeOwned>(key: &str, value: &[u8]) -> Result<T> {
    serde_json::from_slice(value)
        .map_err(|error| Error::failed(format!("the value stored at \"{key}\": {error}")))
}

impl Storage {
    pub(crate) fn own() -> Self {
        Self {
            get: host::deerflow_storage_get,
            peek: host::deerflow_storage_peek,
            put: host::deerflow_storage_put,
            delete: host::deerflow_storage_delete,
            scan: host::deerflow_storage_scan,
        }
    }

    pub(crate) fn shared() -> Self {
        Self {
            get: host::deerflow_shared_get,
            peek: host::deerflow_shared_peek,
            put: host::deerflow_shared_put,
            delete: host::deerflow_shared_delete,
            scan: host::deerflow_shared_scan,
        }
    }

    /// Decodes the key's value from JSON, if it has one.
    pub fn get<T: DeserializeOwned>(self, key: &str) -> Result<Option<T>> {
        let value = self.get_bytes(key)?;
        value.map(|value| decode(key, &value)).transpose()
    }

    /// Gives the key's value as it is stored, if it has one.
    pub fn get_bytes(self, key: &str) -> Result<Option<Vec<u8>>> {
        (self.get)(Block::of(key)).optional_reply()
    }

    /// Is [`Storage::get`] that takes no lock and waits for none, for what a handler needs before
    /// a slow request. Another call may change the value at once, so get it again to update it.
    pub fn peek<T: DeserializeOwned>(self, key: &str) -> Result<Option<T>> {
        let value = self.peek_bytes(key)?;
        value.map(|value| decode(key, &value)).transpose()
    }

    /// Is [`Storage::peek`] for the value as it is stored.
    pub fn peek_bytes(self, key: &str) -> Result<Option<Vec<u8>>> {
        (self.peek)(Block::of(key)).optional_reply()
    }

    /// Stores a value as JSON. Past the quota, the error is [`crate::ErrorKind::Limit`].
    pub fn put<T: Serialize + ?Sized>(self, key: &str, value: &T) -> Result<()> {
        self.put_bytes(key, &serde_json::to_vec(value)?)
    }

    /// Stores bytes as they are.
    pub fn put_bytes(self, key: &str, value: &[u8]) -> Result<()> {
        (self.put)(Block::of(key), Block::of(value))
            .reply()
            .map(drop)
    }

    /// Removes the key, if it is there.
    pub fn delete(self, key: &str) -> Result<()> {
        (self.delete)(Block::of(key)).reply().map(drop)
    }

    /// Yields the entries whose keys have the prefix and sort after the key `after`, in order of
    /// key. Pass `""` to start at the first, or the last key of an earlier scan to go on from
    /// there. An error is the last item.
    ///
    /// Entries are read a page at a time, so a write ahead of the loop may be missed.
    pub fn scan(self, prefix: &str, after: &str) -> impl Iterator<Item = Result<Entry>> + use<> {
        self.pages(prefix, after, false)
    }

    /// Is [`Storage::scan`] without the cost of reading the values.
    pub fn keys(self, prefix: &str, after: &str) -> impl Iterator<Item = Result<String>> + use<> {
        self.pages(prefix, after, true).map(|entry| Ok(entry?.key))
    }

    fn pages(self, prefix: &str, after: &str, keys_only: bool) -> Scan {
        Scan {
            storage: self,
            prefix: prefix.into(),
            cursor: Some(after.into()),
            keys_only,
            limit: 32,
            page: VecDeque::new(),
        }
    }
}

struct Scan {
    storage: Storage,
    prefix: String,
    /// Where the next page starts, if there is one.
    cursor: Option<Vec<u8>>,
    keys_only: bool,
    limit: u32,
    page: VecDeque<Entry>,
}

impl Scan {
    fn read_page(&mut self, cursor: &[u8]) -> Result<()> {
        let (limit, keys_only) = (self.limit, self.keys_only);
        let options = Block::of(format!(r#"{{"limit":{limit},"keys_only":{keys_only}}}"#));
        let page =
            (self.storage.scan)(Block::of(&self.prefix), Block::of(cursor), options).reply()?;
        // Pages start small, for the loop that stops early, and grow to the host's most.
        self.limit = (4 * limit).min(1000);
        let (mut frames, mut last) = (&page[1..], cursor);
        while let (Some(key), Some(value)) = (next_frame(&mut frames), next_frame(&mut frames)) {
            last = key;
            let (key, value) = (String::from_utf8_lossy(key).into(), value.into());
            self.page.push_back(Entry { key, value });
        }
        self.cursor = (page[0] == 1).then(|| last.into());
        Ok(())
    }
}

impl Iterator for Scan {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.page.is_empty() {
            let cursor = self.cursor.take()?;
            if let Err(error) = self.read_page(&cursor) {
                return Some(Err(error));
            }
        }
        self.page.pop_front().map(Ok)
    }
}
