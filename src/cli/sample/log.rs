//! The file of samples, which grows a whole row at a time and so can be resumed.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};

/// This is far longer than any row, and keeps a file of another kind from being read whole.
const LONGEST_LINE: u64 = 1 << 16;

/// Each row starts with its number, and with a number that stands for the run's conditions.
pub struct SampleLog {
    path: PathBuf,
    file: File,
    run: u32,
    rows: usize,
}

impl SampleLog {
    /// Carries on from a file of the same `columns` and `conditions`, and leaves any other alone.
    pub fn open(path: &Path, columns: &[String], conditions: &str) -> Result<Self> {
        let name = path.display();
        let file = File::options().read(true).append(true).create(true).open(path);
        let file = file.with_context(|| format!("cannot open {name}"))?;
        file.try_lock().map_err(|error| {
            anyhow!("cannot lock {name}: {error}; let any other `sample` on it finish")
        })?;
        let mut log = Self { path: path.to_owned(), file, run: fingerprint(conditions), rows: 0 };
        let header = format!("sample,run,{}", columns.join(","));
        let whole = log.count_rows(&header).map_err(|error| {
            anyhow!("cannot add to {name}: {error}; choose another file, or delete it")
        })?;
        log.file.set_len(whole).with_context(|| format!("cannot write {name}"))?;
        if whole == 0 {
            log.write_line(&header)?;
        }
        Ok(log)
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn append(&mut self, cells: &[String]) -> Result<()> {
        self.write_line(&format!("{}{}", self.row_start(), cells.join(",")))?;
        self.rows += 1;
        Ok(())
    }

    fn row_start(&self) -> String {
        format!("{},{},", self.rows, self.run)
    }

    /// Returns the bytes up to the end of the last whole row. One that was cut short is taken again.
    fn count_rows(&mut self, header: &str) -> Result<u64> {
        let (mut reader, mut line) = (BufReader::new(&self.file), Vec::new());
        let (mut read, mut whole) = (0, 0);
        for number in 1.. {
            line.clear();
            read += reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? as u64;
            let text = String::from_utf8_lossy(&line);
            let text = text.trim_start_matches('\u{feff}').trim().replace('"', "");
            let (start, is_last) = (self.row_start(), !line.ends_with(b"\n"));
            if whole == 0 {
                let fits = text == header || is_last && header.starts_with(&text);
                ensure!(fits, "its first line is not the header that these options give");
            } else {
                ensure!(
                    text.starts_with(&start)
                        || start.starts_with(&text) && (is_last || text.is_empty()),
                    "line {number} is not sample {} of this scene, seed, options and GPUs, or a \
                     version that framed the scene differently wrote it",
                    self.rows
                );
            }
            if is_last {
                ensure!(reader.fill_buf()?.is_empty(), "line {number} is too long");
                break;
            }
            if !text.is_empty() {
                (self.rows, whole) = (self.rows + usize::from(whole > 0), read);
            }
        }
        Ok(whole)
    }

    /// Writes the line in one unbuffered call, so that an interruption loses nothing.
    fn write_line(&mut self, line: &str) -> Result<()> {
        let whole = self.file.metadata()?.len();
        self.file.write_all(format!("{line}\n").as_bytes()).map_err(|error| {
            // Half a row would be read as a row with a shorter number.
            let _ = self.file.set_len(whole);
            anyhow!(
                "cannot write {}: {error}; make room and run the command again",
                self.path.display()
            )
        })
    }
}

/// FNV-1a, because the standard library's hashes may change from one release to the next.
fn fingerprint(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn fill(path: &Path, conditions: &str, rows: usize) -> Result<String> {
        let mut log = SampleLog::open(path, &["frame_ms".to_owned()], conditions)?;
        (log.rows()..rows).try_for_each(|row| log.append(&[format!("{row}.25")]))?;
        Ok(fs::read_to_string(path)?)
    }

    #[test]
    fn a_file_cut_at_any_byte_is_resumed_to_the_same_rows() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let whole = fill(file.path(), "a", 4).unwrap();
        for cut in 0..=whole.len() {
            fs::write(&file, &whole[..cut]).unwrap();
            assert_eq!(fill(file.path(), "a", 4).unwrap(), whole, "cut at {cut}");
        }
        fs::write(&file, format!("\u{feff}{}\r\n", whole.replace('\n', "\r\n"))).unwrap();
        assert_eq!(fill(file.path(), "a", 5).unwrap().lines().count(), 6);
    }

    #[test]
    fn any_other_file_is_left_as_it_is() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for text in [fill(file.path(), "a", 2).unwrap(), "notes".to_owned(), "\nnotes\n".to_owned()]
        {
            fs::write(&file, &text).unwrap();
            assert!(fill(file.path(), "b", 3).unwrap_err().to_string().contains("another file"));
            assert_eq!(fs::read_to_string(&file).unwrap(), text);
        }
    }
}
