//! Times each call between a file and its pixels: `cargo run --example stages MODEL GPUS WxH`.

use std::time::Instant;

use anyhow::{Error, Result, bail};
use splitframe::{
    import,
    render::PackedScene,
    split::{Engine, Options, Script},
};

#[allow(unsafe_code)]
fn main() -> Result<()> {
    // SAFETY: this program reaches the environment only through `std::env`.
    unsafe { splitframe::gpu::share_cores_among_software_devices() };
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [model, gpus, size] = &arguments[..] else { bail!("expected MODEL GPUS WxH") };
    let (gpus, size) = (gpus.parse().map_err(Error::msg)?, size.parse().map_err(Error::msg)?);

    let (mut stages, mut since) = (serde_json::Map::new(), Instant::now());
    let mut lap = |stage: &str| {
        stages.insert(format!("{stage}_ms"), (1e3 * since.elapsed().as_secs_f64()).into());
        since = Instant::now();
    };
    let scene = import::load_all(&[model.into()], None)?;
    let request = Script::of(&scene).request(size, 0.0);
    lap("import");
    let scene = PackedScene::new(scene)?;
    lap("pack");
    let mut engine = Engine::new(Options { gpus, ..Options::default() })?;
    lap("open");
    engine.load(scene)?;
    lap("upload");
    for frame in ["first_frame", "second_frame"] {
        engine.render(&request)?;
        lap(frame);
    }
    println!("{}", serde_json::to_string(&stages)?);
    Ok(())
}
