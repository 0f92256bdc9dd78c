//! How a GPU's finished pixels reach the primary.

use std::{
    fmt,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::gpu::{Buffer, Commands, Gpu, Memory, Purpose, is_out_of_memory};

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

/// Marks a link's error as the primary's fault, and not the sender's.
#[derive(Debug)]
pub(super) struct AtPrimary;

impl fmt::Display for AtPrimary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("while receiving pixels")
    }
}

/// The buffers that carry one region. A link has one for each frame in flight.
#[derive(Clone)]
pub struct TransferBuffer {
    /// The sender copies into this, and the primary copies out of `received`.
    pub sent: Buffer,
    pub received: Buffer,
    pub kind: LinkKind,
    /// Whether the sender's shaders can write to it, which spares the copy.
    pub is_direct: bool,
}

impl TransferBuffer {
    fn new(kind: LinkKind, sender: &Gpu, primary: &Gpu, bytes: u64) -> Result<Self> {
        let is_direct = kind == LinkKind::Local && bytes <= primary.max_storage_bytes();
        let [sent, received] = match kind {
            LinkKind::Local | LinkKind::Peer => {
                ensure!(sender.shares_device_with(primary), "it is not linked to the primary");
                let memory =
                    if is_direct { Memory::Shader { texel_words: 1 } } else { Memory::Local };
                let received = Buffer::new(primary, bytes, memory).context(AtPrimary)?;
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
                Buffer::new(primary, bytes, Memory::Upload).context(AtPrimary)?,
            ],
        };
        Ok(Self { sent, received, kind, is_direct })
    }

    /// Does the CPU's part, if any, once the sender's copy has finished.
    pub fn deliver(&self, bytes: u64) {
        if self.kind == LinkKind::Staged {
            self.sent.copy_on_host(&self.received, bytes as usize);
        }
    }
}

pub struct Link {
    pub report: LinkReport,
    sender: Gpu,
    primary: Gpu,
    spare: Vec<TransferBuffer>,
}

impl Link {
    /// The first link that carries a test pattern intact: the one `preferred`, then the fastest.
    pub fn establish(
        sender: &Gpu,
        primary: &Gpu,
        preferred: Option<LinkKind>,
        timeout: Option<Duration>,
    ) -> Result<Self> {
        let mut kinds = vec![LinkKind::Peer, LinkKind::Host, LinkKind::Staged];
        kinds.retain(|&kind| kind != LinkKind::Peer || sender.shares_device_with(primary));
        kinds.sort_by_key(|&kind| Some(kind) != preferred);
        if sender.is_same_as(primary) {
            kinds = vec![LinkKind::Local];
        }
        let mut failures = Vec::new();
        loop {
            let kind = kinds.remove(0);
            match test(kind, sender, primary, timeout) {
                Ok(gigabytes_per_second) => {
                    return Ok(Self {
                        report: LinkReport { kind, gigabytes_per_second, failures },
                        sender: sender.clone(),
                        primary: primary.clone(),
                        spare: Vec::new(),
                    });
                }
                Err(error)
                    if kinds.is_empty() || sender.is_abandoned() || primary.is_abandoned() =>
                {
                    return Err(error);
                }
                Err(error) => failures.push(failure(kind, &error)),
            }
        }
    }

    /// A transfer for `bytes` of a frame of `frame_bytes`. Give it back once it has been emptied.
    pub fn take(&mut self, bytes: u64, frame_bytes: u64) -> Result<TransferBuffer> {
        // One that is too small, or far too large, is left over from another size of frame.
        self.spare.retain(|transfer| {
            (bytes..=2 * frame_bytes + (1 << 20)).contains(&transfer.sent.size())
        });
        if let Some(transfer) = self.spare.pop() {
            return Ok(transfer);
        }
        let kind = self.report.kind;
        let make = |bytes| TransferBuffer::new(kind, &self.sender, &self.primary, bytes);
        // Room to spare saves a new one each time that the split moves, but is not needed.
        let exact = |error| if is_out_of_memory(&error) { make(bytes) } else { Err(error) };
        match make((2 * bytes).min(frame_bytes)).or_else(exact) {
            // Drivers limit how much they import, so one that took the pattern may refuse a frame.
            Err(error) if kind == LinkKind::Host => {
                let failure = failure(kind, &error);
                tracing::warn!(
                    "{}: {failure}; carrying on with the staged link",
                    self.sender.adapter()
                );
                self.report.failures.push(failure);
                self.report.kind = LinkKind::Staged;
                self.take(bytes, frame_bytes)
            }
            made => made,
        }
    }

