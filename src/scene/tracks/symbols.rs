//! What targets look like: symbols, the built-in set of them, and affiliations' colours.

use std::sync::Arc;

use glam::Vec2;
use image::{Rgba, RgbaImage};

/// The most symbols in a scene.
pub const MAX_SYMBOLS: usize = 4096;
/// The most affiliations in a scene.
pub const MAX_AFFILIATIONS: usize = 256;

/// The picture of one type of target.
#[derive(Clone, Debug, PartialEq)]
pub struct Symbol {
    pub name: String,
    /// Points up. It is drawn where its alpha is above a half, times the target's colour.
    pub image: Arc<RgbaImage>,
    /// In sRGB, for targets without an affiliation.
    pub color: [u8; 3],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Affiliation {
    pub name: String,
    /// In sRGB.
    pub color: [u8; 3],
}

const BLUE: [u8; 3] = [0x5c, 0xc8, 0xff];
const RED: [u8; 3] = [0xff, 0x5e, 0x57];
const GREEN: [u8; 3] = [0x6e, 0xe0, 0x8a];
const YELLOW: [u8; 3] = [0xff, 0xe0, 0x5c];
const ORANGE: [u8; 3] = [0xff, 0xa2, 0x4d];
const VIOLET: [u8; 3] = [0xb8, 0x9c, 0xff];
const PINK: [u8; 3] = [0xff, 0x8f, 0xd0];
const TEAL: [u8; 3] = [0x4d, 0xe0, 0xd0];
const GREY: [u8; 3] = [0xd0, 0xd6, 0xde];
const PALETTE: [[u8; 3]; 8] = [BLUE, ORANGE, GREEN, PINK, YELLOW, VIOLET, RED, TEAL];

impl Affiliation {
    /// What the first of every list of affiliations is.
    pub fn none() -> Self {
        Self { name: "none".to_owned(), color: GREY }
    }

    /// Friend, hostile, neutral and unknown have their customary colours. Any other name gets the
    /// `number`th of a palette.
    pub fn named(name: &str, number: usize) -> Self {
        let color = match name.to_lowercase().as_str() {
            "friend" | "friendly" | "own" | "blue" => BLUE,
            "hostile" | "enemy" | "foe" | "red" => RED,
            "neutral" | "green" => GREEN,
            "unknown" | "pending" | "yellow" => YELLOW,
            _ => palette(number),
        };
        Self { name: name.to_owned(), color }
    }
}

/// Colours that are easy to tell apart. After the eighth they repeat.
pub fn palette(number: usize) -> [u8; 3] {
    PALETTE[number % PALETTE.len()]
}

/// A built-in symbol. Its outline is the right half of a polygon, from the nose down, in hundredths
/// of the way from the centre to the edge.
struct Drawing {
    /// Its own name, then others that it answers to.
    names: &'static str,
    color: [u8; 3],
    outline: &'static [[i8; 2]],
}

#[rustfmt::skip]
const DRAWINGS: &[Drawing] = &[
    Drawing { names: "arrow", color: BLUE, outline: &[[0, 85], [55, -75], [0, -40]] },
    Drawing { names: "dot point circle buoy station", color: GREY,
        outline: &[[0, 48], [24, 42], [42, 24], [48, 0], [42, -24], [24, -42], [0, -48]] },
    Drawing { names: "ship vessel boat", color: GREY,
        outline: &[[0, 86], [30, 25], [30, -75], [0, -75]] },
    Drawing { names: "cargo freighter container", color: GREEN,
        outline: &[[0, 88], [28, 45], [28, -85], [0, -85]] },
    Drawing { names: "tanker", color: RED,
        outline: &[[0, 88], [22, 68], [32, 35], [32, -70], [20, -85], [0, -85]] },
    Drawing { names: "passenger ferry cruise", color: BLUE,
        outline: &[[0, 88], [32, 10], [32, -82], [0, -60]] },
    Drawing { names: "fishing trawler", color: ORANGE,
        outline: &[[0, 80], [30, 20], [14, -35], [36, -76], [0, -60]] },
    Drawing { names: "tug towing pilot", color: TEAL,
        outline: &[[0, 68], [32, 15], [32, -55], [0, -55]] },
    Drawing { names: "yacht sailing pleasure", color: PINK,
        outline: &[[0, 80], [34, -58], [0, -42]] },
    Drawing { names: "aircraft plane airplane aeroplane jet air", color: YELLOW,
        outline: &[[0, 88], [12, 66], [12, 28], [86, -16], [86, -32], [12, -12], [10, -54],
            [36, -74], [36, -86], [0, -78]] },
    Drawing { names: "helicopter heli rotorcraft", color: ORANGE,
        outline: &[[0, 66], [18, 54], [54, 82], [66, 68], [26, 28], [26, 12], [66, -28], [54, -42],
            [10, -12], [8, -68], [26, -70], [26, -86], [0, -86]] },
    Drawing { names: "drone uav", color: VIOLET,
        outline: &[[0, 62], [84, -28], [62, -50], [30, -22], [0, -52]] },
    Drawing { names: "vehicle car taxi van ground", color: BLUE,
        outline: &[[0, 70], [22, 66], [34, 44], [34, -58], [26, -68], [0, -68]] },
    Drawing { names: "truck lorry bus", color: GREEN,
        outline: &[[0, 86], [24, 84], [28, 44], [14, 40], [14, 30], [34, 30], [34, -86], [0, -86]] },
    Drawing { names: "train tram rail", color: VIOLET,
        outline: &[[0, 88], [20, 62], [20, -88], [0, -88]] },
    Drawing { names: "person pedestrian", color: PINK,
        outline: &[[0, 52], [18, 42], [22, 16], [56, 4], [56, -22], [24, -36], [0, -38]] },
    Drawing { names: "runway", color: YELLOW, outline: &[[0, 84], [13, 70], [13, -84], [0, -84]] },
];

impl Symbol {
    /// The built-in symbol that answers to this name, in any letter case.
    pub fn built_in(name: &str) -> Option<Self> {
        let answers = |drawing: &&Drawing| {
            drawing.names.split(' ').any(|known| known.eq_ignore_ascii_case(name))
        };
        DRAWINGS.iter().find(answers).map(Drawing::draw)
    }

