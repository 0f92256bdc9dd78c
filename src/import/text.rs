//! Lines, words and numbers in the text of OBJ, MTL, PLY and STL files.

use std::{borrow::Cow, mem};

use anyhow::{Context, Result, bail};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use glam::DVec3;
use rayon::prelude::*;

use super::stream::{Stream, take_line};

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

/// The rest of a line as a name, without the spaces or zeros that pad it.
pub(super) fn name_in(words: Words) -> String {
    name(words.0).trim_matches(|letter: char| letter.is_whitespace() || letter == '\0').to_owned()
}

/// A name without any comment after it. A `#` before a digit starts none, because 3ds Max gives
/// names such as `Material #25`.
pub(super) fn uncommented(name: &str) -> &str {
    before_comment(name, |before, after| {
        before.ends_with(char::is_whitespace)
            && !after.starts_with(|next: char| next.is_ascii_digit())
    })
}

/// A file's name without any comment after it. A `#` within the name has an extension to follow.
pub(super) fn uncommented_file(name: &str) -> &str {
    before_comment(name, |before, after| {
        !after.contains('.')
            || before.ends_with(char::is_whitespace) && after.starts_with(char::is_whitespace)
    })
}

fn before_comment(text: &str, is_comment: impl Fn(&str, &str) -> bool) -> &str {
    // A name has few of these, and looking no further keeps a line of nothing else quick.
    let mut marks = text.match_indices('#').take(16).map(|(at, _)| (&text[..at], &text[at + 1..]));
    marks
        .find(|(before, after)| is_comment(before, after))
        .map_or(text, |(before, _)| before.trim_end())
}

/// A line with spaces in place of what looks like one or like nothing: the no-break spaces of a web
/// page, and the byte-order marks of files that were joined.
pub(super) fn with_plain_spaces(line: &[u8]) -> String {
    name(line).replace(|letter: char| letter.is_whitespace() || letter == '\u{feff}', " ")
}

/// The start of a word that made no sense, fit to print.
pub(super) fn excerpt(word: &[u8]) -> String {
    word[..word.len().min(32)].escape_ascii().to_string()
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

/// Parses the lines of a file into pieces on every core, and hands them to `take` in order. Only a
/// few pieces are in memory at once.
pub(super) fn parse_lines<Piece: Default + Send>(
    stream: &mut Stream,
    parse: impl Fn(&mut Piece, Words) -> Result<()> + Sync,
    mut take: impl FnMut(Piece) -> Result<()> + Send,
) -> Result<()> {
    let mut ready = Vec::new();
    loop {
        let (parsed, taken) = rayon::join(
            || parse_batch(stream, &parse),
            || mem::take(&mut ready).into_iter().try_for_each(&mut take),
        );
        taken?;
        ready = parsed?;
        if ready.is_empty() && stream.is_exhausted() {
            return Ok(());
        }
    }
}

/// Reads and parses about one piece for each core.
fn parse_batch<Piece: Default + Send>(
    stream: &mut Stream,
    parse: &(impl Fn(&mut Piece, Words) -> Result<()> + Sync),
) -> Result<Vec<Piece>> {
    let batch = rayon::current_num_threads() * PIECE_BYTES + PIECE_BYTES / 16;
    stream.fill(batch.max(2 * stream.held().len()))?;
    let mut rest = stream.held();
    let mut parts =
        Vec::from_iter(std::iter::from_fn(|| (!rest.is_empty()).then(|| cut(&mut rest))));
    if !stream.is_exhausted() {
        // The last part may stop in the middle of a line, so it waits for the next batch.
        parts.pop();
    }
    let parsed: Vec<_> = (parts.par_iter())
        .map(|&(mut rest)| {
            let mut piece = Piece::default();
            while !rest.is_empty() {
                let line = take_joined_line(&mut rest);
                parse(&mut piece, Words(line)).map_err(|error| (error, line))?;
            }
            Ok(piece)
        })
        .collect();
    let pieces: Result<_, (anyhow::Error, &[u8])> = parsed.into_iter().collect();
    let pieces = pieces.map_err(|(error, line)| error.context(stream.place(line)))?;
    stream.consume(parts.iter().map(|part| part.len()).sum());
    Ok(pieces)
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

/// A backslash counts because it joins lines. Names, which may hold one, use [`name_in`].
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

    /// The next word as a number; `None` at the end of the line.
    pub fn optional_number(&mut self) -> Result<Option<f64>> {
        if self.is_done() {
            return Ok(None);
        }
        if let Ok((value, length)) = fast_float2::parse_partial(self.0)
            && self.0.get(length).is_none_or(|&byte| {
                // A comment may follow without a space, but `1.#IND` is one word.
                is_gap(byte) || byte == b'#' && self.0[length - 1] != b'.'
            })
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
