//! Shows a scene in a window of your own, and edits it between frames. A key press adds a crystal.

use std::{f64::consts::TAU, sync::Arc, time::Instant};

use splitframe::{
    anyhow::Result,
    glam::{DAffine3, DQuat, DVec3, Vec3, Vec4},
    render::{Background, InstanceId, MaterialId, MeshId, PackedScene},
    scene::{LightKind, Material, Mesh, Scene},
    settings::Settings,
    split::{Engine, Options, Request},
    view::{Camera, Projection, Size, View},
};
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, EventLoop},
    window::{Window, WindowId},
};

struct Demo {
    engine: Engine,
    window: Option<Arc<Window>>,
    mesh: MeshId,
    crystals: Vec<(InstanceId, MaterialId)>,
    start: Instant,
    outcome: Result<()>,
}

impl Demo {
    fn new() -> Result<Self> {
        let mut engine = Engine::new(Options::default())?;
        engine.load(PackedScene::new(Scene::default())?)?;
        let mut editor = engine.edit()?;
        let mesh = editor.add_mesh(&Mesh {
            positions: [Vec3::X, Vec3::Z, -Vec3::X, -Vec3::Z, 2.0 * Vec3::Y, -2.0 * Vec3::Y]
                .map(|it| it * 0.4)
                .into(),
            indices: (0..4)
                .flat_map(|side| [4, (side + 1) % 4, side, 5, side, (side + 1) % 4])
                .collect(),
            ..Mesh::default()
        })?;
        editor.add_light(LightKind::Point, Vec3::splat(8.0), None, DAffine3::IDENTITY)?;
        let mut demo = Self {
            engine,
            window: None,
            mesh,
            crystals: Vec::new(),
            start: Instant::now(),
            outcome: Ok(()),
        };
        (0..7).try_for_each(|_| demo.add_crystal())?;
        Ok(demo)
    }

    fn add_crystal(&mut self) -> Result<()> {
        let mut editor = self.engine.edit()?;
        let material = editor.add_material(Material::default())?;
        self.crystals
            .push((editor.add_instance(self.mesh, material, DAffine3::IDENTITY)?, material));
        Ok(())
    }

    fn open_window(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let window = Arc::new(
            event_loop.create_window(Window::default_attributes().with_title("Crystals"))?,
        );
        self.engine.attach_window(window.clone(), pixels_of(&window))?;
        self.window = Some(window);
        Ok(())
    }

    fn draw(&mut self) -> Result<()> {
        let Some(window) = self.window.as_ref().filter(|it| pixels_of(it).area() > 0) else {
            return Ok(());
        };
        let (size, time) = (pixels_of(window), self.start.elapsed().as_secs_f64());
        let mut editor = self.engine.edit()?;
        for (index, &(instance, material)) in self.crystals.iter().enumerate() {
            let angle = 0.5 * time + TAU * index as f64 / self.crystals.len() as f64;
            let turn = DQuat::from_rotation_y(angle);
            editor.move_instance(
                instance,
                DAffine3::from_rotation_translation(turn, turn * DVec3::X * 2.5),
            )?;
            let [red, green, blue] =
                [0.0, 2.0, 4.0].map(|shift| 0.5 + 0.45 * (angle + shift).sin() as f32);
            editor.set_material(
                material,
                Material { base_color: Vec4::new(red, green, blue, 1.0), ..Material::default() },
            )?;
        }

        let camera = Camera {
            eye: DVec3::new(0.0, 3.0, 7.0),
            target: DVec3::ZERO,
            up: DVec3::Y,
            projection: Projection::default(),
        };
        let view = View { size, camera, time };
        self.engine.submit(&Request {
            view,
            settings: Settings::default(),
            background: Background::default(),
        })?;
        // Waiting only when the GPUs have enough lets them draw while the next edits are made.
        if !self.engine.has_room() {
            self.engine.next_frame(false)?;
            self.engine.resize_window(size);
            self.engine.present(None)?;
        }
        window.request_redraw();
        Ok(())
    }

    fn stop_on_error(&mut self, event_loop: &ActiveEventLoop, done: Result<()>) {
        if done.is_err() {
            self.outcome = done;
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for Demo {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let opened = self.open_window(event_loop);
        self.stop_on_error(event_loop, opened);
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let done = match event {
            WindowEvent::RedrawRequested => self.draw(),
            WindowEvent::KeyboardInput { event, .. } if event.state.is_pressed() => {
                self.add_crystal()
            }
            WindowEvent::CloseRequested => return event_loop.exit(),
            _ => Ok(()),
        };
        self.stop_on_error(event_loop, done);
    }

    /// The engine must let go of the window before the display's connection closes.
    fn exiting(&mut self, event_loop: &ActiveEventLoop) {
        let detached = self.engine.detach_window();
        self.stop_on_error(event_loop, detached);
    }
}

fn pixels_of(window: &Window) -> Size {
    Size::new(window.inner_size().width, window.inner_size().height)
}

fn main() -> Result<()> {
    let mut demo = Demo::new()?;
    EventLoop::new()?.run_app(&mut demo)?;
    demo.outcome
}
