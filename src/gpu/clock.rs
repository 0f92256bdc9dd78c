//! Places a GPU's timestamps on the host's clock, so that all GPUs share one timeline.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use ash::{ext, vk};

use super::Adapter;

/// Crystals drift apart by some parts in a million, so by microseconds in this time.
const CALIBRATION_LIFE: Duration = Duration::from_millis(250);

pub(super) struct DeviceClock {
    /// `None` where the driver cannot read the GPU's clock on demand.
    reader: Option<ext::calibrated_timestamps::Device>,
    calibrated: Option<Instant>,
    dial: Dial,
}

/// Converts ticks to instants.
struct Dial {
    tick_seconds: f64,
    /// The bits that all of the GPU's queues count in.
    bits: u32,
    /// One moment on both clocks.
    anchor: Option<(u64, Instant)>,
}

impl DeviceClock {
    /// Whether the clock of a device of these GPUs can be read on demand. In a group, the call
    /// does not say whose clock it reads.
    fn is_readable(adapters: &[Adapter]) -> bool {
        let [Adapter { instance, raw, capabilities, .. }] = adapters else { return false };
        let query = ext::calibrated_timestamps::Instance::new(instance.entry, &instance.raw);
        capabilities.calibrated_timestamps
            // SAFETY: the physical device is this instance's, and has the extension.
            && unsafe { query.get_physical_device_calibrateable_time_domains(*raw) }
                .is_ok_and(|domains| domains.contains(&vk::TimeDomainEXT::DEVICE))
    }

    /// One for each GPU of a device.
    pub fn all(adapters: &[Adapter], device: &ash::Device) -> impl Iterator<Item = Self> {
        let reader = Self::is_readable(adapters)
            .then(|| ext::calibrated_timestamps::Device::new(&adapters[0].instance.raw, device));
        adapters.iter().map(move |adapter| {
            let bits = adapter.families.iter().map(|family| family.timestamp_valid_bits);
            let dial = Dial {
                tick_seconds: f64::from(adapter.limits.timestamp_period) * 1e-9,
                bits: bits.filter(|&bits| bits > 0).fold(64, u32::min),
                anchor: None,
            };
            Self { reader: reader.clone(), calibrated: None, dial }
        })
    }

    /// When a submission began, given its first tick and its length, and that it ran `within`
    /// the host's submitting it and seeing it finished.
    pub fn start_of(&mut self, tick: u64, length: Duration, within: Range<Instant>) -> Instant {
        if self.calibrated.is_none_or(|at| at.elapsed() > CALIBRATION_LIFE) {
            self.calibrated = Some(Instant::now());
            // The quickest of a few readings is the one least disturbed by the scheduler.
            let best = (0..3).filter_map(|_| self.read()).min_by_key(|&(took, _)| took);
            self.dial.anchor = best.map(|(_, moment)| moment).or(self.dial.anchor);
        }
        self.dial.place(tick, length, within)
    }

    /// How long the reading took, and its moment on both clocks.
    fn read(&self) -> Option<(Duration, (u64, Instant))> {
        let domain =
            [vk::CalibratedTimestampInfoEXT::default().time_domain(vk::TimeDomainEXT::DEVICE)];
        let before = Instant::now();
        // SAFETY: the extension is enabled and offers this domain, and the device owns the clock.
        let (ticks, _) =
            unsafe { self.reader.as_ref()?.get_calibrated_timestamps(&domain) }.ok()?;
        let took = before.elapsed();
        Some((took, (ticks[0], before + took / 2)))
    }
}

impl Dial {
    /// Moves the anchor no further than it takes to fit the submission `within` its bounds.
    /// Uncalibrated, the error thus shrinks to the quickest wake-up that the host has seen.
    fn place(&mut self, tick: u64, length: Duration, within: Range<Instant>) -> Instant {
        let latest = within.end.checked_sub(length).unwrap_or(within.start);
        let predicted = self.anchor.and_then(|(known, instant)| {
            let unused = 64 - self.bits;
            let ticks = (tick.wrapping_sub(known) << unused) as i64 >> unused;
            let apart =
                Duration::try_from_secs_f64((ticks as f64 * self.tick_seconds).abs()).ok()?;
            if ticks < 0 { instant.checked_sub(apart) } else { instant.checked_add(apart) }
        });
        let start = predicted.unwrap_or(latest).min(latest).max(within.start);
        self.anchor = Some((tick, start));
        start
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_uncalibrated_clock_closes_in_on_the_truth_across_a_wrap() {
        let mut dial = Dial { tick_seconds: 1e-6, bits: 36, anchor: None };
        let (origin, micros) = (Instant::now(), Duration::from_micros);
        let errors = [(0, 900), (1, 40), (2, 5000), (3, 300)].map(|(frame, wake_up)| {
            let start = origin + micros(10_000 * frame + 2000);
            let tick = ((1 << 36) - 15_000 + 10_000 * frame) % (1 << 36);
            let within = start - micros(2000)..start + micros(3000 + wake_up);
            (dial.place(tick, micros(3000), within) - start).as_micros()
        });
        assert_eq!(errors, [900, 40, 40, 40]);
    }
}
