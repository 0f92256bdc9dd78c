//! Test frames: how fast each GPU is, whether it draws like the primary, and what lies in a pixel.

use anyhow::Result;
use glam::{DVec2, DVec3, Vec2, Vec3};
use image::{Rgba, RgbaImage};

use super::{Engine, Frame, Request, frames::Area, loader::SceneLoader};
use crate::{
    balance::Strategy,
    render::{Background, PackedScene},
    scene::{Material, Mesh, Scene, Slot, Texture, Transform},
    settings::{Quality, Settings},
    view::{Camera, MAX_FRAME_SIDE, Projection, Rect, Size, View},
};

/// Calibration shrinks the frame to this width, so that a slow GPU does not hold up the start.
const CALIBRATION_WIDTH: u32 = 640;
/// Two pictures look alike if no block of this side differs by more than this on average.
const BLOCK_SIDE: u32 = 8;
const VISIBLE_DIFFERENCE: u8 = 6;

impl Engine {
    /// Gives work to the first `count` GPUs alone, until a scene is loaded or a GPU fails. No
    /// frame may be in flight.
    pub(crate) fn use_first(&mut self, count: usize) {
        let count = count.min(self.gpus.members.len()).max(1);
        if count != self.schedule().gpu_count() {
            self.frames.planner.restart(count);
        }
    }

    /// The point on the nearest surface in one pixel. Any frames in flight are finished first.
    pub fn surface_point(&mut self, request: &Request, [x, y]: [u32; 2]) -> Result<Option<DVec3>> {
        while self.frames_in_flight() > 0 {
            self.next_frame(false)?;
        }
        // Without a halo, the nearest depth that the region counts is that pixel's own.
        let settings = Settings { render_scale: 1.0, ..Quality::Fast.apply_to(request.settings) };
        let region = Rect { x, y, width: 1, height: 1 }.intersect(request.view.size.rect());
        if region.is_empty() {
            return Ok(None);
        }
        let frame = self.draw_alone(&Request { settings, ..*request }, 0, region, false)?;
        let cells = frame.iter().flat_map(|frame| &frame.timing.regions[0].work);
        let distance = cells.map(|cell| f64::from(cell.distance)).find(|&distance| distance > 0.0);
        let center = DVec2::new(x.into(), y.into()) + 0.5;
        Ok(distance.map(|distance| request.view.projector().unproject(center, distance)))
    }

    /// Draws a region on one GPU while the others are idle. `None` if any GPU failed meanwhile.
    pub(super) fn draw_alone(
        &mut self,
        request: &Request,
        gpu: usize,
        region: Rect,
        read_back: bool,
    ) -> Result<Option<Frame>> {
        self.wait_for_upload()?;
        let count = self.gpus.members.len();
        let packet = self.packet(request, MAX_FRAME_SIDE)?;
        self.frames.launch(&mut self.gpus, packet, Area::Alone(gpu, region))?;
        Ok(Some(self.next_frame(read_back)?).filter(|_| self.gpus.members.len() == count))
    }

    /// Has every GPU draw the same frame, once, where the schedule needs their speeds beforehand.
    pub(super) fn calibrate(&mut self, request: &Request) -> Result<()> {
        let count = self.schedule().gpu_count();
        let needs_speeds =
            self.schedule().strategy() == Strategy::Tree || !self.unlike_primary().is_empty();
        if std::mem::replace(&mut self.frames.planner.is_calibrated, true)
            || count == 1
            || !needs_speeds
        {
            return Ok(());
        }
        let Size { width, height } = request.view.size;
        let shrink = width.max(height).div_ceil(CALIBRATION_WIDTH);
        let view = View {
            size: Size::new(width.div_ceil(shrink), height.div_ceil(shrink)),
            ..request.view
        };
        let small =
            Request { view, settings: Settings { samples: 1, ..request.settings }, ..*request };
        let mut times = vec![f64::INFINITY; count];
        // The first round also pays for compiling shaders.
        for gpu in (0..count).chain(0..count) {
            let Some(frame) = self.draw_alone(&small, gpu, view.size.rect(), false)? else {
                return self.calibrate(request);
            };
            times[gpu] = times[gpu].min(frame.timing.regions[0].passes.total());
        }
        self.frames.planner.schedule.calibrate(&times);
        Ok(())
    }

