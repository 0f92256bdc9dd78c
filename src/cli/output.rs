//! What commands write: whole files, standard output, and progress.

use std::{
    collections::HashSet,
    fs::{self, File},
    hash::{BuildHasher, RandomState},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, Once, PoisonError},
    time::Duration,
};

use crate::{flags::with_flags, import};
use anyhow::{Context, Result, anyhow, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use tempfile::TempDir;

use super::usage::BadUsage;

/// The folders of the files that are being written, for Ctrl-C to remove.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Fails, before any work is done, if `path` cannot be written or is an input: one of `sources`,
/// or part of a scene that has been read.
pub fn check_writable(path: &Path, sources: &[PathBuf]) -> Result<()> {
    // The viewer takes a folder to stand for the models in it.
    let folder = (import::is_scene(path) && path.is_file()).then(|| folder_of(path));
    let is_source = |file| sources.iter().any(|source| import::is_same_file(source, file));
    ensure!(!is_source(path) && !folder.is_some_and(is_source), is_also_an_input(path));
    check_not_input(path)?;
    Draft::beside(path).map(drop).map_err(|error| cannot_write(path, &error))
}

pub fn check_not_input(path: &Path) -> Result<()> {
    ensure!(!import::is_input(path), is_also_an_input(path));
    Ok(())
}

/// Fails if two outputs are one file by whatever paths, even only where names ignore case.
pub fn check_distinct(files: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    // Hashes alone are kept, since a sequence can have millions of files.
    let (hasher, mut seen) = (RandomState::new(), HashSet::new());
    for file in files {
        let file = file.as_ref();
        let is_new = seen.insert(hasher.hash_one(real_path(file).as_os_str().to_ascii_lowercase()));
        ensure!(
            is_new,
            BadUsage(format!("two outputs would go to {}; give each its own file", file.display()))
        );
    }
    Ok(())
}

/// Follows links for as much of the path as exists.
fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match path.file_name() {
        Some(name) => real_path(folder_of(path)).join(name),
        None => path.to_owned(),
    })
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|it| it != &Path::new("")).unwrap_or(Path::new("."))
}

fn is_also_an_input(path: &Path) -> String {
    format!("{} is also an input; choose another output", path.display())
}

fn cannot_write(path: &Path, error: &io::Error) -> anyhow::Error {
    anyhow!(
        "cannot write {}: {error}; choose a file in a folder that exists, is writable and has room",
        path.display()
    )
}

/// Writes all of a file or none of it.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    write_whole(path, |mut file, _| Ok(file.write_all(bytes)?))
}

/// Has `write` fill a temporary file, by its handle or its path, which then becomes `path`.
pub fn write_whole(path: &Path, write: impl FnOnce(&File, &Path) -> Result<()>) -> Result<()> {
    check_not_input(path)?;
    let draft = Draft::beside(path).map_err(|error| cannot_write(path, &error))?;
    write(&draft.file, &draft.path).map_err(|error| {
        match error.chain().find_map(|cause| cause.downcast_ref()) {
            Some(cause) => cannot_write(path, cause),
            None => error.context(format!("cannot write {}", path.display())),
        }
    })?;
    fs::rename(&draft.path, &draft.target).map_err(|error| cannot_write(path, &error))
}

/// A file on its way to `target`. It has a folder to itself, so that once that is removed not even
/// another program can leave it behind.
struct Draft {
    file: File,
    path: PathBuf,
    target: PathBuf,
    folder: TempDir,
}

impl Draft {
    fn beside(path: &Path) -> io::Result<Self> {
        static ON_INTERRUPT: Once = Once::new();
        ON_INTERRUPT.call_once(|| {
            let _ = ctrlc::set_handler(|| {
                let folders = drafts();
                folders.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
                // Exit handlers are skipped, because a driver's would free state that its threads
                // use.
                signal_hook::low_level::exit(130);
            });
        });
        // Following a link keeps it a link.
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if fs::metadata(&target).is_ok_and(|found| !found.is_file()) {
            return Err(io::Error::other("it is not an ordinary file"));
        }
        let mut folders = drafts();
        // Only the error's kind is kept, because its text would name the temporary folder.
        let folder = tempfile::Builder::new()
            .prefix(".splitframe-")
            .tempdir_in(folder_of(&target))
            .map_err(|e| e.kind())?;
        let path = folder.path().join("draft");
        let file = File::create(&path)?;
        folders.push(folder.path().to_owned());
        Ok(Self { file, path, target, folder })
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // The lock is held so that Ctrl-C cannot come between removing and forgetting the folder.
        let mut folders = drafts();
        let _ = fs::remove_dir_all(self.folder.path());
        folders.retain(|folder| folder != self.folder.path());
    }
}

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn print_error(error: &anyhow::Error) {
    remark(&with_flags(&format!("error: {error:#}")));
}

/// Prints a line to standard error. If that fails, there is nowhere left to say so.
pub fn remark(text: &str) {
    let _ = writeln!(io::stderr(), "{}", plain(text));
}

/// Prints a line or more. A reader that has gone away, as `head` does, is no error.
pub fn print(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(&serde_json::to_string_pretty(value)?)
}

/// Text from a file or a driver, with nothing in it that a terminal would act on.
pub fn plain(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\n' { '\u{fffd}' } else { c }).collect()
}

/// Columns as wide as their widest cell.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max()
    };
    let pad = |(column, cell): (usize, &String)| format!("{cell:<0$}", width(column).unwrap_or(0));
    let line = |row: &Vec<String>| {
        row.iter().enumerate().map(pad).collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// The spinner shows only on a terminal, and until it is dropped.
pub fn spinner(message: &'static str) -> ProgressBar {
    progress(ProgressBar::new_spinner(), "{spinner} {msg} ({elapsed})").with_message(message)
}

pub fn progress_bar(frames: u64) -> ProgressBar {
    progress(ProgressBar::new(frames), "{msg} {wide_bar} {pos}/{len} frames, {eta} left")
}

/// Shows progress as a percentage, for work whose units would mean nothing to the user.
pub fn percent_bar(steps: u64) -> ProgressBar {
    progress(ProgressBar::new(steps), "{msg} {wide_bar} {percent}%, {eta} left")
}

fn progress(bar: ProgressBar, template: &str) -> ProgressBar {
    bar.set_style(ProgressStyle::with_template(template).expect("a valid template"));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(120));
    }
    bar.with_finish(ProgressFinish::AndClear)
}
