//! Checks what the rest of the program takes for granted about a [`Scene`].
//!
//! Messages name the field at fault as Rust would, such as `meshes[2]: indices[7] is 9, ...`.

use anyhow::{Context, Result, bail, ensure};
use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::{
    Alpha, CameraPath, Channel, Instance, Light, LightKind, Material, Mesh, Node, Scene, Skin,
    Transform,
    particles::{MAX_SYSTEMS, ParticleSystem, Shape},
    tracks::{Log, Source, Tracks},
};
use crate::{error::invalid, view::Projection};

/// Large arrays are shared among threads in chunks of this many items.
const CHUNK: usize = 1 << 14;

impl Scene {
    /// Names the first index that is out of range, list of the wrong length, or number that is not
    /// finite. Packing a scene starts with this.
    pub fn validate(&self) -> Result<()> {
        self.validate_structure()?;
        self.check_arrays().map_err(as_invalid)
    }

    /// As [`Self::validate`], but reads no vertices, keyframes, reports or pixels.
    pub(crate) fn validate_structure(&self) -> Result<()> {
        self.check_structure().map_err(as_invalid)
    }

    fn check_motion(&self) -> Result<()> {
        for (index, node) in self.nodes.iter().enumerate() {
            if let Some(parent) = node.parent.filter(|&parent| parent >= index) {
                bail!("nodes[{index}]: its parent is node {parent}, but a parent must come first");
            }
        }
        for (index, animation) in self.animations.iter().enumerate() {
            for (at, channel) in animation.channels.iter().enumerate() {
                self.check_channel(channel)
                    .with_context(|| format!("animations[{index}]: channels[{at}]"))?;
            }
        }
        let pumps = self.particles.iter().filter_map(ParticleSystem::pump);
        let mut parts = pumps.flat_map(|pump| pump.parts.nodes);
        parts.try_for_each(|node| self.check_node_index(node)).context("a pump's parts")
    }

    fn check_arrays(&self) -> Result<()> {
        check_each("meshes", &self.meshes, check_vertices)?;
        let joints_needed: Vec<_> = self.meshes.par_iter().map(Mesh::joints_needed).collect();
        check_each("instances", &self.instances, |instance| {
            let Some(skin) = instance.skin else { return Ok(()) };
            let (needed, joints) = (joints_needed[instance.mesh], self.skins[skin].joints.len());
            ensure!(needed <= joints, "its mesh needs {needed} joints, but its skin has {joints}");
            Ok(())
        })?;
        check_each("animations", &self.animations, |animation| {
            check_each("channels", &animation.channels, |Channel { times, values, .. }| {
                check_finite("times", times)?;
                ensure!(times.is_sorted(), "`times` must rise");
                check_finite("values", values)
            })
        })?;
        let sources = self.tracks.as_ref().map_or(&[][..], |tracks| &tracks.sources);
        check_each("tracks: sources", sources, check_report_times)
    }

    fn check_structure(&self) -> Result<()> {
        self.check_motion()?;
        check_each("nodes", &self.nodes, check_node)?;
        check_each("meshes", &self.meshes, check_lengths)?;
        check_each("images", &self.images, |image| check_image(image.dimensions()))?;
        check_each("materials", &self.materials, |material| {
            material.check(|image| check_index("image", image, self.images.len()))
        })?;
        check_each("skins", &self.skins, |skin| self.check_skin(skin))?;
        check_each("instances", &self.instances, |instance| self.check_instance(instance))?;
        check_each("lights", &self.lights, |light| {
            light.check().and(self.check_node_index(light.node))
        })?;
        check_each("cameras", &self.cameras, |camera| {
            self.check_node_index(camera.node)?;
            check_projection(camera.projection)
        })?;
        let systems = self.particles.len();
        ensure!(
            systems <= MAX_SYSTEMS,
            "it has {systems} particle systems, of {MAX_SYSTEMS} at most"
        );
        self.particles.iter().try_for_each(|system| {
            self.check_particles(system).with_context(|| format!("the particles `{}`", system.name))
        })?;
        self.tracks.iter().try_for_each(check_tracks).context("tracks")?;
        self.environment
            .iter()
            .try_for_each(|it| check_image(it.dimensions()))
            .context("environment")?;
        self.camera_path.iter().try_for_each(check_camera_path).context("camera_path")?;
        ensure!(self.up.is_none_or(|up| up.is_finite()), "`up` is not finite");
        Ok(())
    }

