//! The wire to the host: Extism's blocks, statuses and frames.

use extism_pdk::{Memory, extism};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, ErrorKind, Result};

mod funcs;
pub use funcs::*;

/// A block of Extism memory. A host function frees those that it is given.
#[repr(transparent)]
pub struct Block(u64);

#[link(wasm_import_module = "extism:host/user")]
unsafe extern "C" {
    fn deerflow_load_bytes(offset: u64, to: *mut u8, size: usize);
    fn deerflow_store_bytes(offset: u64, from: *const u8, size: usize);
}

// extism-pdk does not declare this one.
#[link(wasm_import_module = "extism:host/env")]
unsafe extern "C" {
    safe fn input_offset() -> Block;
}

const NOT_FOUND: u8 = 5;

/// Copies in the input of the export that is running. It can be read again, since the host never frees it.
pub fn input() -> Vec<u8> {
    input_offset().into_bytes()
}

impl Block {
    /// Copies bytes in one step, where extism-pdk would call the host for each word.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        let bytes = bytes.as_ref();
        // SAFETY: the host reads only the slice.
        unsafe {
            let offset = extism::alloc(bytes.len() as u64);
            deerflow_store_bytes(offset, bytes.as_ptr(), bytes.len());
            Self(offset)
        }
    }

    /// Copies the block out, and frees it.
    pub fn into_bytes(self) -> Vec<u8> {
        let memory = Memory::from(self.0);
        let mut bytes = vec![0; memory.len()];
        // SAFETY: the host writes only the vector.
        unsafe { deerflow_load_bytes(self.0, bytes.as_mut_ptr(), bytes.len()) };
        memory.free();
        bytes
    }

    /// Reads a host function's reply.
    pub fn reply(self) -> Result<Vec<u8>> {
        value_of(self.into_bytes())
    }

    /// Reads a reply that is JSON.
    pub fn json<T: DeserializeOwned>(self) -> Result<T> {
        Ok(serde_json::from_slice(&self.reply()?)?)
    }

    /// Makes an argument that is JSON.
    pub fn of_json(value: &impl Serialize) -> Result<Self> {
        Ok(Self::of(serde_json::to_vec(value)?))
    }

    /// Reads a reply for which "not found" is an answer.
    pub fn optional_reply(self) -> Result<Option<Vec<u8>>> {
        match self.into_bytes() {
            reply if reply[0] == NOT_FOUND => Ok(None),
            reply => value_of(reply).map(Some),
        }
    }

    pub fn set_output(self) {
        Memory::from(self.0).set_output();
    }

    pub fn set_error(self) {
        // SAFETY: no guest memory is touched.
        unsafe { extism::error_set(self.0) }
    }
}

/// Splits a status byte from the value or the message that follows it.
pub fn value_of(mut reply: Vec<u8>) -> Result<Vec<u8>> {
    let kind = match reply.remove(0) {
        0 => return Ok(reply),
        2 => ErrorKind::Malformed,
        3 => ErrorKind::Denied,
        4 => ErrorKind::Limit,
        NOT_FOUND => ErrorKind::NotFound,
        6 => ErrorKind::Timeout,
        _ => ErrorKind::Failed,
    };
    Err(Error::new(kind, String::from_utf8_lossy(&reply).into()))
}

/// Takes the first frame off a list of them. Each has a little-endian `u32` length before it.
pub fn next_frame<'a>(frames: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, rest) = frames.split_first_chunk()?;
    let (frame, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    *frames = rest;
    Some(frame)
}

pub fn push_frame(frames: &mut Vec<u8>, frame: &[u8]) {
    frames.extend((frame.len() as u32).to_le_bytes());
    frames.extend(frame);
}
