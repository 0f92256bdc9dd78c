//! The drifting lights: warm in the nave and cool in the aisles.
//!
//! Each hovers near a surface, at a distance that shrinks with its range. So however many there
//! are, the hall is about as bright, and about as many reach each point.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{DQuat, DVec3, Vec3};

use super::{BAY, BAYS, CORNICE, END, NAVE, TABLE_HEIGHT, TABLE_X, WALL, scatter};
use crate::scene::{
    Animation, Channel, Interpolation, Light, LightKind, Material, Mesh, Property, Scene,
    Transform, Workflow,
    demo::{
        finish::color,
        shape::{circle, lathe, polar},
    },
};

/// Lights past this many have no bulb, so that more lights do not mean more triangles.
const MAX_BULBS: usize = 300;
/// A light's range times the square root of the count, in metres.
const SPREAD: f32 = 60.0;
/// With very few lights, the range grows but they hover no further out than for this range.
const MAX_HOVER_RANGE: f32 = 3.6;
/// The seconds that a lap takes; lights take them in turn.
const PERIODS: [f32; 3] = [5.6, 7.0, 9.4];

/// Where a light lives.
#[derive(Clone, Copy, PartialEq)]
enum Haunt {
    Vault,
    Table,
    Column,
    Aisle,
    Floor,
}

/// Lights are dealt out in this order, so the first few of any count already cover the hall.
const DEAL: [Haunt; 10] = {
    use Haunt::*;
    [Vault, Table, Aisle, Floor, Vault, Column, Aisle, Vault, Floor, Aisle]
};

/// A level circle, flown once in a period.
struct Orbit {
    center: Vec3,
    radius: f32,
}

impl Haunt {
    const ALL: [Self; 5] = [Self::Vault, Self::Table, Self::Column, Self::Aisle, Self::Floor];

    fn palette(self) -> [u32; 3] {
        match self {
            Self::Vault => [0xffcc90, 0xffe4bc, 0xffb47c],
            Self::Table => [0xffd8a0, 0xffc888, 0xffe4c0],
            Self::Column => [0xffb070, 0xff8878, 0xffc890],
            Self::Aisle => [0x58b0f0, 0x7088ff, 0x60c4e0],
            Self::Floor => [0xffe0b8, 0xc0d8ff, 0xffc890],
        }
    }

    /// Candela for a light that hovers by one metre.
    fn intensity(self) -> f32 {
        match self {
            Self::Vault => 2.0,
            Self::Table => 1.1,
            Self::Column => 1.3,
            Self::Aisle => 0.7,
            Self::Floor => 4.0,
        }
    }

    /// The orbit for a `spot` in the unit cube, about `hover` from the surface.
    fn orbit(self, spot: Vec3, hover: f32) -> Orbit {
        let radius = 0.3 * hover;
        let z = (2.0 * spot.x - 1.0) * (END - hover);
        let (side, across) = ((spot.y - 0.5).signum(), (2.0 * spot.y).fract());
        let center = match self {
            Self::Vault => {
                let out = circle(0.54 * spot.y - 0.02) * (NAVE - hover * (0.8 + 0.9 * spot.z));
                Vec3::new(out.x, CORNICE + out.y, z)
            }
            Self::Table => {
                let y = TABLE_HEIGHT + hover * (0.7 + 0.5 * spot.z);
                Vec3::new(side * TABLE_X + across - 0.5, y, 0.7 * z)
            }
            Self::Column => {
                let z = ((spot.x * (BAYS - 1) as f32).floor() + 1.0) * BAY - END;
                let center = Vec3::new(side * NAVE, 1.4 + 2.0 * across, z);
                return Orbit { center, radius: 0.3 + 0.6 * hover };
            }
            Self::Aisle => {
                let y = 0.7 * hover + across * (CORNICE - 1.4 * hover);
                Vec3::new(side * (WALL - hover * (0.8 + 0.3 * spot.z)), y, z)
            }
            Self::Floor => Vec3::new((2.0 * spot.y - 1.0) * (WALL - hover), 1.9 * hover, z),
        };
        Orbit { center, radius }
    }

