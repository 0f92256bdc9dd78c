//! What a scene file may say. Values are checked as they are parsed, so errors have a line.

use glam::{DQuat, DVec3, EulerRot, Vec3};
use serde::Deserialize;
use toml::{Spanned, Value};

use crate::scene::{Transform, linear_from_srgb};

/// No number may be larger, so that products of a few still fit in single precision.
const LARGEST: f64 = 1e12;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table under `[[model]]`")]
pub struct ModelEntry {
    pub file: Spanned<String>,
    pub count: Option<u64>,
    pub layer: Option<String>,
    position: Option<Vector>,
    rotation: Option<Vector>,
    scale: Option<Scale>,
    pub instances: Option<Vec<Placement>>,
}

impl ModelEntry {
    pub fn placement(&self) -> Placement {
        Placement { position: self.position, rotation: self.rotation, scale: self.scale }
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as `{ position = [1, 0, 0] }`")]
pub struct Placement {
    position: Option<Vector>,
    /// Degrees about x, then y, then z.
    rotation: Option<Vector>,
    scale: Option<Scale>,
}

impl Placement {
    pub fn transform(&self) -> Transform {
        let angles = self.rotation.unwrap_or_default().0.map(f64::to_radians);
        Transform::Parts {
            translation: self.position.unwrap_or_default().0,
            rotation: DQuat::from_euler(EulerRot::ZYX, angles.z, angles.y, angles.x),
            scale: self.scale.map_or(DVec3::ONE, |scale| scale.0),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table under `[[light]]`")]
pub struct LightEntry {
    #[serde(default)]
    pub kind: Kind,
    pub layer: Option<String>,
    pub color: Option<Color>,
    pub intensity: Option<NotNegative>,
    pub range: Option<Positive>,
    pub position: Option<Vector>,
    pub direction: Option<Vector>,
    pub target: Option<Vector>,
    pub inner_angle: Option<NotNegative>,
    pub outer_angle: Option<Positive>,
    pub orbit: Option<Orbit>,
    pub path: Option<Vec<Waypoint>>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Point,
    Spot,
    Directional,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as `{ period = 8 }`")]
pub struct Orbit {
    #[serde(default)]
    pub center: Vector,
    pub axis: Option<Vector>,
    pub period: Positive,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `time` and `position`")]
pub struct Waypoint {
    pub time: NotNegative,
    pub position: Vector,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table under `[camera]`")]
pub struct CameraEntry {
    pub eye: Option<Vector>,
    pub target: Option<Vector>,
    pub fov: Option<Positive>,
    pub height: Option<Positive>,
    pub path: Option<Vec<Viewpoint>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `time` and `eye`")]
pub struct Viewpoint {
    pub time: NotNegative,
    pub eye: Vector,
    pub target: Option<Vector>,
}

/// Declares a wrapper that is parsed from any value, and says what it wanted when it cannot be.
macro_rules! checked {
    ($name:ident($type:ty), $wanted:literal, $parse:expr) => {
        #[derive(Clone, Copy, Default, Deserialize)]
        #[serde(try_from = "Value")]
        pub struct $name(pub $type);

        impl TryFrom<Value> for $name {
            type Error = String;

            fn try_from(value: Value) -> Result<Self, String> {
                let parse: fn(&Value) -> Option<$type> = $parse;
                parse(&value)
                    .map(Self)
                    .ok_or_else(|| format!("expected {}, not {:.60}", $wanted, value.to_string()))
            }
        }
    };
}

checked!(Vector(DVec3), "three numbers within 1e12, such as [0, 1.5, -2]", vector);
checked!(NotNegative(f64), "a number from 0 to 1e12", |value| number(value).filter(|&n| n >= 0.0));
checked!(Positive(f64), "a number above 0, up to 1e12", |value| {
    number(value).filter(|&n| n >= 1.0 / LARGEST)
});
checked!(
    Scale(DVec3),
    "a number, or three, none of them 0 (sizes run from 1e-12 to 1e12)",
    |value| {
        let scale = number(value).map(DVec3::splat).or_else(|| vector(value));
        scale.filter(|scale| scale.abs().min_element() >= 1.0 / LARGEST)
    }
);
checked!(Color(Vec3), "\"#rrggbb\", or three linear values from 0 up", |value| {
    let linear = vector(value).filter(|color| color.min_element() >= 0.0);
    linear.map(|color| color.as_vec3()).or_else(|| hex_color(value.as_str()?))
});
checked!(Axis(DVec3), "one of \"+x\", \"-x\", \"+y\", \"-y\", \"+z\" and \"-z\"", |value| {
    let text = value.as_str()?.to_lowercase();
    let name = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let axis = DVec3::AXES[["x", "y", "z"].iter().position(|&axis| axis == name)?];
    Some(if text.starts_with('-') { -axis } else { axis })
});

fn number(value: &Value) -> Option<f64> {
    let number = value.as_float().or_else(|| value.as_integer().map(|whole| whole as f64));
    number.filter(|number| number.abs() <= LARGEST)
}

fn vector(value: &Value) -> Option<DVec3> {
    let [x, y, z] = &value.as_array()?[..] else { return None };
    Some(DVec3::new(number(x)?, number(y)?, number(z)?))
}

fn hex_color(text: &str) -> Option<Vec3> {
    let is_hex = |digits: &&str| digits.len() == 6 && digits.bytes().all(|b| b.is_ascii_hexdigit());
    let [_, rgb @ ..] =
        u32::from_str_radix(text.strip_prefix('#').filter(is_hex)?, 16).ok()?.to_be_bytes();
    Some(rgb.map(|byte| linear_from_srgb(f32::from(byte) / 255.0)).into())
}
