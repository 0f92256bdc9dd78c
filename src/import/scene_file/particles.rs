//! A scene file's particle systems. Their numbers are checked by name, once they are put together.

use anyhow::{Context, Result, bail, ensure};
use glam::{DVec3, Vec3};
use serde::Deserialize;

use super::schema::{Color, Vector};
use crate::scene::{Scene, Transform, particles::*};

const GRAVITY: f32 = 9.81;
/// Deep blue to white, in linear values.
const COLORS: [[f32; 3]; 3] = [[0.01, 0.06, 0.35], [0.05, 0.45, 0.8], [0.9, 0.95, 1.0]];
/// The default `max_speed`, as a multiple of the top speed in a sample.
const SPEED_MARGIN: f32 = 2.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table under `[[particles]]`")]
pub struct Entry {
    name: Option<String>,
    pub layer: Option<String>,
    count: i64,
    lifetime: f32,
    #[serde(default)]
    seed: u32,
    #[serde(default)]
    position: Vector,
    #[serde(default)]
    emitter: EmitterEntry,
    #[serde(default)]
    velocity: [f32; 3],
    #[serde(default)]
    scatter: f32,
    gravity: Option<[f32; 3]>,
    #[serde(default)]
    thrust: [f32; 3],
    #[serde(default)]
    pressure: f32,
    reach: Option<f32>,
    #[serde(default)]
    drag: f32,
    #[serde(default)]
    turbulence: f32,
    max_speed: Option<f32>,
    #[serde(default)]
    walls: Vec<WallEntry>,
    radius: Option<f32>,
    roughness: Option<f32>,
    #[serde(default)]
    color_by: Quantity,
    colors: Option<Vec<Color>>,
    range: Option<[f32; 2]>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as `{ shape = \"disc\", radius = 1 }`")]
struct EmitterEntry {
    shape: ShapeName,
    axis: Option<Vector>,
    radius: Option<f32>,
    height: Option<f32>,
    size: Option<[f32; 3]>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ShapeName {
    #[default]
    Point,
    Disc,
    Box,
    Cylinder,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as `{ shape = \"plane\" }`")]
struct WallEntry {
    shape: WallShape,
    #[serde(default)]
    point: Vector,
    normal: Option<Vector>,
    axis: Option<Vector>,
    radius: Option<f32>,
    #[serde(default)]
    friction: f32,
    #[serde(default)]
    bounce: f32,
    #[serde(default)]
    absorbs: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum WallShape {
    Plane,
    Cylinder,
}

pub fn add(entry: &Entry, up: DVec3, scene: &mut Scene) -> Result<()> {
    let node = scene.add_node(None, Transform::at(entry.position.0));
    let mut system = entry.system(node, up)?;
    system.check()?;
    // Defaults that depend on how the particles move.
    let top_speed = system.survey().top_speed.max(1e-3);
    let forces = &mut system.forces;
    forces.max_speed = entry.max_speed.unwrap_or(forces.max_speed.min(SPEED_MARGIN * top_speed));
    let highest = match entry.color_by {
        Quantity::Speed => top_speed,
        Quantity::Age => entry.lifetime,
        Quantity::Pressure => entry.pressure.max(1e-3),
    };
    system.look.range = entry.range.unwrap_or([0.0, highest.min(LARGEST_VALUE)]);
    scene.particles.push(system);
    Ok(())
}

impl Entry {
    fn system(&self, node: usize, up: DVec3) -> Result<ParticleSystem> {
        let count = self.count;
        ensure!(count >= 0, "`count` is {count}; it must be from 0 to {MAX_PARTICLES}");
        let walls = self.walls.iter().map(|wall| wall.seen_from(self.position.0, up));
        let colors = self.colors.as_ref().map(|colors| colors.iter().map(|c| c.0).collect());
        Ok(ParticleSystem {
            name: self.name.clone().unwrap_or_else(|| "particles".into()),
            node,
            count: count as u64,
            seed: self.seed,
            supply: Supply::Steady { lifetime: self.lifetime },
            emitter: Emitter {
                shape: self.emitter.shape(up)?,
                velocity: self.velocity.into(),
                scatter: self.scatter,
            },
            forces: Forces {
                gravity: self.gravity.map_or(-GRAVITY * up.as_vec3(), Vec3::from),
                thrust: self.thrust.into(),
                pressure: self.pressure,
                reach: self.reach.unwrap_or(1.0),
                drag: self.drag,
                turbulence: self.turbulence,
                max_speed: self.max_speed.unwrap_or(LARGEST_VALUE),
            },
            walls: walls.collect::<Result<_>>()?,
            look: Look {
                radius: self.radius.unwrap_or(0.01),
                roughness: self.roughness.unwrap_or(0.25),
                quantity: self.color_by,
                range: self.range.unwrap_or([0.0, 1.0]),
                colors: colors.unwrap_or_else(|| COLORS.map(Vec3::from).into()),
            },
        })
    }
}

impl EmitterEntry {
    /// A key that the shape would ignore is more likely the wrong `shape` than meant.
    fn shape(&self, up: DVec3) -> Result<Shape> {
        use ShapeName::*;
        let axis = || direction("emitter.axis", self.axis, up);
        Ok(match (&self.shape, self.axis, self.radius, self.height, self.size) {
            (Point, None, None, None, None) => Shape::Point,
            (Box, None, None, None, Some(size)) => Shape::Box { size: size.into() },
            (Disc, _, Some(radius), None, None) => Shape::Disc { axis: axis()?, radius },
            (Cylinder, _, Some(radius), Some(height), None) => {
                Shape::Cylinder { axis: axis()?, radius, height }
            }
            (Point, ..) => bail!("a point `emitter` has no size or axis; remove them"),
            (Box, ..) => bail!("give a box `emitter` a `size`, and nothing else"),
            (Disc, ..) => bail!("give a disc `emitter` a `radius`, and at most an `axis` besides"),
            (Cylinder, ..) => {
                bail!("give a cylinder `emitter` a `radius` and a `height`, and no `size`")
            }
        })
    }
}

impl WallEntry {
    fn seen_from(&self, origin: DVec3, up: DVec3) -> Result<Wall> {
        let Self { radius, friction, bounce, absorbs, .. } = *self;
        let direction = match (&self.shape, self.normal, self.axis, radius) {
            (WallShape::Plane, normal, None, None) => direction("walls.normal", normal, up)?,
            (WallShape::Cylinder, None, axis, Some(_)) => direction("walls.axis", axis, up)?,
            (WallShape::Plane, ..) => bail!("a plane wall has no `axis` or `radius`; remove them"),
            (WallShape::Cylinder, ..) => bail!("give a cylinder wall a `radius`, and no `normal`"),
        };
        let point = (self.point.0 - origin).as_vec3();
        Ok(Wall { point, direction, radius, friction, bounce, absorbs })
    }
}

fn direction(name: &str, given: Option<Vector>, default: DVec3) -> Result<Vec3> {
    let unit = given.map_or(default, |vector| vector.0).try_normalize();
    Ok(unit.with_context(|| format!("`{name}` is zero; give it a direction"))?.as_vec3())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::import::testing::*;

    fn text(keys: &str) -> String {
        format!("up = '+z'\n[[particles]]\ncount = 100\nlifetime = 2\n{keys}")
    }

    #[test]
    fn defaults_follow_the_up_axis_and_the_motion() {
        let keys = "position = [0, 0, 5]\nemitter = { shape = 'disc', radius = 1 }\n\
                    walls = [{ shape = 'plane', absorbs = true }]";
        let scene = load_one("rain.toml", text(keys));
        let ParticleSystem { emitter, forces, walls, look, .. } = &scene.particles[0];
        assert_eq!(emitter.shape, Shape::Disc { axis: Vec3::Z, radius: 1.0 });
        assert_eq!((walls[0].point, walls[0].direction), (Vec3::Z * -5.0, Vec3::Z));
        let landing_speed = (2.0 * GRAVITY * 5.0).sqrt();
        assert!((look.range[1] - landing_speed).abs() < 0.3 && forces.max_speed > landing_speed);
        let bounds = scene.summary().bounds;
        assert!(bounds.min.z.abs() < 0.2 && (bounds.max.z - 5.0).abs() < 0.2, "{bounds:?}");
    }

    #[test]
    fn each_copy_of_a_pump_has_its_own_oil_and_plunger() {
        let text = "[[model]]\nfile = 'demo:pump'\ninstances = [{}, { position = [0, 0, 9] }]";
        let scene = load_one("pumps.toml", text);
        let pose = scene.pose(Some(1.0));
        let depths = |system: &ParticleSystem| {
            let nodes = [system.node, system.pump().unwrap().parts.nodes[0]];
            nodes.map(|node| pose.world_from_node[node].translation.z)
        };
        assert_eq!(scene.particles.iter().map(depths).collect::<Vec<_>>(), [[0.0; 2], [9.0; 2]]);
    }

    #[test]
    fn a_hidden_layer_has_no_particles() {
        let scene = load_one("rain.toml", text("layer = 'rain'\n[layers]\nrain = false"));
        assert!(scene.particles.is_empty());
    }

    #[test]
    fn negative_and_nan_parameters_are_refused_by_name() {
        let plain = ["scatter", "pressure", "reach", "drag", "turbulence", "max_speed", "radius"];
        for bad in ["-1", "nan", "inf"] {
            let nested = [
                ("emitter.radius", format!("emitter = {{ shape = 'disc', radius = {bad} }}")),
                ("emitter.size", format!("emitter = {{ shape = 'box', size = [1, {bad}, 1] }}")),
                ("walls.friction", format!("walls = [{{ shape = 'plane', friction = {bad} }}]")),
                ("walls.radius", format!("walls = [{{ shape = 'cylinder', radius = {bad} }}]")),
                ("range", format!("range = [0, {bad}]")),
            ];
            let plain = plain.map(|name| (name, format!("{name} = {bad}")));
            for (name, keys) in nested.into_iter().chain(plain) {
                assert_says(&refusal("a.toml", text(&keys)), &format!("line 2: `{name}` is "));
            }
            let lifetime = format!("[[particles]]\ncount = 1\nlifetime = {bad}");
            assert_says(&refusal("a.toml", lifetime), "`lifetime` is ");
        }
        assert_says(&refusal("a.toml", text("gravity = [0, nan, 0]")), "`gravity` is NaN");
    }

    #[test]
    fn counts_and_shapes_are_refused_with_a_remedy() {
        let system = |count| format!("[[particles]]\ncount = {count}\nlifetime = 1\n");
        for (text, expected) in [
            (system(-5_i64), "`count` is -5; it must be from 0 to 128000000"),
            (system(1 << 40), "`count` is 1099511627776; it must be from 0 to 128000000"),
            (system(100_000_000).repeat(2), "200000000 particles, and the limit is 128000000"),
            (system(1).repeat(65), "65 particle systems, and the limit is 64"),
            (text("emitter = { shape = 'box' }"), "give a box `emitter` a `size`"),
            (text("emitter = { shape = 'disk' }"), "the nearest is `disc`"),
            (text("walls = [{ shape = 'plane', normal = [0, 0, 0] }]"), "`walls.normal` is zero"),
            (text("colors = []"), "`colors` has 0; give 1 to 8"),
        ] {
            assert_says(&refusal("a.toml", text), expected);
        }
    }
}
