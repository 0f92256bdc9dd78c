//! Turns the bare lists that OBJ, PLY and STL files hold into a scene.

mod colors;
mod normals;
mod primitives;
mod weld;

use anyhow::{Result, ensure};
use glam::{DVec3, Vec2, Vec3, Vec4};

pub(super) use self::{colors::Colors, normals::*, primitives::Primitives, weld::RecentVertices};
use super::geometry;
use crate::{
    scene::{Alpha, Material, Mesh, Scene, Transform},
    view::Bounds,
};

/// Coordinates beyond this overflow single precision once anything is computed from them.
const MAX_COORDINATE: f64 = 1e30;
/// A part further from the model's origin than this many times its own size gets its own origin.
const MAX_REMOTENESS: f64 = 1000.0;

/// A mesh, and the point that its positions are measured from.
pub(super) struct Part {
    origin: DVec3,
    pub name: String,
    pub mesh: Mesh,
}

/// A scene being put together from parts.
#[derive(Default)]
pub(super) struct Model {
    pub scene: Scene,
    /// Set by the first part. Parts that share it round alike, and so meet without cracks.
    origin: Option<DVec3>,
    discarded: usize,
}

impl Model {
    /// Makes a part, leaving out the primitives that use a vertex which is missing or not finite.
    pub fn part(
        &mut self,
        points: impl Iterator<Item = DVec3> + Clone,
        primitives: Primitives,
    ) -> Part {
        let usable = |point: &DVec3| point.abs().cmplt(DVec3::splat(MAX_COORDINATE)).all();
        let bounds: Bounds = points.clone().filter(usable).collect();
        let own = geometry::origin_for(bounds);
        let shared = *self.origin.get_or_insert(own);
        let is_near = bounds.center().distance(shared) <= MAX_REMOTENESS * bounds.radius();
        let origin = if is_near { shared } else { own };
        let narrow = |point| if usable(&point) { (point - origin).as_vec3() } else { Vec3::NAN };
        let (mut mesh, out_of_range) = primitives.into_mesh(points.map(narrow).collect());
        self.discarded += out_of_range + geometry::discard_unusable(&mut mesh);
        Part { origin, name: String::new(), mesh }
    }

    /// Adds a part. Its vertex colours show as they are unless `material` has a colour of its own.
    pub fn add(&mut self, Part { origin, name, mesh }: Part, material: Option<Material>) {
        if mesh.indices.is_empty() {
            return;
        }
        let mut material = material.unwrap_or_else(|| match mesh.colors.is_empty() {
            true => light_grey(),
            false => Material { base_color: Vec4::ONE, ..light_grey() },
        });
        if mesh.colors.iter().any(|color| color[3] < u8::MAX) {
            material.alpha = Alpha::Blend;
        }
        let node = self.scene.add_named_node(&name, None, Transform::at(origin));
        let (mesh, material) = (self.scene.add_mesh(mesh), self.scene.add_material(material));
        self.scene.add_instance(node, mesh, material);
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.scene.warnings.push(warning.into());
    }

    pub fn finish(mut self) -> Result<Scene> {
        const FLAW: &str = "too few vertices, or one that is missing, NaN or infinite";
        let (discarded, drawn) = (self.discarded, !self.scene.instances.is_empty());
        ensure!(drawn || discarded == 0, "every primitive has {FLAW}; export the model again");
        ensure!(drawn, "it holds no geometry; check that the export included the model");
        if discarded > 0 {
            self.warn(format!("left out {discarded} of its primitives for having {FLAW}"));
        }
        Ok(self.scene)
    }
}

/// What a surface looks like when its file does not say. Both sides show, because nothing in these
/// formats makes exporters wind faces consistently.
pub(super) fn light_grey() -> Material {
    let base_color = Vec4::new(0.62, 0.62, 0.64, 1.0);
    Material { base_color, roughness: 0.55, double_sided: true, ..Material::default() }
}

/// These formats put (0, 0) at an image's bottom left.
pub(super) fn top_left_uv(u: f64, v: f64) -> Vec2 {
    Some(Vec2::new(u as f32, (1.0 - v) as f32)).filter(|uv| uv.is_finite()).unwrap_or_default()
}
