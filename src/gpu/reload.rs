//! Recompiles the checkout's shaders when one is saved, by running the build script again.

use std::{
    fs,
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
    let seen = last_saved();
    thread::spawn(move || watch(seen));
    Mutex::new(Shaders::EMBEDDED)
});

impl Shaders {
    pub fn current() -> Self {
        *lock(&LAST_GOOD)
    }
}

fn watch(mut seen: Option<SystemTime>) {
    loop {
        thread::sleep(POLL_INTERVAL);
        let saved = last_saved();
        if std::mem::replace(&mut seen, saved) == saved {
            continue;
        }
        match compile(Shaders::current().edition + 1) {
            Ok(shaders) => {
                *lock(&LAST_GOOD) = shaders;
                tracing::warn!("reloaded the shaders");
            }
            Err(error) => tracing::warn!("keeping the last good shaders: {error:#}"),
        }
    }
}

fn last_saved() -> Option<SystemTime> {
    let folders = ["shaders", "shaders/shared"].map(|folder| Path::new(CHECKOUT).join(folder));
    let files = folders.iter().flat_map(fs::read_dir).flatten().flatten();
    files.filter_map(|file| file.metadata().ok()?.modified().ok()).max()
}

/// Each edition is leaked, as its pipelines are: a frame in flight may still use them.
fn compile(edition: usize) -> Result<Shaders> {
    let out = tempfile::tempdir()?;
    let mut compiler = Command::new(env!("SHADER_COMPILER"));
    let ran = compiler.current_dir(CHECKOUT).env("OUT_DIR", out.path()).output()?;
    ensure!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr).trim());
    ensure!(
        fs::read_to_string(out.path().join("layout.rs"))? == LAYOUT,
        "a layout that Rust shares has changed, which needs a rebuild"
    );
    let mut files = Vec::new();
    for &(name, mut variants) in Shaders::EMBEDDED.files {
        for (variant, bytes) in variants.iter_mut().enumerate() {
            let compiled = fs::read(out.path().join(format!("{name}.{variant}.spv")))?;
            if compiled != *bytes {
                *bytes = compiled.leak();
            }
        }
        files.push((name, variants));
    }
    let shaders = Shaders { edition, files: files.leak() };
    shaders.files.iter().try_for_each(|(name, _)| check_resources(shaders, name))?;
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
