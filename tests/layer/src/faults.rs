//! Injected faults: when they fire, and what they do to a device.

use crate::device::{DEVICES, Device};
use crate::{FAULT_PREFIX, ffi::indices, machine::MACHINE};
use ash::{prelude::VkResult, vk};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, atomic::Ordering};
use std::time::Duration;

/// How often each of the machine's faults has met its GPU and stage, on any device.
static OCCURRENCES: Mutex<BTreeMap<usize, u32>> = Mutex::new(BTreeMap::new());
static UNPLUGGED: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

/// Where a fault strikes. A command buffer names its stage with an outermost debug label.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    /// `vkCreateDevice`. A hang here gives a device that never finishes any work.
    Start,
    /// `vkAllocateMemory`.
    Allocate,
    Probe,
    Upload,
    Draw,
    Copy,
    /// A command buffer labelled `compose` or `paint`, or `vkQueuePresentKHR`.
    Present,
    /// `vkAcquireNextImageKHR` or `vkAcquireNextImage2KHR`.
    Acquire,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum FaultKind {
    /// The work is accepted and dropped; from then on submissions and waits fail, except for idling.
    DeviceLost,
    /// As `DeviceLost`, but waits for semaphores succeed.
    Reset,
    /// Every device on the GPU is lost, and none can be opened again.
    Unplugged,
    /// The call fails and has no effect.
    OutOfMemory,
    /// The device finishes no more work. Waits time out early, to spare tests the time; idling or destroying it blocks forever.
    Hang,
    /// The work starts this much later.
    Slow(Duration),
    /// The swapchain is out of date from now on. Only presents or acquires count towards it.
    OutOfDate,
    /// As `OutOfDate`, and the surface takes no new swapchain.
    SurfaceLost,
    /// As `OutOfDate`, and only making a new swapchain shows that the surface is lost.
    SurfaceLostUnseen,
    /// As `OutOfDate`, and the surface has no area the next few times that it is asked.
    Minimized,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub(crate) gpu: usize,
    stage: Stage,
    kind: FaultKind,
    after: u32,
    repeats: bool,
}

impl Fault {
    /// Fires once, the first time that the GPU reaches the stage.
    pub fn new(gpu: usize, stage: Stage, kind: FaultKind) -> Self {
        Self { gpu, stage, kind, after: 0, repeats: false }
    }

    /// Lets this many occurrences pass first.
    pub fn after(self, occurrences: u32) -> Self {
        Self { after: occurrences, ..self }
    }

    /// Fires at every later occurrence too.
    pub fn repeating(self) -> Self {
        Self { repeats: true, ..self }
    }
}

impl Stage {
    pub(crate) fn from_label(label: &str) -> Option<Self> {
        match label {
            "probe" => Some(Self::Probe),
            "upload" => Some(Self::Upload),
            "draw" => Some(Self::Draw),
            "copy" => Some(Self::Copy),
            "compose" | "paint" => Some(Self::Present),
            _ => None,
        }
    }
}

impl FaultKind {
    pub(crate) fn swapchain_error(self) -> Option<vk::Result> {
        match self {
            Self::OutOfDate | Self::SurfaceLostUnseen | Self::Minimized => {
                Some(vk::Result::ERROR_OUT_OF_DATE_KHR)
            }
            Self::SurfaceLost => Some(vk::Result::ERROR_SURFACE_LOST_KHR),
            _ => None,
        }
    }
}

/// What the faults at one occurrence of a stage ask of the device that met them.
#[derive(Default)]
pub(crate) struct Damage {
    pub lost: bool,
    pub hung: bool,
    pub releases_waits: bool,
    pub delay: Duration,
}

/// Counts one occurrence of `stage` on these GPUs, and returns the faults that fire.
fn fire(stage: Stage, gpus: &[usize], of_swapchain: bool) -> Vec<Fault> {
    let mut occurrences = OCCURRENCES.lock().unwrap();
    let mut fired = Vec::new();
    for (index, &fault) in MACHINE.faults.iter().enumerate() {
        if gpus.contains(&fault.gpu)
            && fault.stage == stage
            && fault.kind.swapchain_error().is_some() == of_swapchain
        {
            let seen = occurrences.entry(index).or_default();
            if *seen == fault.after || (fault.repeats && *seen > fault.after) {
                eprintln!("{FAULT_PREFIX} {:?} on GPU {} at {stage:?}", fault.kind, fault.gpu);
                fired.push(fault);
            }
            *seen += 1;
        }
    }
    fired
}

/// Fires the faults due at `stage`. Call with no lock held.
pub(crate) unsafe fn strike(stage: Stage, gpus: &[usize]) -> VkResult<Damage> {
    let mut damage = Damage::default();
    for fault in fire(stage, gpus, false) {
        match fault.kind {
            FaultKind::DeviceLost => damage.lost = true,
            FaultKind::Reset => (damage.lost, damage.releases_waits) = (true, true),
            FaultKind::Unplugged => unplug(fault.gpu),
            FaultKind::OutOfMemory => return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY),
            FaultKind::Hang => damage.hung = true,
            FaultKind::Slow(by) => damage.delay += by,
            _ => unreachable!("the rest are swapchain faults"),
        }
    }
    damage.lost |= gpus.iter().any(|gpu| UNPLUGGED.lock().unwrap().contains(gpu));
    Ok(damage)
}

unsafe fn unplug(gpu: usize) {
    UNPLUGGED.lock().unwrap().insert(gpu);
    DEVICES.for_each(|device| {
        if device.gpus.contains(&gpu) {
            device.lose();
        }
    });
}

impl Device {
    pub(crate) fn gpus_in(&self, mask: u32) -> Vec<usize> {
        indices(mask).map(|index| self.gpus[index]).collect()
    }

    /// Applies the faults due at `stage`, and returns the delay that the caller owes. Call with no lock held.
    pub(crate) unsafe fn suffer(&self, stage: Stage, mask: u32) -> VkResult<Duration> {
        let damage = strike(stage, &self.gpus_in(mask))?;
        self.releases_waits.fetch_or(damage.releases_waits, Ordering::SeqCst);
        if damage.lost {
            self.lose();
        } else if damage.hung {
            self.halt();
        }
        Ok(damage.delay)
    }

    /// The fault, if any, that this present or acquire brings on its swapchain.
    pub(crate) fn swapchain_fault(&self, stage: Stage, mask: u32) -> Option<FaultKind> {
        fire(stage, &self.gpus_in(mask), true).first().map(|fault| fault.kind)
    }

    unsafe fn lose(&self) {
        self.halt();
        self.lost.store(true, Ordering::SeqCst);
    }

    pub(crate) fn check_not_lost(&self) -> VkResult<()> {
        if self.lost.load(Ordering::SeqCst) { Err(vk::Result::ERROR_DEVICE_LOST) } else { Ok(()) }
    }
}
