//! Lines, words and numbers in the text of OBJ, MTL, PLY and STL files.

use std::borrow::Cow;

use anyhow::{Context, Result, bail};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use glam::DVec3;
use rayon::prelude::*;

use super::files::FileBytes;

/// How much text one thread parses at a time.
const PIECE_BYTES: usize = 1 << 20;

/// The text without its byte-order mark, and converted if that says UTF-16.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        Some((encoding, mark)) if encoding == UTF_8 => bytes[mark..].into(),
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
        None => bytes.into(),
    }
}

/// A name in a file. Older Windows exporters write them in their own code page.
pub(super) fn name(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| WINDOWS_1252.decode(bytes).0, Cow::Borrowed)
}

/// The start of a word that made no sense, fit to print.
pub(super) fn excerpt(word: &[u8]) -> String {
    word[..word.len().min(32)].escape_ascii().to_string()
}

/// Takes one line off the front of `text`, however it ends.
pub(super) fn take_line<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let (line, rest) = text.split_at(memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len()));
    *text = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or(rest);
    line
}

/// Takes a line and any that a backslash joins to it.
fn take_joined_line<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let start = *text;
    let mut line = take_line(text);
    while line.trim_ascii_end().ends_with(b"\\") && !line.trim_ascii_start().starts_with(b"#") {
        line = take_line(text);
    }
    &start[..start.len() - text.len()]
}

/// Names the line of `text` in which `part` starts.
pub(super) fn place(text: &[u8], part: &[u8]) -> String {
    let before = &text[..part.as_ptr().addr() - text.as_ptr().addr()];
    let [feeds, returns] = [b'\n', b'\r'].map(|end| memchr::memchr_iter(end, before).count());
    format!("line {}", feeds.max(returns) + 1)
}

/// Parses the lines of `text` into pieces on every core, and hands them to `take` in order. Only a
/// few pieces, and the part of `file` that they come from, are in memory at once.
pub(super) fn parse_lines<'a, Piece: Default + Send>(
    file: &FileBytes,
    text: &'a [u8],
    parse: impl Fn(&mut Piece, Words<'a>) -> Result<()> + Sync,
    mut take: impl FnMut(Piece) -> Result<()>,
) -> Result<()> {
    let parse_piece = |part: &'a [u8]| {
        let (mut piece, mut rest) = (Piece::default(), part);
        while !rest.is_empty() {
            let line = take_joined_line(&mut rest);
            parse(&mut piece, Words(line)).map_err(|error| (error, line))?;
        }
        file.release(part);
        Ok(piece)
    };
    let mut rest = text;
    while !rest.is_empty() {
        let batch: Vec<_> = (0..2 * rayon::current_num_threads()).map(|_| cut(&mut rest)).collect();
        for piece in batch.into_par_iter().map(parse_piece).collect::<Vec<_>>() {
            take(piece.or_else(|(error, line)| Err(error).context(place(text, line)))?)?;
        }
    }
    Ok(())
}

/// Takes about [`PIECE_BYTES`] of whole lines off the front of `text`.
fn cut<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let start = *text;
    *text = &start[PIECE_BYTES.min(start.len())..];
    take_line(text);
    take_joined_line(text);
    &start[..start.len() - text.len()]
}

/// The words of a line, up to any comment.
#[derive(Clone, Copy)]
pub(super) struct Words<'a>(pub &'a [u8]);

/// A backslash counts because it joins lines. Names, which may hold one, use [`Words::rest`].
pub(super) fn is_gap(byte: u8) -> bool {
    byte <= b' ' || byte == b'\\'
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        if self.is_done() {
            return None;
        }
        let end = self.0.iter().position(|&byte| is_gap(byte)).unwrap_or(self.0.len());
        self.0.split_off(..end)
    }
}

impl<'a> Words<'a> {
    /// Moves to the next word, and says whether there was none.
    pub fn is_done(&mut self) -> bool {
        while let [first, rest @ ..] = self.0 {
            if !is_gap(*first) {
                return *first == b'#';
            }
            self.0 = rest;
        }
        true
    }

    /// All that is left of the line, trimmed.
    pub fn rest(self) -> &'a [u8] {
        self.0.trim_ascii()
    }

    /// The next word as a number; `None` at the end of the line.
    pub fn optional_number(&mut self) -> Result<Option<f64>> {
        if self.is_done() {
            return Ok(None);
        }
        if let Ok((value, length)) = fast_float2::parse_partial(self.0)
            && self.0.get(length).is_none_or(|&byte| is_gap(byte))
        {
            self.0 = &self.0[length..];
            return Ok(Some(value));
        }
        self.next().map(unusual_number).transpose()
    }

    pub fn number(&mut self) -> Result<f64> {
        self.optional_number()?.context("a number is missing; the file may have been cut short")
    }

    pub fn vector(&mut self) -> Result<DVec3> {
        Ok(DVec3::new(self.number()?, self.number()?, self.number()?))
    }
}

/// Reads what other C libraries and locales print: `1,5`, `-1.#IND00`, `nan(ind)`.
#[cold]
fn unusual_number(word: &[u8]) -> Result<f64> {
    let spelling = String::from_utf8_lossy(word).to_lowercase();
    if spelling.contains("1.#") || spelling.contains("nan(") {
        return Ok(f64::NAN);
    }
    match spelling.trim_end_matches(',').replace(',', ".").parse() {
        Ok(value) => Ok(value),
        Err(_) => bail!("`{}` is not a number; correct it or export the file again", excerpt(word)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_numbers_as_exporters_print_them() {
        let mut words = Words(b" +1.5\t.25e+01 -2,5 \\\r\n 3. -1.#IND00 # 7");
        for expected in [1.5, 2.5, -2.5, 3.0] {
            assert_eq!(words.number().unwrap(), expected);
        }
        assert!(words.number().unwrap().is_nan());
        assert_eq!(words.optional_number().unwrap(), None);
        assert!(Words(b"1.5x").number().unwrap_err().to_string().contains("`1.5x`"));
    }

    #[test]
    fn pieces_never_part_joined_lines() {
        for padding in 0..16 {
            let text = " ".repeat(padding) + &"f 1 \\\r\n2 3\r\n".repeat(PIECE_BYTES / 10);
            let mut rest = text.as_bytes();
            assert!(cut(&mut rest).ends_with(b"3\r\n") && rest.starts_with(b"f"));
        }
    }
}
