//! Reading a file from start to end with only a little of it in memory.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::files;

/// Small enough to stay in the processor's cache between being read and being parsed.
const CHUNK_BYTES: usize = 1 << 18;

pub(super) struct Stream {
    path: PathBuf,
    source: Box<dyn Read + Send>,
    /// The length of the file when it was opened.
    pub length: usize,
    buffer: Vec<u8>,
    /// The part of `buffer` that has been read from the file and not yet consumed.
    start: usize,
    end: usize,
    /// How many bytes came before the first in `buffer`.
    discarded: usize,
    is_exhausted: bool,
}

impl Stream {
    /// Drops any byte-order mark, and converts the text if the mark says UTF-16.
    pub fn of_text(path: &Path) -> Result<Self> {
        let bytes = Self::of_bytes(path)?;
        let mut decoder = DecodeReaderBytesBuilder::new();
        let source = Box::new(decoder.utf8_passthru(true).strip_bom(true).build(bytes.source));
        Ok(Self { source, ..bytes })
    }

    pub fn of_bytes(path: &Path) -> Result<Self> {
        let file = files::open(path)?;
        let length = file.metadata()?.len();
        Ok(Self {
            path: path.to_owned(),
            source: Box::new(file.take(length)),
            length: length as usize,
            buffer: Vec::new(),
            start: 0,
            end: 0,
            discarded: 0,
            is_exhausted: false,
        })
    }

    /// What has been read and not yet consumed.
    #[inline]
    pub fn held(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    #[inline]
    pub fn consume(&mut self, count: usize) {
        self.start += count;
    }

    /// Whether the file has nothing beyond what is held.
    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted
    }

    /// Reads until `wanted` bytes are held or the file ends.
    pub fn fill(&mut self, wanted: usize) -> Result<()> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.discarded, self.start, self.end) =
            (self.discarded + self.start, 0, self.end - self.start);
        while self.end < wanted && !self.is_exhausted {
            if self.end == self.buffer.len() {
                self.buffer.resize((2 * self.end).max(4096).min(wanted), 0);
            }
            let count = self.source.read(&mut self.buffer[self.end..]);
            let count = count.context("it cannot be read")?;
            self.end += count;
            self.is_exhausted = count == 0;
        }
        Ok(())
    }

    /// Reads more, and returns whether there was any. What is held at least doubles, so parsing a
    /// long line or row again after each call still takes linear time.
    pub fn extend(&mut self) -> Result<bool> {
        let before = self.held().len();
        self.fill(CHUNK_BYTES.max(2 * before))?;
        Ok(self.held().len() > before)
    }

    /// Reads until a whole line is held, and returns its length with and without its ending.
    #[inline]
    pub fn peek_line(&mut self) -> Result<Option<(usize, usize)>> {
        loop {
            let mut rest = self.held();
            let line = take_line(&mut rest).len();
            let whole = self.held().len() - rest.len();
            if !rest.is_empty() || self.is_exhausted {
                return Ok((whole > 0).then_some((whole, line)));
            }
            self.extend()?;
        }
    }

    /// Names the line in which `part` of what is held starts. Lines are counted by reading the file
    /// again, so that only an error pays for it.
    pub fn place(&self, part: &[u8]) -> String {
        let offset = self.discarded + (part.as_ptr().addr() - self.buffer.as_ptr().addr());
        let count = || {
            let (mut again, mut number) = (Self::of_text(&self.path)?, 1);
            while let Some((whole, _)) = again.peek_line()?
                && again.discarded + again.start + whole <= offset
            {
                again.consume(whole);
                number += 1;
            }
            anyhow::Ok(number)
        };
        count().map_or_else(|_| format!("byte {offset}"), |number| format!("line {number}"))
    }
}

/// Takes one line off the front of `text`, however it ends.
pub(super) fn take_line<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let (line, rest) = text.split_at(memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len()));
    *text = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or(rest);
    line
}
