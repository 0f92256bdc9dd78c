use glam::{Vec3, Vec3Swizzles};

use super::*;
use crate::scene::demo;

const GRAVITY: f32 = 9.81;

/// One particle of every age up to ten seconds, dropped from rest.
fn dropped(drag: f32) -> ParticleSystem {
    let (gravity, thrust) = (Vec3::NEG_Y * GRAVITY, Vec3::ZERO);
    ParticleSystem {
        supply: Supply::Steady { lifetime: 10.0 },
        emitter: Emitter { shape: Shape::Point, velocity: Vec3::ZERO, scatter: 0.0 },
        forces: Forces {
            gravity,
            thrust,
            pressure: 0.0,
            reach: 1.0,
            drag,
            turbulence: 0.0,
            max_speed: 1e3,
        },
        walls: Vec::new(),
        ..oil(600)
    }
}

fn oil(count: u64) -> ParticleSystem {
    demo::build("pump", Some(count)).unwrap().particles.remove(0)
}

fn seconds(particle: &Particle) -> f32 {
    particle.age as f32 * STEP_SECONDS as f32
}

/// Settings at random ends of their ranges.
fn extreme(random: &mut fastrand::Rng) -> PumpSettings {
    let mut settings = PumpSettings::default();
    for Parameter { range, value, .. } in PumpSettings::PARAMETERS {
        *value(&mut settings) = if random.bool() { *range.start() } else { *range.end() };
    }
    settings
}

/// A pump whose settings jump every 250 steps up to step 5,000.
fn mistreated(count: u64) -> ParticleSystem {
    let (mut system, mut random) = (oil(count), fastrand::Rng::with_seed(5));
    (1..=20).for_each(|turn| system.change_pump(250 * turn, extreme(&mut random)).unwrap());
    system
}

#[test]
fn free_fall_matches_its_closed_form() {
    let system = dropped(0.0);
    let mut reference = Reference::new(&system);
    assert_eq!(reference.at(77).iter().map(|p| p.age).max(), Some(599));
    for particle in reference.at(77) {
        // Updating the velocity first puts the fall half a step ahead.
        let t = seconds(particle);
        let fallen = 0.5 * GRAVITY * t * (t + STEP_SECONDS as f32);
        assert!((particle.velocity.y + GRAVITY * t).abs() <= 1e-4 * GRAVITY * t);
        assert!((particle.position.y + fallen).abs() <= 1e-4 * fallen);
    }
}

#[test]
fn drag_leads_to_terminal_velocity() {
    let (system, terminal) = (dropped(2.0), GRAVITY / 2.0);
    let mut reference = Reference::new(&system);
    assert!((reference.at(0)[0].velocity.y + terminal).abs() < 1e-4 * terminal);
    for particle in reference.at(0) {
        let speed = terminal * (1.0 - (-2.0 * seconds(particle)).exp());
        assert!((particle.velocity.y + speed).abs() < 0.01 * terminal);
    }
}

#[test]
fn friction_stops_a_slide_in_the_distance_that_coulomb_gives() {
    let mut system = dropped(0.0);
    let (point, direction) = (Vec3::NEG_Y * system.look.radius, Vec3::Y);
    let floor = Wall { point, direction, radius: None, friction: 0.2, bounce: 0.0, absorbs: false };
    (system.emitter.velocity, system.walls) = (Vec3::X * 10.0, vec![floor]);
    let oldest = Reference::new(&system).at(0)[0];
    let distance = 10.0 * 10.0 / (2.0 * 0.2 * GRAVITY);
    assert!(oldest.velocity.x == 0.0 && (oldest.position.x / distance - 1.0).abs() < 0.02);
}

#[test]
fn pressure_turns_into_speed_as_bernoulli_gives() {
    let mut system = dropped(0.0);
    system.emitter.shape = Shape::Disc { axis: Vec3::Y, radius: 0.01 };
    (system.forces.gravity, system.forces.pressure) = (Vec3::ZERO, 2.0);
    assert!((Reference::new(&system).at(0)[0].velocity.length() - 2.0).abs() < 0.02);
}

#[test]
fn the_worked_example_holds_its_volume() {
    let settings = PumpSettings::default();
    assert!((settings.gas_ratio() - 0.1).abs() < 1e-12);
    assert!((settings.volume(0.5) - 3.409e-3).abs() < 1e-6);
}

#[test]
fn the_live_count_follows_the_volume_through_any_changes() {
    let system = mistreated(100_000);
    for step in (-300..6000).step_by(7) {
        let (s, phase) = system.pump().unwrap().state(step);
        let gas = (1.0 - s.water_cut) * s.released_gas * s.gas_factor / s.oil_factor;
        let volume = (s.dead_space + s.travel(phase)) * s.area / (1.0 + gas);
        let live = system.history(step).live;
        let held = (live.end - live.start) as f64 * s.pool_volume() / 100_000.0;
        assert!((held / volume - 1.0).abs() < 0.01, "at step {step}");
    }
}

#[test]
fn births_and_deaths_are_never_undone_and_fit_the_pool() {
    let system = mistreated(12_345);
    for step in -300..6000 {
        let (before, after) = (system.moment(step - 1), system.moment(step));
        assert!(before.born <= after.born && before.dead <= after.dead, "at step {step}");
        assert!((0..=12_345).contains(&(after.born - after.dead)));
    }
}

#[test]
fn no_particle_leaves_the_barrel() {
    for system in [oil(1000), mistreated(1000)] {
        let (mut reference, bore) = (Reference::new(&system), system.walls[0].radius.unwrap());
        for step in 0..2500 {
            let ceiling = system.moment(step).column.unwrap().ceiling;
            for Particle { position, .. } in reference.at(step) {
                assert!(position.xz().length() + system.look.radius <= bore + 1e-5, "{position}");
                assert!((-0.1..=ceiling + 1e-5).contains(&position.y), "{position} at {step}");
            }
        }
    }
}

#[test]
fn a_state_is_rebuilt_from_one_lifetime_at_any_time() {
    let system = mistreated(300);
    let mut played = Reference::new(&system);
    (0..900).for_each(|step| _ = played.at(step));
    assert!(played.at(900) == Reference::new(&system).at(900));
    assert!(played.at(400) == Reference::new(&system).at(400));
    for time in [3600.0, -1e9, 1e300] {
        assert!(oil(300).history(step_at(time)).moments.len() <= 480, "two strokes");
    }
}

#[test]
fn a_change_leaves_the_past_alone_and_a_bad_one_is_named() {
    let (mut system, faster) = (oil(1000), PumpSettings { rate: 30.0, ..PumpSettings::default() });
    system.change_pump(100, faster).unwrap();
    assert_eq!(system.history(99), oil(1000).history(99));
    assert_ne!(system.moment(130), oil(1000).moment(130));
    let error =
        system.change_pump(200, PumpSettings { water_cut: f64::NAN, ..faster }).unwrap_err();
    assert_eq!(error.to_string(), "`water cut` is NaN; it must be from 0 to 1");
}
