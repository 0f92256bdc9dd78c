//! The simulation on the CPU: what `particles_step.comp` is tested and timed against.

use std::{collections::VecDeque, f32::consts::PI};

use glam::{Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};
use rayon::prelude::*;

use super::{Column, History, ParticleSystem, PumpParts, STEP_SECONDS, Wall};
use crate::view::Bounds;

const DT: f32 = STEP_SECONDS as f32;
const DRAW_PLACE: u32 = 0;
const DRAW_VELOCITY: u32 = 1;
const DRAW_TURBULENCE: u32 = 2;
const COLUMN_STIFFNESS: f32 = 400.0;
const JET_LENGTH: f32 = 0.4;
const FUNNEL_LENGTH: f32 = 0.55;
const CORE_LEAD: f32 = 0.12;
const LEASH: f32 = 0.13;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Particle {
    pub position: Vec3,
    pub velocity: Vec3,
    /// In steps.
    pub age: u32,
    pub is_absorbed: bool,
}

/// One system's live particles, oldest first.
pub struct Reference<'a> {
    stepper: Stepper<'a>,
    particles: VecDeque<Particle>,
    first_serial: i64,
    step: i64,
}

impl<'a> Reference<'a> {
    pub fn new(system: &'a ParticleSystem) -> Self {
        let (walls, axes) = (system.inner_walls().collect(), system.emitter.shape.half_axes());
        let stepper = Stepper { system, walls, axes };
        Self { stepper, particles: VecDeque::new(), first_serial: 0, step: i64::MAX }
    }

    /// The particles at any step, worked out on all cores.
    pub fn at(&mut self, step: i64) -> &VecDeque<Particle> {
        let history = self.stepper.system.history(step);
        let (live, held) = (history.live.clone(), self.particles.len() as i64);
        let died = if step < self.step { held } else { (live.start - self.first_serial).min(held) };
        self.particles.drain(..died as usize);
        let kept = self.particles.len();
        self.particles.resize((live.end - live.start) as usize, Particle::default());
        let (stepper, stored_step) = (&self.stepper, self.step);
        self.particles.par_iter_mut().enumerate().with_min_len(512).for_each(
            |(index, particle)| {
                let stored = (index < kept).then_some((*particle, stored_step));
                *particle = stepper.follow(live.start + index as i64, stored, &history);
            },
        );
        (self.first_serial, self.step) = (live.start, step);
        &self.particles
    }
}

/// What a sample of a system's particles does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Survey {
    /// In the system's own space.
    pub bounds: Bounds,
    pub top_speed: f32,
}

impl ParticleSystem {
    pub fn survey(&self) -> Survey {
        let sample = Self { count: 2048, ..self.clone() };
        let mut reference = Reference::new(&sample);
        let seen = reference.at(0).iter().filter(|particle| !particle.is_absorbed);
        let sides = |particle: &Particle| {
            [-self.look.radius, self.look.radius].map(|side| (particle.position + side).as_dvec3())
        };
        Survey {
            bounds: seen.clone().flat_map(sides).collect(),
            top_speed: seen.map(|particle| particle.velocity.length()).fold(0.0, f32::max),
        }
    }
}

struct Stepper<'a> {
    system: &'a ParticleSystem,
    walls: Vec<Wall>,
    axes: [Vec3; 3],
}