    pub fn give_back(&mut self, transfer: TransferBuffer) {
        self.spare.push(transfer);
    }

    pub fn free_spares(&mut self) {
        self.spare.clear();
    }
}

fn failure(kind: LinkKind, error: &anyhow::Error) -> String {
    format!("the {kind} link failed: {error:#}")
}

/// One end of a link under test.
struct End {
    commands: Commands,
    local: Buffer,
    timeout: Option<Duration>,
}

impl End {
    fn new(gpu: &Gpu, purpose: Purpose, timeout: Option<Duration>) -> Result<Self> {
        let local = Buffer::new(gpu, PATTERN_BYTES, Memory::Local)?;
        Ok(Self { commands: Commands::new(gpu, purpose)?, local, timeout })
    }

    /// Runs what `record` does with the end's own buffer, and returns the seconds that it took.
    fn run(&mut self, record: impl FnOnce(&mut Commands, &Buffer) -> Result<()>) -> Result<f64> {
        let start = Instant::now();
        self.commands.begin()?;
        record(&mut self.commands, &self.local)?;
        self.commands.finish(self.timeout)?;
        let on_gpu = self.commands.elapsed()?.map(|elapsed| elapsed.total_ms * 1e-3);
        Ok(on_gpu.unwrap_or(start.elapsed().as_secs_f64()))
    }

    /// `None` stands for the end's own buffer.
    fn copy(&mut self, from: Option<&Buffer>, to: Option<&Buffer>) -> Result<f64> {
        self.run(|commands, local| {
            commands.copy(from.unwrap_or(local), 0..PATTERN_BYTES, to.unwrap_or(local), 0);
            Ok(())
        })
    }
}

/// Sends two patterns, since stale memory could match one, and times the second. They take the
/// queue that frames will.
fn test(kind: LinkKind, sender: &Gpu, primary: &Gpu, timeout: Option<Duration>) -> Result<f64> {
    let transfer = TransferBuffer::new(kind, sender, primary, PATTERN_BYTES)?;
    let mut sending = End::new(sender, Purpose::Copy, timeout)?;
    let mut receiving = End::new(primary, Purpose::Probe, timeout).context(AtPrimary)?;
    let seen = Buffer::new(primary, PATTERN_BYTES, Memory::Readback).context(AtPrimary)?;
    let mut seconds = 0.0;
    for seed in [0x9e37_79b9_u32, 0x85eb_ca6b] {
        let pattern: Vec<u32> =
            (1..=PATTERN_BYTES as u32 / 4).map(|index| index.wrapping_mul(seed)).collect();
        // The primary's side is written first, so that a link that delivers nothing reads zeros.
        let clear = |commands: &mut Commands, _: &Buffer| {
            commands.fill(&transfer.received, 0..PATTERN_BYTES, 0);
            Ok(())
        };
        receiving.run(clear).context(AtPrimary)?;
        sending.run(|commands, local| commands.upload(bytemuck::cast_slice(&pattern), local, 0))?;

        seconds = sending.copy(None, Some(&transfer.sent))?;
        let start = Instant::now();
        transfer.deliver(PATTERN_BYTES);
        seconds += start.elapsed().as_secs_f64();
        // The two copies run on different GPUs, and overlap from one frame to the next.
        seconds = seconds.max(receiving.copy(Some(&transfer.received), None).context(AtPrimary)?);
        receiving.copy(None, Some(&seen)).context(AtPrimary)?;
        ensure!(
            seen.read::<u32>(pattern.len()) == pattern,
            "the test pattern did not arrive intact"
        );
    }
    Ok(PATTERN_BYTES as f64 * 1e-9 / seconds.max(1e-9))
}
