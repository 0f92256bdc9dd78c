//! Applies `CUDA_VISIBLE_DEVICES` and ROCm's variables, which Vulkan drivers ignore.
//!
//! An index counts the cards that this process may open, so inside a Slurm cgroup or a container
//! its own cards are 0, 1 and so on.

use std::collections::HashSet;

use super::{
    Host,
    cards::{Card, PciAddress, Vendor},
};

const CUDA: &str = "CUDA_VISIBLE_DEVICES";
const ROCR: &str = "ROCR_VISIBLE_DEVICES";
const HIP: &str = "HIP_VISIBLE_DEVICES";
const ORDINAL: &str = "GPU_DEVICE_ORDINAL";

/// A GPU that Vulkan lists.
#[derive(Clone, Debug)]
pub(in crate::gpu) struct Listed {
    pub vendor: Option<Vendor>,
    pub device_id: u32,
    pub pci: Option<PciAddress>,
    pub uuid: Option<String>,
}

/// A card as CUDA or ROCm counts it. Vulkan may list it under several drivers, or not at all.
#[derive(Clone, Default)]
struct HostDevice {
    pci: Option<PciAddress>,
    uuids: Vec<String>,
    /// Its places in Vulkan's list.
    listed_at: Vec<usize>,
}

impl HostDevice {
    /// Whether an entry is one of its UUIDs, or the start of one. A MIG instance is named either
    /// `MIG-<its own UUID>` or `MIG-GPU-<its card's UUID>/<instance>/<instance>`.
    fn is_named(&self, entry: &str) -> bool {
        let entry = entry.split('/').next().unwrap_or_default().to_ascii_lowercase();
        let digits =
            ["mig-gpu-", "mig-", "gpu-"].iter().find_map(|start| entry.strip_prefix(start));
        digits.is_some_and(|digits| {
            let starts =
                |uuid: &String| uuid.strip_prefix("GPU-").is_some_and(|it| it.starts_with(digits));
            !digits.is_empty() && self.uuids.iter().any(starts)
        })
    }
}

/// For each GPU that Vulkan lists, why it is hidden, as a phrase that follows its name.
struct Verdicts(Vec<Option<String>>);

impl Verdicts {
    fn hide_others(&mut self, all: &[HostDevice], visible: &[HostDevice], reason: &str) {
        for at in all.iter().flat_map(|device| &device.listed_at) {
            if visible.iter().all(|device| !device.listed_at.contains(at)) {
                self.0[*at].get_or_insert_with(|| reason.to_owned());
            }
        }
    }

    /// Hides the devices that a variable leaves out, and returns the rest in its order.
    fn apply(&mut self, devices: &[HostDevice], name: &str, value: &str) -> Vec<HostDevice> {
        let visible = select(devices, value);
        self.hide_others(devices, &visible, &hidden_by(name, value));
        visible
    }
}

impl Host {
    /// For each of Vulkan's GPUs, why the environment hides it, if it does.
    pub fn reasons_to_hide(&self, listed: &[Listed]) -> Vec<Option<String>> {
        let mut verdicts = Verdicts(vec![None; listed.len()]);
        let has = |vendor| listed.iter().any(|gpu| gpu.vendor == Some(vendor));
        if let Some(value) = self.variable(CUDA).filter(|_| has(Vendor::Nvidia)) {
            self.apply_cuda(listed, value, &mut verdicts);
        }
        if has(Vendor::Amd) {
            self.apply_rocm(listed, !has(Vendor::Nvidia), &mut verdicts);
        }
        verdicts.0
    }

    fn apply_cuda(&self, listed: &[Listed], value: &str, verdicts: &mut Verdicts) {
        let cards = self.cards();
        let names = HashSet::<_>::from_iter(cards.iter().filter_map(|card| card.model.clone()));
        let mut devices = self.devices(Vendor::Nvidia, listed, cards);
        devices.sort_by_key(|device| device.pci);
        let nvidia = listed.iter().filter(|gpu| gpu.vendor == Some(Vendor::Nvidia));
        let models = HashSet::<_>::from_iter(nvidia.map(|gpu| gpu.device_id));
        // By default CUDA puts the fastest card first, by a rule that it does not publish.
        let is_bus_order = self.variable("CUDA_DEVICE_ORDER") == Some("PCI_BUS_ID")
            || models.len().max(names.len()) == 1;
        let has_index = entries(value).any(|entry| entry.parse::<usize>().is_ok());
        let is_some_but_not_all = (1..devices.len()).contains(&select(&devices, value).len());
        if is_bus_order || !has_index || !is_some_but_not_all {
            verdicts.apply(&devices, CUDA, value);
        } else if let Some(uuids) = (self.ask_cuda)() {
            let visible = select(&devices, &uuids.join(","));
            verdicts.hide_others(&devices, &visible, &hidden_by(CUDA, value));
        } else {
            let reason = format!(
                "may be hidden by {CUDA}={value:?}, as CUDA's order of unlike cards is unknown \
                 (set CUDA_DEVICE_ORDER=PCI_BUS_ID, or give UUIDs)"
            );
            verdicts.hide_others(&devices, &[], &reason);
        }
    }

