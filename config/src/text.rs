//! Reading the text files that people write.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16LE};

/// The most that a config, story, trait or agent file may hold.
pub const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot read {0}: {1}")]
    Io(PathBuf, io::Error),
    #[error("{0} is over the limit of 1 MiB; shorten or split it")]
    TooLarge(PathBuf),
    #[error("{0} is not UTF-8 text; save it as UTF-8")]
    NotText(PathBuf),
}

/// The file's text without its byte order mark, and with `\n` for line ends.
pub fn read_text(path: &Path) -> Result<String, ReadError> {
    let mut bytes = Vec::with_capacity(4096);
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| ReadError::Io(path.into(), error))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(ReadError::TooLarge(path.into()));
    }
    let (text, _, malformed) = UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        return Err(ReadError::NotText(path.into()));
    }
    Ok(normalised(&text))
}

/// Without a byte order mark, and with `\n` for line ends.
pub fn normalised(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// As [`read_text`], with `None` for a file that is not there.
pub fn read_optional(path: &Path) -> Result<Option<String>, ReadError> {
    match read_text(path) {
        Err(ReadError::Io(_, error)) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// The text in `bytes` by their byte order mark, else as UTF-8, with `�` for whatever is neither.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// The line end that a text uses.
pub fn line_end(text: &str) -> &'static str {
    ["\r\n", "\r"].into_iter().find(|end| text.contains(end)).unwrap_or("\n")
}

/// Changes a file's text, and keeps its encoding and byte order mark.
pub fn rewrite<E>(file: &[u8], change: impl FnOnce(&str) -> Result<String, E>) -> Result<Vec<u8>, E> {
    let (encoding, mark) = Encoding::for_bom(file).unwrap_or((UTF_8, 0));
    let text = change(&decode(file))?;
    let mut bytes = file[..mark].to_vec();
    if encoding == UTF_8 {
        bytes.extend(text.bytes());
    } else {
        bytes.extend(text.encode_utf16().flat_map(if encoding == UTF_16LE {
            u16::to_le_bytes
        } else {
            u16::to_be_bytes
        }));
    }
    Ok(bytes)
}
