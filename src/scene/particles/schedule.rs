//! Which particles are live at each step, and what drives them then.

use super::{ParticleSystem, Supply};

pub const STEP_SECONDS: f64 = 1.0 / 60.0;
/// No state takes more steps than this to rebuild.
pub const MAX_LIFETIME_STEPS: usize = 3600;
/// Nine years, within which a count of births fits 64 bits.
const LAST_STEP: i64 = 1 << 34;

/// The step that is shown at a time in seconds.
pub fn step_at(time: f64) -> i64 {
    ((time / STEP_SECONDS).round() as i64).clamp(-LAST_STEP, LAST_STEP)
}

/// One step of a system. The particles numbered `dead..born` are live after it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    pub dead: i64,
    pub born: i64,
    pub column: Option<Column>,
}

/// The oil in a pump's barrel, in metres above the inlet.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Column {
    /// How far one particle raises the level.
    pub rise: f32,
    pub level: f32,
    /// The plunger's lower face.
    pub ceiling: f32,
    /// How fast the oil rises, in metres a second.
    pub inflow: f32,
    /// How far the travelling valve is open, from 0 to 1.
    pub discharge: f32,
}

/// All that it takes to rebuild a system's state at one step.
#[derive(Clone, Debug, PartialEq)]
pub struct History {
    pub step: i64,
    pub live: std::ops::Range<i64>,
    /// From the birth of the oldest live particle up to `step`; never empty.
    pub moments: Vec<Moment>,
}

impl History {
    pub fn first_step(&self) -> i64 {
        self.step + 1 - self.moments.len() as i64
    }
}

impl ParticleSystem {
    pub fn moment(&self, step: i64) -> Moment {
        match &self.supply {
            Supply::Pump(pump) => pump.moment(step, self.count),
            Supply::Steady { lifetime } => {
                let (count, steps) = (self.count as i64, step_at((*lifetime).into()).max(1));
                let born = ((step + 1) * count).div_euclid(steps);
                Moment { dead: born - count, born, column: None }
            }
        }
    }

    pub fn history(&self, step: i64) -> History {
        let now = self.moment(step);
        let earlier = (1..MAX_LIFETIME_STEPS as i64).map(|back| self.moment(step - back));
        let mut moments: Vec<_> = earlier.take_while(|moment| moment.born > now.dead).collect();
        moments.reverse();
        moments.push(now);
        let too_old = self.moment(step - MAX_LIFETIME_STEPS as i64).born;
        History { step, live: now.dead.max(too_old)..now.born, moments }
    }
}