    /// Leaves out each GPU of another kind whose picture would show a seam beside the primary's.
    pub(super) fn dismiss_unlike(&mut self) -> Result<()> {
        if !self.unlike_primary().is_empty() {
            let (scene, request) = textured_probe();
            // Only once: each load brings back the GPUs that were set aside.
            self.load(PackedScene::new(scene)?)?;
            self.compare_with_primary(&request)?;
        }
        self.gpus.forget_unlike_aside();
        self.loader = SceneLoader::default();
        self.gpus.primary()?.forget_frame();
        self.frames.begin_scene(&self.gpus, None);
        Ok(())
    }

    fn compare_with_primary(&mut self, request: &Request) -> Result<()> {
        let mut pictures = Vec::new();
        for gpu in [0].into_iter().chain(self.unlike_primary()) {
            let frame = self.draw_alone(request, gpu, request.view.size.rect(), true)?;
            let Some(image) = frame.and_then(|frame| frame.image) else {
                return self.compare_with_primary(request);
            };
            pictures.push((self.gpus.members[gpu].id, image));
        }
        let reason = "draws visibly unlike the primary (Options::gpus all uses it anyway)";
        let unlike = pictures.iter().filter(|(_, picture)| !look_alike(picture, &pictures[0].1));
        self.gpus.dismiss(unlike.map(|&(id, _)| (id, reason.to_owned())).collect())
    }

    fn unlike_primary(&self) -> Vec<usize> {
        let adapter = |position: usize| self.gpus.members[position].gpu.adapter();
        (1..self.gpus.members.len())
            .filter(|&position| !adapter(position).is_like(adapter(0)))
            .collect()
    }
}

fn look_alike(one: &RgbaImage, other: &RgbaImage) -> bool {
    let differences = RgbaImage::from_fn(one.width(), one.height(), |x, y| {
        Rgba(std::array::from_fn(|channel| one[(x, y)][channel].abs_diff(other[(x, y)][channel])))
    });
    let blocks = image::imageops::thumbnail(
        &differences,
        one.width() / BLOCK_SIDE,
        one.height() / BLOCK_SIDE,
    );
    blocks.iter().all(|&difference| difference <= VISIBLE_DIFFERENCE)
}

/// A glossy, patterned floor that runs into the distance, through magnifying and minifying.
fn textured_probe() -> (Scene, Request) {
    let mut scene = Scene::default();
    let pattern = |x: u32, y: u32| {
        Rgba([60 + (x / 16 + y / 16) as u8 % 2 * 120, 2 * x as u8, 2 * y as u8, 255])
    };
    let texture = Texture::of(scene.add_image(RgbaImage::from_fn(128, 128, pattern)));
    let corners = [Vec2::new(-1.0, 1.0), Vec2::ONE, Vec2::new(1.0, -1.0), Vec2::NEG_ONE];
    let mesh = scene.add_mesh(Mesh {
        indices: vec![0, 1, 2, 0, 2, 3],
        positions: corners.map(|corner| Vec3::new(corner.x, 0.0, corner.y)).to_vec(),
        uvs: [corners.to_vec(), Vec::new()],
        ..Mesh::default()
    });
    let material = scene.add_material(Material {
        roughness: 0.3,
        textures: vec![(Slot::BaseColor, texture)],
        ..Material::default()
    });
    let node = scene.add_node(None, Transform::default());
    scene.add_instance(node, mesh, material);
    let camera = Camera {
        eye: DVec3::new(0.3, 0.8, 1.2),
        target: DVec3::ZERO,
        up: DVec3::Y,
        projection: Projection::default(),
    };
    let view = View { size: Size::new(256, 256), camera, time: 0.0 };
    (scene, Request { view, settings: Settings::default(), background: Background::default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_and_stray_pixels_look_alike_but_a_tinted_patch_does_not() {
        let picture = |change: fn(u32, u32) -> u8| {
            RgbaImage::from_fn(64, 64, |x, y| Rgba([100 + change(x, y), 50, 50, 255]))
        };
        let plain = picture(|_, _| 0);
        assert!(look_alike(&plain, &picture(|x, y| if (x, y) == (9, 9) { 150 } else { 2 })));
        assert!(!look_alike(&plain, &picture(|x, y| if x < 16 && y < 16 { 12 } else { 0 })));
    }
}
