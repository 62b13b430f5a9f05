//! Files, with the names and errors of `std::fs`.
//!
//! `/data` is the calling user's own folder. It lies in the plugin's storage, needs no grant, and
//! keeps a call's writes only if the handler succeeds. `/tmp` starts empty in each call.
//!
//! The conversation's files are under `/mnt/user-data` and `/mnt/skills`, and a relative path starts
//! at the first. They need [`crate::Permissions::files`], and a tool call in a conversation. Without the grant,
//! the error is of kind `PermissionDenied`. Writes are not undone if the handler fails.

mod file;

use std::io::{self, ErrorKind, Read, Write};

pub use file::File;

/// Reads a whole file.
pub fn read(path: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads a whole file of UTF-8.
pub fn read_to_string(path: &str) -> io::Result<String> {
    io::read_to_string(File::open(path)?)
}

/// Creates or replaces a file.
pub fn write(path: &str, contents: impl AsRef<[u8]>) -> io::Result<()> {
    File::create(path)?.write_all(contents.as_ref())
}

/// What [`metadata`] tells.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Metadata {
    /// Whether it is a folder.
    pub is_dir: bool,
    /// The size in bytes.
    pub len: u64,
}

/// Describes a file or a folder.
pub fn metadata(path: &str) -> io::Result<Metadata> {
    let (mount, path) = locate(path)?;
    // SAFETY, here and below: the host reads only the paths, and writes only the result.
    let stat = unsafe { wasi::path_filestat_get(mount, wasi::LOOKUPFLAGS_SYMLINK_FOLLOW, path) };
    let stat = stat.map_err(io_error)?;
    Ok(Metadata {
        is_dir: stat.filetype == wasi::FILETYPE_DIRECTORY,
        len: stat.size,
    })
}

/// Lists the names in a folder, sorted.
pub fn read_dir(path: &str) -> io::Result<Vec<String>> {
    File::open_with(path, wasi::OFLAGS_DIRECTORY, wasi::RIGHTS_FD_READ, 0)?.names()
}

/// Makes a folder, and those above it that are missing.
pub fn create_dir_all(path: &str) -> io::Result<()> {
    let (mount, inner) = locate(path)?;
    for (end, _) in inner.match_indices('/').chain([(inner.len(), "")]) {
        let folder = &inner[..end];
        if let Err(errno) = unsafe { wasi::path_create_directory(mount, folder) } {
            let stat =
                unsafe { wasi::path_filestat_get(mount, wasi::LOOKUPFLAGS_SYMLINK_FOLLOW, folder) };
            if !stat.is_ok_and(|stat| stat.filetype == wasi::FILETYPE_DIRECTORY) {
                return Err(io_error(errno));
            }
        }
    }
    Ok(())
}

/// Moves a file or a folder.
pub fn rename(from: &str, to: &str) -> io::Result<()> {
    let (from, to) = (locate(from)?, locate(to)?);
    unsafe { wasi::path_rename(from.0, from.1, to.0, to.1) }.map_err(io_error)
}

/// Removes a file.
pub fn remove_file(path: &str) -> io::Result<()> {
    let (mount, path) = locate(path)?;
    unsafe { wasi::path_unlink_file(mount, path) }.map_err(io_error)
}

/// Removes an empty folder.
pub fn remove_dir(path: &str) -> io::Result<()> {
    let (mount, path) = locate(path)?;
    unsafe { wasi::path_remove_directory(mount, path) }.map_err(io_error)
}

/// Gives the descriptor of the folder that holds a path, and the path within it.
fn locate(path: &str) -> io::Result<(wasi::Fd, &str)> {
    let under = |mount| {
        path.strip_prefix(mount)
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let mut mounts = (3..).zip(["/mnt/user-data", "/mnt/skills", "/data", "/tmp"]);
    let (mount, inner) = match mounts.find_map(|(fd, mount)| Some((fd, under(mount)?))) {
        Some(found) => found,
        None if path.starts_with('/') => return Err(ErrorKind::NotFound.into()),
        None => (3, path),
    };
    let inner = inner.trim_start_matches('/');
    Ok((mount, if inner.is_empty() { "." } else { inner }))
}

fn io_error(errno: wasi::Errno) -> io::Error {
    io::Error::from(match errno {
        wasi::ERRNO_NOENT => ErrorKind::NotFound,
        wasi::ERRNO_PERM | wasi::ERRNO_ACCES => ErrorKind::PermissionDenied,
        wasi::ERRNO_EXIST => ErrorKind::AlreadyExists,
        wasi::ERRNO_ROFS => ErrorKind::ReadOnlyFilesystem,
        wasi::ERRNO_ISDIR => ErrorKind::IsADirectory,
        wasi::ERRNO_NOTDIR => ErrorKind::NotADirectory,
        wasi::ERRNO_NOTEMPTY => ErrorKind::DirectoryNotEmpty,
        wasi::ERRNO_INVAL => ErrorKind::InvalidInput,
        _ => {
            return io::Error::other(format!(
                "WASI error {}; the server's log may say more",
                errno.raw()
            ));
        }
    })
}
