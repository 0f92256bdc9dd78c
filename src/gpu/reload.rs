//! Recompiles the checkout's shaders when one is saved, by running the build script again.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    fs::{self, DirEntry},
    mem,
    path::Path,
    process::Command,
    sync::{LazyLock, Mutex},
    thread,
    time::{Duration, SystemTime},
};

use anyhow::{Result, ensure};

use super::{
    device::lock,
    reflect,
    shaders::{Shaders, VARIANTS},
};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
const LAYOUT: &str = include_str!(concat!(env!("OUT_DIR"), "/layout.rs"));
const POLL_INTERVAL: Duration = Duration::from_millis(250);

static LAST_GOOD: LazyLock<Mutex<Shaders>> = LazyLock::new(|| {
    let sources = Sources::now();
    thread::spawn(move || watch(sources));
    Mutex::new(Shaders::EMBEDDED)
});

impl Shaders {
    pub fn current() -> Self {
        *lock(&LAST_GOOD)
    }
}

/// When each file was saved.
#[derive(Clone, PartialEq)]
struct Sources {
    shaders: BTreeSet<(OsString, SystemTime)>,
    shared: BTreeSet<(OsString, SystemTime)>,
}

impl Sources {
    fn now() -> Self {
        let list = |folder| {
            let entries = fs::read_dir(Path::new(CHECKOUT).join(folder)).into_iter().flatten();
            let saved = |file: DirEntry| {
                let metadata = file.metadata().ok().filter(|found| found.is_file())?;
                Some((file.file_name(), metadata.modified().ok()?))
            };
            entries.flatten().filter_map(saved).collect()
        };
        Self { shaders: list("shaders"), shared: list("shaders/shared") }
    }

    /// Any shader may include a shared file.
    fn outdated(&self, compiled: &Self) -> Vec<&'static str> {
        let saved: Vec<_> = self.shaders.difference(&compiled.shaders).collect();
        let is_outdated = |name: &&str| {
            self.shared != compiled.shared || saved.iter().any(|(saved, _)| saved == name)
        };
        Shaders::EMBEDDED.files.iter().map(|&(name, _)| name).filter(is_outdated).collect()
    }
}

fn watch(mut compiled: Sources) {
    let mut tried = compiled.clone();
    loop {
        thread::sleep(POLL_INTERVAL);
        let sources = Sources::now();
        let names = sources.outdated(&compiled);
        if mem::replace(&mut tried, sources.clone()) == sources || names.is_empty() {
            continue;
        }
        match recompile(Shaders::current(), &names) {
            Ok(shaders) => {
                *lock(&LAST_GOOD) = shaders;
                compiled = sources;
                tracing::warn!("reloaded the shaders");
            }
            Err(error) => tracing::warn!("keeping the last good shaders: {error:#}"),
        }
    }
}

/// Each edition is leaked, as its pipelines are: a frame in flight may still use them.
fn recompile(last: Shaders, names: &[&str]) -> Result<Shaders> {
    let out = tempfile::tempdir()?;
    let mut compiler = Command::new(env!("SHADER_COMPILER"));
    compiler.args(names).current_dir(CHECKOUT).env("OUT_DIR", out.path());
    let ran = compiler.env("RUST_BACKTRACE", "0").output()?;
    ensure!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr).trim());
    ensure!(
        fs::read_to_string(out.path().join("layout.rs"))? == LAYOUT,
        "a layout that Rust shares has changed, which needs a rebuild"
    );
    let mut files = last.files.to_vec();
    for (name, variants) in files.iter_mut().filter(|(name, _)| names.contains(name)) {
        for (variant, bytes) in variants.iter_mut().enumerate() {
            let compiled = fs::read(out.path().join(format!("{name}.{variant}.spv")))?;
            if compiled != *bytes {
                *bytes = compiled.leak();
            }
        }
    }
    let shaders = Shaders { edition: last.edition + 1, files: files.leak() };
    names.iter().try_for_each(|name| check_resources(shaders, name))?;
    Ok(shaders)
}

/// The host binds only the resources that it was built to.
fn check_resources(shaders: Shaders, name: &str) -> Result<()> {
    for variant in 0..VARIANTS {
        let resources = |shaders: Shaders| {
            let mut resources = Vec::new();
            reflect::number_bindings(&mut shaders.words(name, variant)?, &mut resources);
            anyhow::Ok(resources)
        };
        let known = resources(Shaders::EMBEDDED)?;
        for resource in resources(shaders)? {
            ensure!(
                known.contains(&resource),
                "{name} now uses `{}`, which needs a rebuild",
                resource.name
            );
        }
    }
    Ok(())
}
