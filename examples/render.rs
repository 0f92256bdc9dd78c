//! Renders a model, or the default scene, on every GPU: `cargo run --example render [MODEL]`.

use splitframe::{
    gpu::Selection,
    import,
    render::PackedScene,
    split::{Engine, Options, Script},
    view::Size,
};

fn main() -> anyhow::Result<()> {
    let source = std::env::args_os().nth(1).unwrap_or("demo:statues".into());
    let scene = import::load_all(&[source.into()], None)?;
    let request = Script::of(&scene).request(Size::new(1280, 720), 0.0);

    let mut engine = Engine::new(Options { gpus: Selection::All, ..Options::default() })?;
    engine.load(PackedScene::new(scene)?)?;
    engine.render(&request)?.save("render.png")?;
    println!("wrote render.png");
    Ok(())
}