impl Stepper<'_> {
    /// Carries a particle to the end of a history, from its state at some step or from its birth.
    fn follow(&self, serial: i64, stored: Option<(Particle, i64)>, history: &History) -> Particle {
        let first_step = history.first_step();
        let pump = self.system.pump().map(|pump| (pump.parts, self.place_in_emitter(serial).xz()));
        let hold_at = |step: i64| {
            let (parts, lane) = pump?;
            let moment = &history.moments[(step - first_step) as usize];
            Some(Hold::new(&parts, &moment.column?, moment.born - serial, lane))
        };
        let (mut particle, reached) = stored.unwrap_or_else(|| {
            let birth = first_step + history.moments.partition_point(|m| m.born <= serial) as i64;
            let mut particle = self.newborn(serial);
            if let Some(Hold { leash: [least, most], .. }) = hold_at(birth) {
                particle.position = particle.position.max(least).min(most);
            }
            (particle, birth)
        });
        for step in reached + 1..=history.step {
            self.advance(&mut particle, serial, step, hold_at(step));
        }
        particle
    }

    /// Four numbers from -1 to 1, by the PCG4D hash of Jarzynski and Olano.
    fn random(&self, serial: i64, step: i64, draw: u32) -> Vec4 {
        let stir = |mut v: [u32; 4]| {
            for (to, a, b) in [(0, 1, 3), (1, 2, 0), (2, 0, 1), (3, 1, 2)] {
                v[to] = v[to].wrapping_add(v[a].wrapping_mul(v[b]));
            }
            v
        };
        let counter = [serial as u32, step as u32, self.system.seed, draw];
        let v = stir(counter.map(|n| n.wrapping_mul(1_664_525).wrapping_add(1_013_904_223)));
        stir(v.map(|n| n ^ n >> 16)).map(|n| (n as i32 >> 8) as f32 / 8_388_608.0).into()
    }

    fn place_in_emitter(&self, serial: i64) -> Vec3 {
        let r = self.random(serial, 0, DRAW_PLACE);
        if !self.system.emitter.shape.is_round() {
            return r.xyz();
        }
        let disc = Vec2::from_angle(PI * r.x) * r.z.abs().sqrt();
        Vec3::new(disc.x, r.y, disc.y)
    }

    fn newborn(&self, serial: i64) -> Particle {
        let (r, place) = (self.random(serial, 0, DRAW_VELOCITY), self.place_in_emitter(serial));
        let (emitter, [x, y, z]) = (&self.system.emitter, self.axes);
        let across = Vec2::from_angle(PI * r.x) * (1.0 - r.y * r.y).sqrt();
        let scatter = Vec3::new(across.x, r.y, across.y) * (emitter.scatter * r.z.abs().sqrt());
        let velocity = emitter.velocity + scatter;
        let position = x * place.x + y * place.y + z * place.z + velocity * (r.w.abs() * DT);
        Particle { position, velocity, ..Particle::default() }
    }

    fn advance(&self, p: &mut Particle, serial: i64, step: i64, hold: Option<Hold>) {
        let (forces, start) = (&self.system.forces, p.position);
        let near = 1.0 / (1.0 + (start / forces.reach).length_squared());
        let push = 2.0 * forces.pressure * near * near / (forces.reach * forces.reach);
        let thrust = forces.thrust * hold.map_or(near, |hold| near * hold.inflow);
        let mut acceleration = forces.gravity + thrust + start * push;
        if forces.turbulence > 0.0 {
            acceleration += self.random(serial, step, DRAW_TURBULENCE).xyz() * forces.turbulence;
        }
        if let Some(Hold { inflow, place, .. }) = hold {
            acceleration += (place - start) * COLUMN_STIFFNESS;
            acceleration.y += forces.drag * inflow;
        }
        let velocity = (p.velocity + acceleration * DT) * (1.0 / (1.0 + forces.drag * DT));
        p.velocity = velocity.clamp_length_max(forces.max_speed);
        p.position += p.velocity * DT;
        self.walls.iter().for_each(|wall| collide(p, wall));
        let stride = 1.001 * forces.max_speed * DT;
        let [least, most] = hold.map_or([start - stride, start + stride], |hold| hold.leash);
        p.position = p.position.max(least).min(most);
        p.age += 1;
    }
}

/// What a pump does to one particle in one step.
#[derive(Clone, Copy)]
struct Hold {
    inflow: f32,
    /// Where pressure pushes it.
    place: Vec3,
    /// The corners of a box that it never leaves.
    leash: [Vec3; 2],
}

impl Hold {
    /// For a particle that has `younger` ones beneath it, and the place `lane` on the unit disc.
    fn new(parts: &PumpParts, column: &Column, younger: i64, lane: Vec2) -> Self {
        let PumpParts { inlet_radius, column_radius, .. } = *parts;
        let height = younger as f32 * column.rise;
        let depth = (column.level - height) / FUNNEL_LENGTH;
        let funnel = column.discharge * (1.0 - depth).clamp(0.0, 1.0);
        let lift = funnel * (column.ceiling - column.level + CORE_LEAD);
        let jet = (height / JET_LENGTH).min(1.0);
        let radius = (inlet_radius + (column_radius - inlet_radius) * jet) * (1.0 - 0.9 * funnel);
        let lead = CORE_LEAD * column.inflow * jet * (0.5 - lane.length_squared());
        Self {
            inflow: column.inflow,
            place: Vec3::new(lane.x * radius, height + lead + lift, -lane.y.abs() * radius),
            leash: [
                Vec3::new(-column_radius, height - LEASH, -column_radius),
                Vec3::new(column_radius, (height + lift + LEASH).min(column.ceiling), inlet_radius),
            ],
        }
    }
}

fn collide(p: &mut Particle, wall: &Wall) {
    let offset = p.position - wall.point;
    let along = offset.dot(wall.direction);
    let (depth, normal) = wall.radius.map_or((-along, wall.direction), |radius| {
        let (inward, from_axis) = (wall.direction * along - offset).normalize_and_length();
        (from_axis - radius, inward)
    });
    if depth <= 0.0 {
        return;
    }
    let impact = (-p.velocity.dot(normal)).max(0.0);
    let sliding = p.velocity + normal * impact;
    let lost = wall.friction * (1.0 + wall.bounce) * impact / sliding.length().max(1e-12);
    p.position += normal * depth;
    p.velocity = sliding * (1.0 - lost).max(0.0) + normal * (wall.bounce * impact);
    p.is_absorbed |= wall.absorbs;
}
