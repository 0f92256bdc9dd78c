//! How a GPU's finished pixels reach the primary.

use std::{
    fmt,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;

use crate::gpu::{Buffer, Commands, Gpu, Memory, Stage};

const PATTERN_BYTES: u64 = 2 << 20;

/// From the fastest to the one that always works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LinkKind {
    /// The primary's own pixels, which stay in its memory.
    Local,
    /// A linked GPU copies straight into the primary's memory.
    Peer,
    /// Both GPUs use one block of host memory.
    Host,
    /// Read back, copied by the CPU, and uploaded.
    Staged,
}

impl fmt::Display for LinkKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// What a link's test found.
#[derive(Clone, Debug, Serialize)]
pub struct LinkReport {
    pub kind: LinkKind,
    /// From the sender's memory into the primary's, with nothing else running.
    pub gigabytes_per_second: f64,
    /// Each faster link that was tried, and what was wrong with it.
    pub failures: Vec<String>,
}

/// The buffers that carry one region. A link has one for each frame in flight.
#[derive(Clone)]
pub(super) struct Carrier {
    /// The sender copies into this, and the primary copies out of `received`.
    pub sent: Buffer,
    pub received: Buffer,
    staged: bool,
}

impl Carrier {
    fn new(kind: LinkKind, sender: &Gpu, primary: &Gpu, bytes: u64) -> Result<Self> {
        let [sent, received] = match kind {
            LinkKind::Local | LinkKind::Peer => {
                ensure!(sender.shares_device_with(primary), "it is not linked to the primary");
                let received = Buffer::new(primary, bytes, Memory::Local)?;
                [
                    if kind == LinkKind::Peer {
                        received.peer_alias(primary)?
                    } else {
                        received.clone()
                    },
                    received,
                ]
            }
            LinkKind::Host => Buffer::imported_into([sender, primary], bytes)?,
            LinkKind::Staged => [
                Buffer::new(sender, bytes, Memory::Readback)?,
                Buffer::new(primary, bytes, Memory::Upload)?,
            ],
        };
        Ok(Self { sent, received, staged: kind == LinkKind::Staged })
    }

    /// Does the CPU's part, if any, once the sender's copy has finished.
    pub fn deliver(&self, bytes: u64) {
        if self.staged {
            self.sent.copy_on_host(&self.received, bytes as usize);
        }
    }
}

pub(super) struct Link {
    pub report: LinkReport,
    sender: Gpu,
    primary: Gpu,
    spare: Vec<Carrier>,
}

impl Link {
    /// The fastest link that carries a test pattern intact, or else the one that is `wanted`.
    pub fn establish(
        sender: &Gpu,
        primary: &Gpu,
        wanted: Option<LinkKind>,
        patience: Option<Duration>,
    ) -> Result<Self> {
        let kinds = match wanted {
            _ if sender.is_same_as(primary) => vec![LinkKind::Local],
            Some(kind) => vec![kind],
            None if sender.shares_device_with(primary) => {
                vec![LinkKind::Peer, LinkKind::Host, LinkKind::Staged]
            }
            None => vec![LinkKind::Host, LinkKind::Staged],
        };
        let mut failures = Vec::new();
        for kind in kinds {
            match test(kind, sender, primary, patience) {
                Ok(gigabytes_per_second) => {
                    let report = LinkReport { kind, gigabytes_per_second, failures };
                    return Ok(Self {
                        report,
                        sender: sender.clone(),
                        primary: primary.clone(),
                        spare: Vec::new(),
                    });
                }
                Err(error) => failures.push(format!("the {kind} link failed: {error:#}")),
            }
        }
        Err(anyhow!(failures.join("; ")))
    }

    /// A carrier for `bytes` of a frame of `frame_bytes`. Give it back once it has been emptied.
    pub fn take(&mut self, bytes: u64, frame_bytes: u64) -> Result<Carrier> {
        // One that is too small, or far too large, is left over from another size of frame.
        self.spare
            .retain(|carrier| (bytes..=2 * frame_bytes + (1 << 20)).contains(&carrier.sent.size()));
        let fresh = || {
            Carrier::new(
                self.report.kind,
                &self.sender,
                &self.primary,
                (2 * bytes).min(frame_bytes),
            )
        };
        self.spare.pop().map_or_else(fresh, Ok).context("no room to send its pixels")
    }

    pub fn give_back(&mut self, carrier: Carrier) {
        self.spare.push(carrier);
    }
}

/// Sends two patterns, since stale memory could match one, and times the second.
fn test(kind: LinkKind, sender: &Gpu, primary: &Gpu, patience: Option<Duration>) -> Result<f64> {
    let carrier = Carrier::new(kind, sender, primary, PATTERN_BYTES)?;
    let (source, arrived) = (
        Buffer::new(sender, PATTERN_BYTES, Memory::Local)?,
        Buffer::new(primary, PATTERN_BYTES, Memory::Local)?,
    );
    let seen = Buffer::new(primary, PATTERN_BYTES, Memory::Readback)?;
    let (mut sending, mut receiving) =
        (Commands::new(sender, Stage::Probe)?, Commands::new(primary, Stage::Probe)?);
    let copy = |commands: &mut Commands, from: &Buffer, to: &Buffer| -> Result<f64> {
        let start = Instant::now();
        commands.begin()?;
        commands.copy(from, 0..PATTERN_BYTES, to, 0);
        commands.finish(patience)?;
        Ok(commands
            .elapsed()?
            .map_or(start.elapsed().as_secs_f64(), |elapsed| elapsed.total_ms * 1e-3))
    };
    let mut seconds = 0.0;
    for seed in [0x9e37_79b9_u32, 0x85eb_ca6b] {
        let pattern: Vec<u32> =
            (1..=PATTERN_BYTES as u32 / 4).map(|index| index.wrapping_mul(seed)).collect();
        // The primary's side is written first, so that a link that delivers nothing reads zeros.
        receiving.begin()?;
        receiving.fill(&carrier.received, 0..PATTERN_BYTES, 0);
        receiving.finish(patience)?;
        sending.begin()?;
        sending.upload(bytemuck::cast_slice(&pattern), &source, 0)?;
        sending.finish(patience)?;

        seconds = copy(&mut sending, &source, &carrier.sent)?;
        let start = Instant::now();
        carrier.deliver(PATTERN_BYTES);
        seconds += start.elapsed().as_secs_f64();
        // The two copies run on different GPUs, and overlap from one frame to the next.
        seconds = seconds.max(copy(&mut receiving, &carrier.received, &arrived)?);
        copy(&mut receiving, &arrived, &seen)?;
        ensure!(
            seen.read::<u32>(pattern.len()) == pattern,
            "the test pattern did not arrive intact"
        );
    }
    Ok(PATTERN_BYTES as f64 * 1e-9 / seconds.max(1e-9))
}
