//! Vertex colours whose scale is known only once all have been read.

use half::f16;

/// Colours as a file gives them: from 0 to 1, to 255 or to 65,535.
#[derive(Clone, Default)]
pub struct Colors {
    /// Half precision holds every byte exactly, and more than a byte's worth of the other scales.
    values: Vec<[f16; 4]>,
    largest: [f32; 4],
}

impl Colors {
    pub fn push(&mut self, color: [f64; 4]) {
        let color = color.map(|channel| (channel as f32).clamp(0.0, f16::MAX.into()));
        self.largest = std::array::from_fn(|i| self.largest[i].max(color[i]));
        self.values.push(color.map(f16::from_f32));
    }

    /// The colours as bytes. `fractional` says whether the file could hold values from 0 to 1.
    pub fn into_bytes(self, fractional: bool) -> Vec<[u8; 4]> {
        let to_byte = |largest: f32| match largest {
            // Filtering and lighting leave some fractions a little over one.
            ..2.0 if fractional => 255.0,
            ..256.0 => 1.0,
            _ => 1.0 / 257.0,
        };
        let [red, green, blue, alpha] = self.largest;
        let (scale, alpha_scale) = (to_byte(red.max(green).max(blue)), to_byte(alpha));
        let convert = |[r, g, b, a]: [f16; 4]| {
            let [r, g, b] = [r, g, b].map(|channel| (channel.to_f32() * scale + 0.5) as u8);
            // An alpha of zero throughout is a field that was never filled in.
            [r, g, b, if alpha > 0.0 { (a.to_f32() * alpha_scale + 0.5) as u8 } else { u8::MAX }]
        };
        self.values.into_iter().map(convert).collect()
    }
}