    fn check_node_index(&self, node: usize) -> Result<()> {
        check_index("node", node, self.nodes.len())
    }

    fn check_skin(&self, skin: &Skin) -> Result<()> {
        ensure!(!skin.joints.is_empty(), "it has no joints");
        check_each("joints", &skin.joints, |(node, inverse_bind)| {
            ensure!(inverse_bind.is_finite(), "its inverse bind matrix is not finite");
            self.check_node_index(*node)
        })
    }

    fn check_instance(&self, instance: &Instance) -> Result<()> {
        self.check_node_index(instance.node)?;
        check_index("mesh", instance.mesh, self.meshes.len())?;
        check_index("material", instance.material, self.materials.len())?;
        instance.skin.map_or(Ok(()), |skin| check_index("skin", skin, self.skins.len()))
    }

    fn check_channel(&self, channel: &Channel) -> Result<()> {
        self.check_node_index(channel.node)?;
        let needed = channel.values_needed().context("it has no times")?;
        let found = channel.values.len();
        ensure!(found == needed, "`values` has {found} numbers, but its times need {needed}");
        Ok(())
    }

    fn check_particles(&self, system: &ParticleSystem) -> Result<()> {
        system.check()?;
        check_finite("colors", &system.look.colors)?;
        if let Shape::Disc { axis, .. } | Shape::Cylinder { axis, .. } = system.emitter.shape {
            check_direction("emitter.axis", axis)?;
        }
        system
            .walls
            .iter()
            .try_for_each(|wall| check_direction("walls.direction", wall.direction))?;
        if let Some(parts) = system.pump().map(|pump| pump.parts) {
            let sizes = [parts.valve_lift as f32, parts.inlet_radius, parts.column_radius];
            ensure!(Vec3::from(sizes).is_finite(), "the pump's sizes are not finite");
        }
        self.check_node_index(system.node)
    }
}

impl Material {
    pub(crate) fn check(&self, check_image_index: impl Fn(usize) -> Result<()>) -> Result<()> {
        let cutoff = if let Alpha::Mask { cutoff } = self.alpha { cutoff } else { 0.0 };
        let colors = [
            ("base_color", self.base_color),
            ("emissive", self.emissive.extend(0.0)),
            ("specular_color", self.specular_color.extend(0.0)),
            ("sheen_color", self.sheen_color.extend(0.0)),
            ("transmission_tint", self.transmission_tint.extend(0.0)),
        ];
        let factors = [
            ("metallic", self.metallic),
            ("roughness", self.roughness),
            ("normal_scale", self.normal_scale),
            ("occlusion_strength", self.occlusion_strength),
            ("cutoff", cutoff),
            ("ior", self.ior),
            ("specular", self.specular),
            ("clearcoat", self.clearcoat),
            ("clearcoat_roughness", self.clearcoat_roughness),
            ("clearcoat_normal_scale", self.clearcoat_normal_scale),
            ("sheen_roughness", self.sheen_roughness),
            ("transmission", self.transmission),
        ];
        for (name, value) in colors.into_iter().chain(factors.map(|(n, it)| (n, Vec4::splat(it)))) {
            ensure!(value.is_finite(), "`{name}` is not finite");
        }
        for (at, (slot, texture)) in self.textures.iter().enumerate() {
            let is_first = self.textures[..at].iter().all(|(other, _)| other != slot);
            ensure!(is_first, "it has two textures for {slot:?}");
            check_image_index(texture.image)?;
            check_index("uv_set", texture.uv_set, 2)?;
            ensure!(texture.uv_transform.is_finite(), "`uv_transform` is not finite");
        }
        Ok(())
    }
}

