//! A log file that cannot fill the disk.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

const CAP: usize = 100 << 20;
const END: usize = 1 << 20;
const NOTICE_ROOM: usize = 64;

/// Writes straight through until the file nears its cap, then holds the latest output back for `finish`.
pub struct CappedLog {
    file: File,
    room: usize,
    end: VecDeque<u8>,
    left_out: u64,
}

impl CappedLog {
    pub fn create(path: &Path) -> io::Result<Self> {
        let room = CAP - END - NOTICE_ROOM;
        Ok(Self { file: File::create(path)?, room, end: VecDeque::new(), left_out: 0 })
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let (now, later) = bytes.split_at(bytes.len().min(self.room));
        self.file.write_all(now)?;
        self.room -= now.len();
        if !later.is_empty() {
            let excess = (self.end.len() + later.len()).saturating_sub(END);
            let oldest = excess.min(self.end.len());
            self.end.drain(..oldest);
            self.end.reserve_exact(END - self.end.len());
            self.end.extend(&later[excess - oldest..]);
            self.left_out += excess as u64;
            // The file's time is what tells others that there is output.
            self.file.set_modified(std::time::SystemTime::now())?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.left_out > 0 {
            writeln!(self.file, "\n[{} bytes left out]", self.left_out)?;
        }
        self.file.write_all(self.end.make_contiguous())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn logged(chunks: &[&[u8]]) -> Vec<u8> {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut log = CappedLog::create(file.path()).unwrap();
        log.write(b"start\n").unwrap();
        assert_eq!(std::fs::read(file.path()).unwrap(), b"start\n", "readable while it grows");
        for chunk in chunks {
            log.write(chunk).unwrap();
            assert!(log.end.capacity() <= END);
        }
        log.finish().unwrap();
        std::fs::read(file.path()).unwrap()
    }

    #[test]
    fn output_past_the_cap_is_still_a_sign_of_life() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut log = CappedLog { room: 0, ..CappedLog::create(file.path()).unwrap() };
        log.file.set_modified(std::time::UNIX_EPOCH).unwrap();
        log.write(b"more").unwrap();
        assert!(log.file.metadata().unwrap().modified().unwrap() > std::time::UNIX_EPOCH);
    }

    #[test]
    fn output_under_the_cap_is_kept_whole() {
        let body = vec![b'x'; CAP - END / 2];
        assert!(logged(&[&body, b"end"]) == [b"start\n", &body[..], b"end"].concat());
    }

    #[test]
    fn output_over_the_cap_keeps_its_start_and_end_and_counts_the_rest() {
        let log = logged(&[&vec![b'x'; CAP + 5], &vec![b'y'; END - 1], b"end"]);
        let head = CAP - END - NOTICE_ROOM;
        let notice = format!("\n[{} bytes left out]\n", 6 + CAP + 5 + END - 1 + 3 - head - END);
        assert!(log.len() <= CAP && log.starts_with(b"start\nxx"));
        assert!(log[head..] == [notice.as_bytes(), &vec![b'y'; END - 3], b"end"].concat());
    }
}
