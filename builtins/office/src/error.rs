//! Why a document has no text.

use std::fmt::Display;

pub type Result<T> = std::result::Result<T, Error>;

pub enum Error {
    /// The file breaks the rules of its format, in the way that is given.
    Damaged(String),
    /// The file is sound but is not read, for a reason in words for a model.
    Refused(String),
}

pub fn damaged(why: impl Display) -> Error {
    Error::Damaged(why.to_string())
}

pub fn refused(why: impl Display) -> Error {
    Error::Refused(why.to_string())
}

pub fn password() -> Error {
    refused("it is protected by a password")
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        damaged(error)
    }
}
