//! Twelve sculptures, each one parametric surface. They stand along +Y and face +Z, at any size.

use std::f32::consts::PI;

use glam::{Quat, Vec2, Vec3};

use super::shape::{Closure, circle, cross_section, polar, spline, surface, wave};
use crate::scene::Mesh;

/// Builds a sculpture from about this many triangles.
pub type Sculpture = fn(usize) -> Mesh;

/// A grid of about `triangles`, with `slenderness` rows for each column.
fn grid(triangles: usize, slenderness: f32) -> [usize; 2] {
    let columns = ((triangles as f32 / 2.0 / slenderness).sqrt() as usize).max(3);
    [columns, ((triangles + columns) / (2 * columns)).max(3)]
}

/// A row of rounded crests from 0 to 1, with a soft crease between each pair.
fn reeds(turns: f32) -> f32 {
    (0.51 + 0.49 * wave(turns)).sqrt()
}

/// A trefoil tied in rope.
pub fn trefoil(triangles: usize) -> Mesh {
    let knot = |t: f32| {
        (0.4 * circle(0.75 - t) + 0.8 * circle(0.25 + 2.0 * t)).extend(0.42 * circle(3.0 * t).y)
    };
    surface(grid(triangles, 9.0), Closure::Torus, |v| {
        let place = cross_section(knot, v, Vec3::Z);
        move |u| place(circle(u + 5.0 * v) * (0.17 + 0.065 * reeds(5.0 * u)))
    })
}

/// One strand woven into a wreath.
pub fn wreath(triangles: usize) -> Mesh {
    let knot = |t: f32| {
        let coil = 0.32 * circle(9.0 * t);
        (circle(4.0 * t - 0.25) * (1.0 + coil.x)).extend(coil.y)
    };
    surface(grid(triangles, 40.0), Closure::Torus, |v| {
        let place = cross_section(knot, v, Vec3::Z);
        move |u| place(circle(u) * 0.092)
    })
}

/// A ring of hollow-sided triangular section that twists as it goes round.
pub fn twisted_ring(triangles: usize) -> Mesh {
    surface(grid(triangles, 2.5), Closure::Torus, |v| {
        let place = cross_section(|t| circle(t).extend(0.0), v, Vec3::Z);
        let (twist, girth) = (circle(v), 0.27 - 0.07 * wave(v - 0.25));
        move |u| place(twist.rotate(circle(u) + 0.36 * circle(-2.0 * u)) * girth)
    })
}

/// A ribbon that spirals round a globe from pole to pole.
pub fn orb(triangles: usize) -> Mesh {
    let spiral = |t: f32| polar((t * PI).sin(), 7.0 * t, -(t * PI).cos());
    surface(grid(triangles, 30.0), Closure::Tube, |v| {
        let t = 0.01 + 0.98 * v;
        let place = cross_section(spiral, t, spiral(t));
        let girth = (4.0 * v * (1.0 - v)).sqrt();
        move |u| place(circle(u) * Vec2::new(0.14, 0.055) * girth)
    })
}

/// A flat, ribbed spiral shell.
pub fn ammonite(triangles: usize) -> Mesh {
    const WHORLS: f32 = 4.5;
    let size = |t: f32| 2.05_f32.powf(WHORLS * (t - 1.0));
    surface(grid(triangles, 12.0), Closure::Tube, |v| {
        let t = v.powf(0.7);
        let coil = |t| (circle(WHORLS * (t - 1.0) - 0.07) * size(t)).extend(0.0);
        let (place, girth) = (cross_section(coil, t, Vec3::Z), 0.37 * size(t));
        move |u| {
            let around = circle(u);
            let rib = wave(WHORLS * 34.0 * t + 0.6 * around.x * around.x);
            place(around * Vec2::new(1.0, 0.85) * girth * (1.0 + 0.04 * rib))
        }
    })
}

/// A tall spiral shell with knobbed shoulders.
pub fn whelk(triangles: usize) -> Mesh {
    const WHORLS: f32 = 9.0;
    let size = |t: f32| 1.42_f32.powf(WHORLS * (t - 1.0));
    surface(grid(triangles, 8.0), Closure::Tube, |v| {
        let t = v.powf(0.6);
        let coil = |t| polar(0.49, WHORLS * (1.0 - t) + 0.13, -3.1) * size(t);
        let (place, girth) = (cross_section(coil, t, Vec3::Y), 0.47 * size(t));
        let knob = (0.5 + 0.5 * wave(WHORLS * 11.0 * t)).powi(2);
        move |u| {
            let shoulder = (0.5 + 0.5 * wave(u - 0.06)).powi(24);
            let relief = 1.0 + 0.015 * wave(22.0 * u) + shoulder * (0.08 + 0.25 * knob);
            place(circle(u) * Vec2::new(1.0, 1.5) * girth * relief)
        }
    })
}

