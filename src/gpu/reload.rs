//! Recompiles the checkout's shaders when one is saved, by running the build script again.

use std::{
    collections::BTreeSet,
    fs, mem,
    path::{Path, PathBuf},
    process::Command,
    sync::{LazyLock, Mutex},
    thread,
    time::{Duration, SystemTime},
};

use anyhow::{Result, ensure};

use super::{device::lock, programs::Programs};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
/// The Rust that the build script wrote for this program, by file name.
const BUILT_WITH: [(&str, &str); 2] = [
    ("layout.rs", include_str!(concat!(env!("OUT_DIR"), "/layout.rs"))),
    ("shaders.rs", include_str!(concat!(env!("OUT_DIR"), "/shaders.rs"))),
];
const POLL_INTERVAL: Duration = Duration::from_millis(250);

static LAST_GOOD: LazyLock<Mutex<Programs>> = LazyLock::new(|| {
    let sources = sources_in(Path::new(""));
    thread::spawn(move || watch(sources));
    Mutex::new(Programs::EMBEDDED)
});

impl Programs {
    pub fn current() -> Self {
        *lock(&LAST_GOOD)
    }
}

/// Each file's path under `shaders/`, and when it was saved.
type ShaderSources = BTreeSet<(PathBuf, Option<SystemTime>)>;

fn sources_in(folder: &Path) -> ShaderSources {
    let entries = fs::read_dir(Path::new(CHECKOUT).join("shaders").join(folder));
    let within = |entry: fs::DirEntry| match (folder.join(entry.file_name()), entry.path().is_dir())
    {
        (path, true) => sources_in(&path),
        (path, false) => [(path, entry.metadata().and_then(|it| it.modified()).ok())].into(),
    };
    entries.into_iter().flatten().flatten().flat_map(within).collect()
}

fn watch(mut compiled: ShaderSources) {
    let mut tried = compiled.clone();
    loop {
        thread::sleep(POLL_INTERVAL);
        let sources = sources_in(Path::new(""));
        let changed = sources
            .difference(&compiled)
            .map(|(path, _)| path.to_string_lossy().replace('\\', "/"));
        let changed = Vec::from_iter(changed);
        if mem::replace(&mut tried, sources.clone()) == sources || changed.is_empty() {
            continue;
        }
        match recompile(Programs::current(), &changed) {
            Ok(programs) => {
                *lock(&LAST_GOOD) = programs;
                compiled = sources;
                tracing::warn!("reloaded the shaders");
            }
            Err(error) => tracing::warn!("keeping the last good shaders: {error:#}"),
        }
    }
}

/// Each edition is leaked, as its pipelines are: a frame in flight may still use them.
fn recompile(last: Programs, changed: &[String]) -> Result<Programs> {
    let out = tempfile::tempdir()?;
    let mut compiler = Command::new(env!("SHADER_COMPILER"));
    compiler.args(changed).current_dir(CHECKOUT).env("OUT_DIR", out.path());
    let ran = compiler.env("RUST_BACKTRACE", "0").output()?;
    ensure!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr).trim());
    let read = |name: &str| fs::read(out.path().join(name));
    ensure!(
        !changed.iter().any(|path| path.ends_with("layout.glsl"))
            && BUILT_WITH
                .iter()
                .all(|(name, rust)| read(name).is_ok_and(|it| it == rust.as_bytes())),
        "a layout or a declaration has changed, which needs a rebuild"
    );
    let mut all = last.all.to_vec();
    for program in &mut all {
        let newest = |variant, (stage, &code): (usize, &&'static [u8])| {
            read(&format!("{}.{variant}.{stage}.spv", program.name)).map_or(code, |it| &*it.leak())
        };
        let variants = program.variants.iter().enumerate().map(|(variant, stages)| {
            &*Vec::from_iter(stages.iter().enumerate().map(|stage| newest(variant, stage))).leak()
        });
        program.variants = Vec::from_iter(variants).leak();
    }
    Ok(Programs { edition: last.edition + 1, all: all.leak() })
}
