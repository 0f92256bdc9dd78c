//! Finding the files that a model names, and telling whether two names lead to one file.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};

/// What all the names of one file have in common.
#[cfg(unix)]
pub(super) type Identity = (u64, u64);
#[cfg(not(unix))]
pub(super) type Identity = PathBuf;

pub(super) fn identity(path: &Path) -> Option<Identity> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        fs::metadata(path).ok().map(|metadata| (metadata.dev(), metadata.ino()))
    }
    #[cfg(not(unix))]
    path.canonicalize().ok()
}

/// Whether two paths lead to one existing file, through whatever links.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

/// Finds the file that a model in `folder` calls `reference`, forgiving what moving a model between
/// machines does to names: backslashes, quotes, letter case, and folders that no longer exist.
pub(super) fn locate(folder: &Path, reference: &str) -> Result<PathBuf> {
    let cleaned = reference.trim().trim_matches(['"', '\'']).replace('\\', "/");
    let local = match cleaned.split_once("://") {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => rest,
        None if !cleaned.starts_with("//") => &cleaned,
        _ => bail!(
            "`{reference}` is a network address, and those are never fetched; \
             save the file beside the model and refer to it by name"
        ),
    };
    if local.starts_with('/') && Path::new(local).exists() {
        return Ok(local.into());
    }
    let parts: Vec<&str> = local.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let whole = folder.join(parts.join("/"));
    if whole.is_file() {
        return Ok(whole);
    }
    // Leading folders are dropped one by one, down to the bare name.
    (parts.len().saturating_sub(MAX_FOLDERS)..parts.len())
        .find_map(|first| descend(folder, &parts[first..]))
        .with_context(|| {
            format!("`{reference}` was not found; put it in {} or fix the name", folder.display())
        })
}

/// How much of a name's tail is tried when the name is not found as written.
const MAX_FOLDERS: usize = 32;

fn descend(folder: &Path, parts: &[&str]) -> Option<PathBuf> {
    parts.iter().try_fold(folder.to_owned(), |folder, part| entry_in_any_case(&folder, part))
}

fn entry_in_any_case(folder: &Path, name: &str) -> Option<PathBuf> {
    let exact = folder.join(name);
    if exact.exists() {
        return Some(exact);
    }
    let wanted = name.to_lowercase();
    let entries = fs::read_dir(folder).ok()?.flatten();
    let alike = entries.filter(|e| e.file_name().to_string_lossy().to_lowercase() == wanted);
    alike.map(|entry| entry.path()).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_a_file_however_it_was_named() {
        let folder = tempfile::tempdir().unwrap();
        let wanted = folder.path().join("Maps/Old Oak.png");
        fs::create_dir(wanted.parent().unwrap()).unwrap();
        fs::write(&wanted, "oak").unwrap();
        for name in [
            "Maps/Old Oak.png",
            r".\maps\\OLD OAK.PNG",
            "\"Maps/Old Oak.png\"",
            r"C:\Users\ann\model\maps\old oak.png",
            "/home/ann/model/Maps/Old Oak.png",
            "file:///C:/model/Maps/Old Oak.png",
        ] {
            assert_eq!(&*fs::read(locate(folder.path(), name).unwrap()).unwrap(), b"oak", "{name}");
        }
    }

    #[test]
    fn refuses_what_is_not_a_local_file() {
        let folder = tempfile::tempdir().unwrap();
        let message = |name| locate(folder.path(), name).unwrap_err().to_string();
        assert!(message("https://example.invalid/a.png").contains("network address"));
        assert!(message(r"\\server.invalid\share\a.png").contains("network address"));
        assert!(message("absent.png").contains("not found"));
        assert!(message("").contains("not found"));
    }
}