/// A slender vase with spiral flutes.
pub fn vase(triangles: usize) -> Mesh {
    const PROFILE: &[[f32; 2]] = &[
        [0.3, 0.0],
        [0.16, 0.1],
        [0.3, 0.45],
        [0.54, 0.95],
        [0.5, 1.35],
        [0.12, 1.55],
        [0.13, 1.85],
        [0.33, 2.05],
    ];
    surface(grid(triangles, 0.7), Closure::Tube, |v| {
        let at = spline(PROFILE, v);
        move |u| polar(at.x * (0.88 + 0.12 * reeds(14.0 * u)), u + 0.55 * v, at.y)
    })
}

/// A double gourd with a quilted skin.
pub fn gourd(triangles: usize) -> Mesh {
    const PROFILE: &[[f32; 2]] = &[
        [0.28, 0.0],
        [0.62, 0.2],
        [0.66, 0.7],
        [0.12, 0.98],
        [0.44, 1.2],
        [0.38, 1.52],
        [0.06, 1.68],
        [0.13, 1.95],
    ];
    surface(grid(triangles, 1.0), Closure::Tube, |v| {
        let at = spline(PROFILE, v);
        let (relief, course) = (0.06 * (v * PI).sin().abs().sqrt(), 6.0 * v);
        move |u| {
            polar(
                at.x * (1.0 + relief * 1.5 * reeds(9.0 * u + course) * reeds(9.0 * u - course)),
                u,
                at.y,
            )
        }
    })
}

/// Five vanes that twist and sway up to a point.
pub fn flame(triangles: usize) -> Mesh {
    const PROFILE: &[[f32; 2]] =
        &[[0.0, 0.0], [0.45, 0.1], [0.55, 0.7], [0.3, 1.35], [0.13, 1.95], [0.0, 2.6]];
    surface(grid(triangles, 1.0), Closure::Tube, |v| {
        let (at, sway) = (spline(PROFILE, v), polar(0.13 * v, 1.3 * v, 0.0));
        move |u| sway + polar(at.x * (1.2 - 0.5 * reeds(5.0 * u)), u + 0.9 * v * v, at.y)
    })
}

/// A pine cone, whose scales lie where 8 spirals one way cross 13 the other.
pub fn cone(triangles: usize) -> Mesh {
    surface(grid(triangles, 0.8), Closure::Tube, |v| {
        let (girth, y) = ((v * PI).sin().max(0.0), -(v * PI).cos());
        move |u| {
            let scale = reeds(8.0 * u + 11.0 * v) * reeds(13.0 * u - 7.0 * v);
            let swell = 0.25 * scale * girth;
            polar(girth * (1.0 - 0.2 * y) * (0.68 + swell), u, 1.1 * y + 0.8 * swell * y)
        }
    })
}

/// A bowl whose rim gathers into ruffles.
pub fn coral(triangles: usize) -> Mesh {
    const PROFILE: &[[f32; 2]] =
        &[[0.3, 0.0], [0.1, 0.1], [0.14, 0.45], [0.45, 0.75], [0.75, 0.95], [0.9, 1.05]];
    surface(grid(triangles, 0.2), Closure::Tube, |v| {
        let (at, depth) = (spline(PROFILE, v), 0.17 * v.powi(3));
        move |u| {
            let fold = circle(9.0 * u);
            let (lift, swing) = (depth * fold.x, 0.2 * depth * fold.x * fold.y);
            polar(at.x - 0.7 * lift, u + swing, at.y + lift)
        }
    })
}

/// One spiral sheet of petals, which open out from a tight bud.
pub fn rose(triangles: usize) -> Mesh {
    const TURNS: f32 = 8.0;
    const PETALS: f32 = 21.0;
    let nod = Quat::from_rotation_x(0.5);
    surface(grid(triangles, 30.0), Closure::Sheet, |v| {
        let petal = (PETALS * v * PI).sin().abs().powf(0.45);
        let length = (0.5 + 0.5 * petal) * (1.0 - 0.1 * (1.0 - v));
        let (spread, curl) = (0.04 + 0.8 * v.powf(1.3), 0.03 + 0.3 * v);
        move |u| {
            let along = length * (0.02 + 0.98 * u);
            let lip = curl * along.powi(5);
            let height = along.powf(1.5) * (1.1 - 0.7 * v * v) - 0.7 * lip;
            nod * polar(spread * along.powf(0.6) + lip, TURNS * v, height)
        }
    })
}
