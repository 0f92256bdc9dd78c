//! What commands write: whole files, standard output, and progress.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Once, PoisonError, RwLock},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use tempfile::NamedTempFile;

/// Shared while a temporary file exists. Ctrl-C takes it alone, and so leaves none behind.
static WRITING: RwLock<()> = RwLock::new(());

/// Fails, before any work is done, if `path` cannot be written or is one of `inputs`.
pub fn check_writable(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    let real = path.canonicalize().ok();
    let is_input = real.is_some() && inputs.iter().any(|input| input.canonicalize().ok() == real);
    ensure!(!is_input, "{} is also an input; choose another output", path.display());
    with_temporary_file(path, |_, _| Ok(()))
}

/// Writes all of a file or none of it.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    with_temporary_file(path, |mut file, target| {
        file.as_file_mut().write_all(bytes)?;
        file.persist(target).map(drop).map_err(|failure| failure.error)
    })
}

fn with_temporary_file(
    path: &Path,
    act: impl FnOnce(NamedTempFile, &Path) -> io::Result<()>,
) -> Result<()> {
    static ON_INTERRUPT: Once = Once::new();
    ON_INTERRUPT.call_once(|| {
        let _ = ctrlc::set_handler(|| {
            let _alone = WRITING.write();
            // Without exit handlers: a driver's would pull its state from under its running threads.
            signal_hook::low_level::exit(130);
        });
    });
    let _writing = WRITING.read().unwrap_or_else(PoisonError::into_inner);
    // Following a link keeps it a link.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let create = || {
        if fs::metadata(&target).is_ok_and(|found| !found.is_file()) {
            return Err(io::Error::other("it is not an ordinary file"));
        }
        let folder =
            target.parent().filter(|folder| folder != &Path::new("")).unwrap_or(Path::new("."));
        // Opened by hand, to get the permissions that any new file has.
        let open = |name: &Path| fs::File::options().write(true).create_new(true).open(name);
        tempfile::Builder::new().prefix(".splitframe-").make_in(folder, open)
    };
    create().and_then(|file| act(file, &target)).map_err(|error| {
        anyhow::anyhow!("cannot write {}: {error}; choose a file in a folder that exists, is writable and has room", path.display())
    })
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

/// Shows on a terminal only, until it is dropped.
pub fn spinner(message: &'static str) -> ProgressBar {
    progress(ProgressBar::new_spinner(), "{spinner} {msg} ({elapsed})").with_message(message)
}

pub fn progress_bar(frames: u64) -> ProgressBar {
    progress(ProgressBar::new(frames), "{msg} {wide_bar} {pos}/{len} frames, {eta} left")
}

fn progress(bar: ProgressBar, template: &str) -> ProgressBar {
    bar.set_style(ProgressStyle::with_template(template).expect("a valid template"));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(120));
    }
    bar.with_finish(ProgressFinish::AndClear)
}
