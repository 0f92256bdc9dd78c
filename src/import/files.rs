//! Opening and reading files.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read},
    path::Path,
};

use anyhow::{Result, anyhow, ensure};

/// Opens an ordinary file. Errors leave it to the caller to name the file.
pub(super) fn open(path: &Path) -> Result<File> {
    super::inputs::remember(path);
    // Checked before opening, because opening a pipe waits for a writer.
    let metadata = fs::metadata(path).map_err(explain)?;
    ensure!(!metadata.is_dir(), "it is a folder; name a file inside it");
    ensure!(metadata.is_file(), "it is a device, pipe or socket; save the data to a file first");
    File::open(path).map_err(explain)
}

/// Reads all of an ordinary file.
pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).map_err(explain)?;
    Ok(bytes)
}

/// Fills `bytes` from `offset` on. Several threads may read one file at once.
pub(super) fn read_at(file: &File, offset: usize, bytes: &mut [u8]) -> Result<()> {
    #[cfg(unix)]
    let outcome = std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset as u64);
    #[cfg(not(unix))]
    let outcome = {
        static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let (_turn, mut file) = (TURN.lock(), file);
        io::Seek::seek(&mut file, io::SeekFrom::Start(offset as u64))
            .and_then(|_| file.read_exact(bytes))
    };
    outcome.map_err(explain)
}

fn explain(error: io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::NotFound => anyhow!("there is no such file; check the name and the folder"),
        ErrorKind::PermissionDenied => anyhow!("it may not be read; check its permissions"),
        _ => anyhow!(error).context("it cannot be read"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_what_is_not_an_ordinary_file() {
        let folder = tempfile::tempdir().unwrap();
        assert!(read(folder.path()).unwrap_err().to_string().contains("folder"));
        #[cfg(unix)]
        assert!(read(Path::new("/dev/null")).unwrap_err().to_string().contains("device"));
    }
}
