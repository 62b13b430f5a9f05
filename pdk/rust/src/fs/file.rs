use std::io::{self, Read, Seek, SeekFrom, Write};

use super::{io_error, locate};

/// An open file. It is not buffered, and is closed when it is dropped.
#[derive(Debug)]
pub struct File(wasi::Fd);

impl File {
    /// Opens a file for reading.
    pub fn open(path: &str) -> io::Result<Self> {
        Self::open_with(path, 0, wasi::RIGHTS_FD_READ, 0)
    }

    /// Creates or empties a file, for writing.
    pub fn create(path: &str) -> io::Result<Self> {
        Self::open_with(
            path,
            wasi::OFLAGS_CREAT | wasi::OFLAGS_TRUNC,
            wasi::RIGHTS_FD_WRITE,
            0,
        )
    }

    /// Opens or creates a file, for writing at its end.
    pub fn append(path: &str) -> io::Result<Self> {
        Self::open_with(
            path,
            wasi::OFLAGS_CREAT,
            wasi::RIGHTS_FD_WRITE,
            wasi::FDFLAGS_APPEND,
        )
    }

    pub(super) fn open_with(
        path: &str,
        open: wasi::Oflags,
        rights: wasi::Rights,
        flags: wasi::Fdflags,
    ) -> io::Result<Self> {
        let (mount, path) = locate(path)?;
        // SAFETY, here and below: the host touches only the buffers that it is given.
        let opened = unsafe {
            wasi::path_open(
                mount,
                wasi::LOOKUPFLAGS_SYMLINK_FOLLOW,
                path,
                open,
                rights,
                0,
                flags,
            )
        };
        opened.map(Self).map_err(io_error)
    }

    /// Lists a folder. Each entry is a `Dirent` and then its name; a full buffer may cut the last short.
    pub(super) fn names(&self) -> io::Result<Vec<String>> {
        let (mut names, mut buffer, mut cookie) = (Vec::new(), vec![0; 8192], 0);
        loop {
            let filled =
                unsafe { wasi::fd_readdir(self.0, buffer.as_mut_ptr(), buffer.len(), cookie) };
            let filled = filled.map_err(io_error)?;
            let mut rest = &buffer[..filled];
            while let Some((head, after)) =
                rest.split_first_chunk::<{ size_of::<wasi::Dirent>() }>()
            {
                let entry = unsafe { head.as_ptr().cast::<wasi::Dirent>().read_unaligned() };
                let Some((name, after)) = after.split_at_checked(entry.d_namlen as usize) else {
                    break;
                };
                if name != b"." && name != b".." {
                    names.push(String::from_utf8_lossy(name).into_owned());
                }
                (rest, cookie) = (after, entry.d_next);
            }
            if filled < buffer.len() {
                names.sort_unstable();
                return Ok(names);
            }
        }
    }
}

impl Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let buffer = wasi::Iovec {
            buf: buffer.as_mut_ptr(),
            buf_len: buffer.len(),
        };
        unsafe { wasi::fd_read(self.0, &[buffer]) }.map_err(io_error)
    }
}

impl Write for File {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = wasi::Ciovec {
            buf: bytes.as_ptr(),
            buf_len: bytes.len(),
        };
        unsafe { wasi::fd_write(self.0, &[bytes]) }.map_err(io_error)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for File {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let (offset, whence) = match to {
            SeekFrom::Start(offset) => (offset as i64, wasi::WHENCE_SET),
            SeekFrom::Current(offset) => (offset, wasi::WHENCE_CUR),
            SeekFrom::End(offset) => (offset, wasi::WHENCE_END),
        };
        unsafe { wasi::fd_seek(self.0, offset, whence) }.map_err(io_error)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        _ = unsafe { wasi::fd_close(self.0) };
    }
}