    /// The kind of light, and the rotation of its node.
    fn aim(self) -> (LightKind, DQuat) {
        match self {
            Self::Floor => {
                let down = DQuat::from_rotation_x((-FRAC_PI_2).into());
                (LightKind::Spot { inner: 0.35, outer: 0.85 }, down)
            }
            _ => (LightKind::Point, DQuat::IDENTITY),
        }
    }

    fn bulb(self) -> Mesh {
        if self != Self::Vault {
            return lathe(6, &[[0.0, -0.022], [0.019, -0.011], [0.019, 0.011], [0.0, 0.022]]);
        }
        let mut lantern =
            lathe(8, &[[0.0, -0.1], [0.06, -0.11], [0.1, 0.06], [0.075, 0.12], [0.0, 0.14]]);
        // Paper glows most near the flame.
        let glow = |point: &Vec3| if point.y < 0.0 { [255; 4] } else { [255, 205, 130, 255] };
        lantern.colors = lantern.positions.iter().map(glow).collect();
        lantern
    }
}

impl Orbit {
    fn place(&self, turns: f32) -> Vec3 {
        self.center + polar(self.radius, turns, 0.0)
    }

    /// One lap, as four cubic arcs that start `phase` turns round.
    fn channel(&self, node: usize, phase: f32, period: f32) -> Channel {
        let laps = [0.0, 0.25, 0.5, 0.75, 1.0];
        let key = |lap: f32| {
            let velocity = polar(self.radius * TAU / period, phase + lap + 0.25, 0.0);
            [velocity, self.place(phase + lap), velocity].map(<[f32; 3]>::from)
        };
        Channel {
            node,
            property: Property::Translation,
            interpolation: Interpolation::Cubic,
            times: laps.map(|lap| lap * period).into(),
            values: laps.map(key).as_flattened().as_flattened().into(),
        }
    }
}

pub fn add(scene: &mut Scene, count: usize) {
    let range = SPREAD / (count as f32).sqrt();
    let hover = 0.33 * range.min(MAX_HOVER_RANGE);
    // Fewer lights than fill the hall each have more of it to light.
    let strength = hover * hover * (range / MAX_HOVER_RANGE).max(1.0);
    let bulbs = Haunt::ALL.map(|haunt| {
        let materials = haunt.palette().map(|rgb| {
            let base_color = color(rgb).lerp(Vec3::ONE, 0.2).extend(1.0);
            scene.add_material(Material {
                base_color,
                workflow: Workflow::Unlit,
                ..Material::default()
            })
        });
        (scene.add_mesh(haunt.bulb()), materials)
    });

    let mut animations = PERIODS.map(|_| Animation::default());
    let mut dealt = Haunt::ALL.map(|_| 0);
    for (index, haunt) in DEAL.into_iter().cycle().take(count).enumerate() {
        let turn = dealt[haunt as usize];
        dealt[haunt as usize] += 1;
        let orbit = haunt.orbit(scatter(turn), hover);
        let (phase, shade, pace) = (scatter(index).z, turn % 3, index % PERIODS.len());

        let ((kind, rotation), translation) = (haunt.aim(), orbit.place(phase).as_dvec3());
        let node =
            scene.add_node(None, Transform::Parts { translation, rotation, scale: DVec3::ONE });
        let color = color(haunt.palette()[shade]) * haunt.intensity() * strength;
        scene.lights.push(Light { node, kind, color, range: Some(range) });
        animations[pace].channels.push(orbit.channel(node, phase, PERIODS[pace]));
        // The spots fly at eye level, where a bulb would get in the way.
        if index < MAX_BULBS && haunt != Haunt::Floor {
            let (mesh, materials) = bulbs[haunt as usize];
            scene.add_instance(node, mesh, materials[shade]);
        }
    }
    scene.animations.extend(animations.into_iter().filter(|each| !each.channels.is_empty()));
}