    /// The whole built-in set.
    pub fn built_ins() -> Vec<Self> {
        DRAWINGS.iter().map(Drawing::draw).collect()
    }
}

impl Drawing {
    const SIDE: u32 = 64;
    /// The width of the dark rim that parts a symbol from those beneath it.
    const RIM: f32 = 11.0;
    const RIM_SHADE: f32 = 0.22;

    fn draw(&self) -> Symbol {
        let texel = 200.0 / Self::SIDE as f32;
        let image = RgbaImage::from_fn(Self::SIDE, Self::SIDE, |x, y| {
            let at = (Vec2::new(x as f32, y as f32) + 0.5) * texel - 100.0;
            let distance = self.distance(Vec2::new(at.x.abs(), -at.y));
            let within = |edge: f32| (0.5 + (edge - distance) / texel).clamp(0.0, 1.0);
            let shade = (255.0 * within(0.0).max(Self::RIM_SHADE)) as u8;
            Rgba([shade, shade, shade, (255.0 * within(Self::RIM)) as u8])
        });
        let name = self.names.split(' ').next().unwrap_or_default().to_owned();
        Symbol { name, image: Arc::new(image), color: self.color }
    }

    /// From a point of the right half to the outline; negative inside.
    fn distance(&self, point: Vec2) -> f32 {
        let (mut nearest, mut inside) = (f32::MAX, false);
        for edge in self.outline.windows(2) {
            let [from, to] = [edge[0], edge[1]].map(|corner| Vec2::from(corner.map(f32::from)));
            let (along, offset) = (to - from, point - from);
            let share = (offset.dot(along) / along.length_squared()).clamp(0.0, 1.0);
            nearest = nearest.min(offset.distance(along * share));
            inside ^=
                (from.y > point.y) != (to.y > point.y) && offset.x < along.x * offset.y / along.y;
        }
        if inside { -nearest } else { nearest }
    }
}