    /// ROCm's runtime chooses first. HIP's and OpenCL's variables then count among what it left.
    fn apply_rocm(&self, listed: &[Listed], obeys_cuda: bool, verdicts: &mut Verdicts) {
        let setting = |name| Some((name, self.variable(name)?));
        // HIP takes CUDA's variable as its own, but beside an NVIDIA card that one is meant.
        let hip = setting(HIP).or(setting(CUDA).filter(|_| obeys_cuda));
        let (rocr, later) = (self.variable(ROCR), [hip, setting(ORDINAL)]);
        if rocr.is_none() && later == [None; 2] {
            return;
        }
        let mut devices = self.devices(Vendor::Amd, listed, self.rocm_cards());
        if let Some(value) = rocr {
            devices = verdicts.apply(&devices, ROCR, value);
        }
        // Slurm writes the same list into all of them, and means it once.
        for (name, value) in later.into_iter().flatten().filter(|&(_, value)| Some(value) != rocr) {
            verdicts.apply(&devices, name, value);
        }
    }

    /// A vendor's cards that this process may open: in the order of `cards`, and then of the bus.
    fn devices(&self, vendor: Vendor, listed: &[Listed], cards: Vec<Card>) -> Vec<HostDevice> {
        let is_ours = |card: &Card| {
            let is_listed = listed.iter().any(|gpu| gpu.pci == card.pci);
            card.vendor == vendor && card.pci.is_some() && (is_listed || self.can_open(card))
        };
        let device = |Card { pci, uuid, .. }| HostDevice {
            pci,
            uuids: Vec::from_iter(uuid),
            listed_at: Vec::new(),
        };
        let mut devices = Vec::from_iter(cards.into_iter().filter(is_ours).map(device));
        let mut own =
            Vec::from_iter(listed.iter().enumerate().filter(|(_, gpu)| gpu.vendor == Some(vendor)));
        own.sort_by_key(|(_, gpu)| gpu.pci);
        for (at, Listed { pci, uuid, .. }) in own {
            let has_uuid =
                |device: &HostDevice| uuid.iter().any(|uuid| device.uuids.contains(uuid));
            let is_same = |device: &HostDevice| match pci {
                // A sandbox may give the kernel's card and Vulkan's different addresses.
                Some(_) => device.pci == *pci || device.listed_at.is_empty() && has_uuid(device),
                None => has_uuid(device),
            };
            let device = match devices.iter().position(is_same) {
                Some(known) => &mut devices[known],
                None => devices.push_mut(HostDevice { pci: *pci, ..HostDevice::default() }),
            };
            device.uuids.extend(uuid.clone());
            device.listed_at.push(at);
        }
        devices
    }
}

fn hidden_by(name: &str, value: &str) -> String {
    format!("is hidden by {name}={value:?}")
}

fn entries(value: &str) -> impl Iterator<Item = &str> {
    value.split(',').map(str::trim)
}

/// The devices that a list names. It ends at the first entry that names none, several, or one
/// that was named before.
fn select(devices: &[HostDevice], list: &str) -> Vec<HostDevice> {
    let find = |entry: &str| {
        let mut named = (0..devices.len()).filter(|&at| devices[at].is_named(entry));
        let by_uuid = named.next().filter(|_| named.next().is_none());
        by_uuid.or(entry.parse().ok().filter(|&index| index < devices.len()))
    };
    let mut chosen = Vec::new();
    for at in entries(list).map_while(find) {
        if chosen.contains(&at) {
            break;
        }
        chosen.push(at);
    }
    chosen.into_iter().map(|at| devices[at].clone()).collect()
}