impl Light {
    /// Checks all but its node.
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(self.color.is_finite(), "`color` is not finite");
        let is_length = |range: f32| range.is_finite() && range >= 0.0;
        ensure!(self.range.is_none_or(is_length), "`range` must be finite, and not negative");
        if let LightKind::Spot { inner, outer } = self.kind {
            ensure!(inner.is_finite() && outer.is_finite(), "its cone is not finite");
        }
        Ok(())
    }
}

impl Mesh {
    pub(crate) fn check(&self) -> Result<()> {
        check_lengths(self).and_then(|()| check_vertices(self))
    }
}

fn as_invalid(error: anyhow::Error) -> anyhow::Error {
    invalid!("the scene is not valid: {error:#}").into()
}

fn check_node(node: &Node) -> Result<()> {
    let is_finite = match node.transform {
        Transform::Parts { translation, rotation, scale } => {
            translation.is_finite() && rotation.is_finite() && scale.is_finite()
        }
        Transform::Matrix(matrix) => matrix.is_finite(),
    };
    ensure!(is_finite, "`transform` is not finite");
    check_finite("weights", &node.weights)
}

fn check_lengths(mesh: &Mesh) -> Result<()> {
    let (topology, indices, vertices) = (mesh.topology, mesh.indices.len(), mesh.positions.len());
    let is_whole = indices.is_multiple_of(topology.corners());
    ensure!(is_whole, "{indices} indices do not make whole {topology:?}");
    let own = [
        ("normals", mesh.normals.len()),
        ("tangents", mesh.tangents.len()),
        ("uvs[0]", mesh.uvs[0].len()),
        ("uvs[1]", mesh.uvs[1].len()),
        ("colors", mesh.colors.len()),
    ];
    let morphs = mesh.morph_targets.iter().flat_map(|target| {
        [target.positions.len(), target.normals.len(), target.tangents.len()]
            .map(|length| ("morph_targets", length))
    });
    let optional = own.into_iter().chain(morphs).filter(|&(_, length)| length > 0);
    let influences = mesh.influences.iter().map(|set| ("influences", set.len()));
    for (name, length) in optional.chain(influences) {
        ensure!(length == vertices, "`{name}` has {length} items for {vertices} positions");
    }
    Ok(())
}

fn check_vertices(mesh: &Mesh) -> Result<()> {
    let Mesh { indices, positions, .. } = mesh;
    let vertices = positions.len();
    let limit = u32::try_from(vertices).unwrap_or(u32::MAX);
    if let Some(at) = first_where(indices, |&index| index >= limit) {
        bail!("indices[{at}] is {}, but there are {vertices} positions", indices[at]);
    }
    check_finite("positions", positions)?;
    check_finite("normals", &mesh.normals)?;
    check_finite("tangents", &mesh.tangents)?;
    check_finite("uvs[0]", &mesh.uvs[0])?;
    check_finite("uvs[1]", &mesh.uvs[1])?;
    check_each("influences", &mesh.influences, |set| {
        let flawed = first_where(set, |four| !Vec4::from(four.weights).is_finite());
        flawed.map_or(Ok(()), |at| bail!("the weights of vertex {at} are not finite"))
    })?;
    check_each("morph_targets", &mesh.morph_targets, |target| {
        check_finite("positions", &target.positions)?;
        check_finite("normals", &target.normals)?;
        check_finite("tangents", &target.tangents)
    })
}

fn check_tracks(tracks: &Tracks) -> Result<()> {
    ensure!(!tracks.symbols.is_empty(), "the targets have no symbols; give them at least one");
    check_each("symbols", &tracks.symbols, |symbol| check_image(symbol.image.dimensions()))?;
    check_each("sources", &tracks.sources, |source| match source {
        Source::Targets(_) => Ok(()),
        Source::Log(log) => check_log(log),
    })
}

fn check_log(Log { reports, starts, period, .. }: &Log) -> Result<()> {
    ensure!(
        starts.is_sorted_by(|a, b| a < b)
            && starts.last().is_some_and(|&end| end as usize <= reports.len()),
        "`starts` must rise, and end within the reports"
    );
    let Some([first, last]) = period else { return Ok(()) };
    ensure!(first.is_finite() && last.is_finite() && first <= last, "`period` is no span of time");
    Ok(())
}

fn check_report_times(source: &Source) -> Result<()> {
    let Source::Log(log) = source else { return Ok(()) };
    let untimed = log.period.and_then(|_| first_where(&log.reports, |it| !it.time.is_finite()));
    untimed.map_or(Ok(()), |at| bail!("the time of reports[{at}] is not finite"))
}

fn check_camera_path(CameraPath { keys, projection, .. }: &CameraPath) -> Result<()> {
    check_each("keys", keys, |key| {
        let is_finite = key.time.is_finite() && key.eye.is_finite() && key.target.is_finite();
        ensure!(is_finite, "it is not finite");
        Ok(())
    })?;
    let is_in_order = keys.is_sorted_by_key(|key| key.time);
    ensure!(!keys.is_empty() && is_in_order, "`keys` must be in order of time, and not be empty");
    check_projection(*projection)
}

pub(crate) fn check_projection(projection: Projection) -> Result<()> {
    match projection {
        Projection::Perspective { fov } => {
            ensure!(0.0 < fov && fov < 180.0, "`fov` is {fov}; it must lie between 0 and 180");
        }
        Projection::Orthographic { height } => {
            let is_length = height.is_finite() && height > 0.0;
            ensure!(is_length, "`height` is {height}; it must be finite, and above 0");
        }
    }
    Ok(())
}

pub(crate) fn check_image((width, height): (u32, u32)) -> Result<()> {
    ensure!(width > 0 && height > 0, "the image is {width}x{height}, and so has no pixels");
    Ok(())
}

fn check_direction(name: &str, direction: Vec3) -> Result<()> {
    ensure!((direction.length() - 1.0).abs() < 1e-2, "`{name}` must have a length of 1");
    Ok(())
}

fn check_index(name: &str, index: usize, count: usize) -> Result<()> {
    ensure!(index < count, "`{name}` is {index}, but there are only {count}");
    Ok(())
}

/// `T` is made of `f32`s.
fn check_finite<T: bytemuck::Pod>(name: &str, items: &[T]) -> Result<()> {
    let flawed = first_where(bytemuck::cast_slice(items), |number: &f32| !number.is_finite());
    let item = flawed.map(|at| at * size_of::<f32>() / size_of::<T>());
    item.map_or(Ok(()), |item| bail!("{name}[{item}] is not finite"))
}

/// Checks every item, and names the first that fails.
fn check_each<T: Sync>(
    name: &str,
    items: &[T],
    check: impl Fn(&T) -> Result<()> + Sync,
) -> Result<()> {
    let failure = |(at, item)| check(item).with_context(|| format!("{name}[{at}]")).err();
    let failed = match items.len() {
        0..=CHUNK => items.iter().enumerate().find_map(failure),
        _ => items.par_iter().enumerate().find_map_first(failure),
    };
    failed.map_or(Ok(()), Err)
}

fn first_where<T: Sync>(items: &[T], is_flawed: impl Fn(&T) -> bool + Sync) -> Option<usize> {
    // A loop that cannot stop early is vectorised.
    let has_flaw = |chunk: &[T]| chunk.iter().fold(false, |found, item| found | is_flawed(item));
    let start = match items.len() {
        0..=CHUNK => has_flaw(items).then_some(0),
        _ => items.par_chunks(CHUNK).position_first(has_flaw).map(|chunk| chunk * CHUNK),
    }?;
    Some(start + items[start..].iter().position(is_flawed)?)
}
