//! The GPUs in use, the primary among them, and why the others are not.

use std::{mem, time::Duration};

use anyhow::{Result, bail, ensure};
use crossbeam::channel::{self, Receiver, Sender};

use super::{
    link::{AtPrimary, Link, LinkKind, LinkReport},
    messages::{Event, GpuId, Order, is_too_large},
    worker::Worker,
};
use crate::{
    Error, ErrorKind,
    error::too_large,
    gpu::{self, Adapter, AdapterKind, Gpu, Window, is_out_of_memory},
    render::Raster,
    split::{Options, present::Primary},
};

/// A GPU in use. Their positions are the `gpu` of timings, and the first is the primary.
pub struct GpuStatus<'a> {
    pub adapter: &'a Adapter,
    pub link: &'a LinkReport,
}

pub struct PooledGpu {
    pub id: GpuId,
    pub gpu: Gpu,
    pub worker: Worker,
    link: Option<Link>,
}

pub struct GpuPool {
    pub members: Vec<PooledGpu>,
    /// Sound GPUs that the loaded scene does not fit. A later one may.
    too_small: Vec<(Gpu, String)>,
    next_id: usize,
    primary: Option<Primary>,
    pub window: Option<Window>,
    pub raster: Raster,
    reports: Sender<(GpuId, Event)>,
    pub events: Receiver<(GpuId, Event)>,
    pub options: Options,
    /// Every GPU of the machine.
    pub adapters: Vec<Adapter>,
    /// Indices into `adapters`, each with a phrase that follows the GPU's name.
    pub left_out: Vec<(usize, String)>,
    /// What the user should know: faults, and GPUs that could not be used as asked.
    pub notices: Vec<String>,
    /// Keeps every device until all the workers have stopped. Destroying one that has failed may
    /// block, and older validation layers crash if another is in use meanwhile.
    opened: Vec<Gpu>,
}

/// The workers rest, with their buffers freed, until this is dropped.
pub struct Pause {
    _resume: Sender<()>,
}

impl PooledGpu {
    pub fn link(&mut self) -> &mut Link {
        self.link.as_mut().expect("the pool links every member")
    }

    pub fn status(&self) -> GpuStatus<'_> {
        GpuStatus {
            adapter: self.gpu.adapter(),
            link: &self.link.as_ref().expect("a linked member").report,
        }
    }
}

impl GpuPool {
    pub fn open(options: Options) -> Result<Self> {
        let adapters = gpu::discover(options.validate)?;
        let chosen = options.gpus.choose(&adapters)?;
        let omitted = adapters
            .iter()
            .filter(|adapter| chosen.iter().all(|other| other.index != adapter.index));
        let left_out =
            omitted.map(|adapter| (adapter.index, options.gpus.reason_to_omit(adapter))).collect();
        let warnings = options.gpus.warnings(&adapters, &chosen);
        warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        let software_count =
            chosen.iter().filter(|adapter| adapter.kind == AdapterKind::Cpu).count();
        let opened = gpu::open(&chosen, options.gpus.software_threads(software_count));

        let (reports, events) = channel::unbounded();
        let mut pool = Self {
            members: Vec::new(),
            too_small: Vec::new(),
            next_id: 0,
            primary: None,
            window: None,
            raster: Raster::Compute,
            reports,
            events,
            options,
            adapters: adapters.clone(),
            left_out,
            notices: Vec::new(),
            opened: opened.iter().flatten().cloned().collect(),
        };
        for (gpu, adapter) in opened.into_iter().zip(chosen) {
            match gpu {
                Ok(gpu) => pool.admit(gpu)?,
                Err(error) => pool.leave_out(adapter, format!("failed: {error:#}")),
            }
        }
        pool.connect()?;
        // Only now: after a fault, any link is better than none.
        pool.options.link.into_iter().try_for_each(|wanted| pool.insist_on(wanted))?;
        pool.choose_raster()?;
        pool.announce_from(0);
        pool.notices.extend(warnings);
        Ok(pool)
    }

    pub fn primary(&mut self) -> Result<&mut Primary> {
        self.check_not_empty()?;
        Ok(self.primary.as_mut().expect("a pool with members has a primary"))
    }

    pub fn check_not_empty(&self) -> Result<()> {
        ensure!(!self.members.is_empty(), self.none_left(&[]));
        Ok(())
    }

    /// Whether the others can go on without this GPU. They may not be connected to the display.
    pub fn can_spare(&self, position: usize) -> bool {
        self.members.len() > 1 && (position > 0 || self.window.is_none())
    }

    pub fn cancel_jobs(&self) {
        self.members.iter().for_each(|member| member.worker.send(Order::Cancel));
    }

    /// Runs `attempt` a second time if memory runs out, with the workers' buffers freed. They draw
    /// in smaller strips afterwards if they must, whereas a frame's own buffers cannot shrink.
    pub fn with_room<T>(&mut self, mut attempt: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        match attempt(self) {
            Err(error) if is_out_of_memory(&error) => {
                let _pause = self.free_memory();
                attempt(self)
            }
            done => done,
        }
    }

    /// Presents to another window, or to none. If the primary cannot, the first GPU that can takes
    /// over, and this returns true.
    pub fn set_window(&mut self, window: Option<Window>) -> Result<bool> {
        let attached = self.primary()?.presenter.set_window(window.as_ref());
        self.window = window;
        let Err(error) = attached else { return Ok(false) };
        let known = self.notices.len();
        if let Err(refusals) =
            self.elect_primary(1, vec![refusal_to_lead(&self.members[0].gpu, &error)])
        {
            self.window = None;
            bail!(Error::new(
                ErrorKind::NoGpu,
                format!("no GPU can show the window: {}", refusals.join("; "))
            ));
        }
        self.connect()?;
        self.announce_from(known);
        Ok(true)
    }

    /// Frees every buffer that can be made again.
    pub fn free_memory(&mut self) -> Pause {
        let ((freed, all_freed), (_resume, resume)) = (channel::bounded(0), channel::bounded(0));
        for member in &mut self.members {
            member.link.iter_mut().for_each(Link::free_spares);
            member.worker.send(Order::Pause { freed: freed.clone(), resume: resume.clone() });
        }
        drop(freed);
        self.primary.iter_mut().for_each(Primary::release);
        // A hung GPU's worker may never answer.
        let _ = all_freed.recv_timeout(self.options.timeout);
        Pause { _resume }
    }

    /// Frees what earlier frames left on the links and the primary. False if there was nothing.
    pub fn free_frames(&mut self) -> bool {
        let before = self.allocated_bytes();
        self.members.iter_mut().flat_map(|member| &mut member.link).for_each(Link::free_spares);
        // A window goes on showing its last frame.
        if let (Some(primary), None) = (&mut self.primary, &self.window) {
            primary.forget_frame();
        }
        self.allocated_bytes() != before
    }

    /// Makes the next GPU the primary. The old one goes last, and still draws.
    pub fn rotate_primary(&mut self) -> Result<()> {
        let pause = self.free_memory();
        self.members.iter_mut().for_each(|member| member.link = None);
        // A device that only composed is closed now, while no other is in use.
        if let Some(Primary { gpu, .. }) = &self.primary.take()
            && !gpu.shares_device_with(&self.members[0].gpu)
        {
            self.opened.retain(|other| !other.shares_device_with(gpu));
        }
        drop(pause);
        self.members.rotate_left(1);
        let known = self.notices.len();
        self.connect()?;
        self.announce_from(known);
        Ok(())
    }

    pub fn position_of(&self, id: GpuId) -> Option<usize> {
        self.members.iter().position(|member| member.id == id)
    }

    /// Drops a GPU that failed and all that share its device. Fails if that leaves none.
    pub fn fail(&mut self, position: usize, error: &anyhow::Error) -> Result<()> {
        let known = self.notices.len();
        self.drop_device(position, error);
        self.connect()?;
        self.announce_from(known);
        Ok(())
    }

    /// Stops using sound GPUs, each named by its id and with the reason.
    pub fn dismiss(&mut self, reasons: Vec<(GpuId, String)>) -> Result<()> {
        let known = self.notices.len();
        for (id, reason) in reasons {
            if let Some(position) = self.position_of(id) {
                self.remove(position, reason);
            }
        }
        self.connect()?;
        self.announce_from(known);
        Ok(())
    }

    /// As [`Self::dismiss`], but only until the next scene.
    pub fn set_aside(&mut self, reasons: Vec<(GpuId, String)>) -> Result<()> {
        for (id, reason) in &reasons {
            let member = self.position_of(*id).map(|position| &self.members[position]);
            self.too_small.extend(member.map(|member| (member.gpu.clone(), reason.clone())));
        }
        self.dismiss(reasons)
    }

    /// Keeps GPUs of another kind that are set aside from coming back, as they have not been
    /// compared with the primary.
    pub fn forget_unlike_aside(&mut self) {
        let Some(primary) = self.members.first() else { return };
        self.too_small.retain(|(gpu, _)| gpu.adapter().is_like(primary.gpu.adapter()));
    }

    /// Says once that a GPU cannot draw, although it stays in use.
    pub fn note_idle(&mut self, position: usize, reason: &str) {
        let (known, adapter) = (self.notices.len(), self.members[position].gpu.adapter());
        let notice = Some(format!("{adapter} {reason}")).filter(|it| !self.notices.contains(it));
        self.notices.extend(notice);
        self.announce_from(known);
    }

    /// Fails, with each one's refusal, unless a scene `fits` some GPU that is sound.
    pub fn check_fits_any(&self, fits: impl Fn(&Gpu) -> Result<()>) -> Result<()> {
        let in_use = self.members.iter().map(|member| &member.gpu);
        let sound = in_use.chain(self.too_small.iter().map(|(gpu, _)| gpu));
        let refusals = sound.map(|gpu| Some(format!("{} {}", gpu.adapter(), refusal(fits(gpu))?)));
        let Some(mut refusals) = refusals.collect::<Option<Vec<_>>>() else { return Ok(()) };
        ensure!(!refusals.is_empty(), self.none_left(&[]));
        refusals.dedup();
        bail!(too_large!("{}; use a smaller scene", refusals.join("; ")))
    }

    /// Uses the sound GPUs that a scene `fits`, and sets the others aside.
    pub fn choose_for_scene(&mut self, fits: impl Fn(&Gpu) -> Result<()>) -> Result<()> {
        for (gpu, reason) in mem::take(&mut self.too_small) {
            self.notices.retain(|notice| *notice != format!("{} {reason}", gpu.adapter()));
            self.left_out.retain(|(index, _)| *index != gpu.adapter().index);
            self.admit(gpu)?;
        }
        let refused = |member: &PooledGpu| Some((member.id, refusal(fits(&member.gpu))?));
        self.set_aside(self.members.iter().filter_map(refused).collect())
    }

    /// Bytes of buffers and images on each GPU's device, with any that composes for the primary.
    pub fn allocated_bytes(&self) -> Vec<u64> {
        let mut bytes: Vec<_> = self.members.iter().map(|m| m.gpu.allocated_bytes()).collect();
        if let Some(Primary { gpu, .. }) = &self.primary
            && !gpu.shares_device_with(&self.members[0].gpu)
        {
            bytes[0] += gpu.allocated_bytes();
        }
        bytes
    }

    fn admit(&mut self, gpu: Gpu) -> Result<()> {
        let (id, reports, wake) =
            (GpuId(self.next_id), self.reports.clone(), self.options.wake.clone());
        let report = move |event| {
            let _ = reports.send((id, event));
            wake.iter().for_each(|wake| wake());
        };
        let worker = Worker::spawn(&gpu, self.timeout_for(&gpu), report)?;
        self.members.push(PooledGpu { id, gpu, worker, link: None });
        self.next_id += 1;
        Ok(())
    }

    fn drop_device(&mut self, position: usize, error: &anyhow::Error) {
        let position = blamed(position, error);
        let failed = self.members[position].gpu.clone();
        self.too_small.retain(|(gpu, _)| !gpu.shares_device_with(&failed));
        self.remove(position, format!("failed: {error:#}"));
        while let Some(linked) =
            self.members.iter().position(|member| member.gpu.shares_device_with(&failed))
        {
            self.remove(
                linked,
                format!("is linked to GPU {}, which failed", failed.adapter().index),
            );
        }
    }

    fn remove(&mut self, position: usize, reason: String) {
        if position == 0 {
            self.primary = None;
        }
        let member = self.members.remove(position);
        self.leave_out(member.gpu.adapter(), reason);
    }

    fn leave_out(&mut self, adapter: &Adapter, reason: String) {
        self.notices.push(format!("{adapter} {reason}"));
        self.left_out.push((adapter.index, reason));
    }

    /// Only once it is clear that drawing can go on: otherwise they make up the one error.
    fn announce_from(&self, first: usize) {
        for notice in &self.notices[first..] {
            tracing::warn!("{notice}; carrying on with {}", count_of_gpus(self.members.len()));
        }
    }

    /// Makes sure of a primary, and of a link from every GPU to it.
    fn connect(&mut self) -> Result<()> {
        if self.primary.is_none()
            && let Err(refusals) = self.elect_primary(0, Vec::new())
        {
            let error = self.none_left(&refusals);
            // They are sound, and can draw again once a scene fits a GPU that can be the primary.
            self.too_small.extend(self.members.drain(..).map(|member| (member.gpu, String::new())));
            return Err(error.into());
        }
        let primary = self.primary()?.gpu.clone();
        while let Some(position) = self.members.iter().position(|member| member.link.is_none()) {
            let sender = self.members[position].gpu.clone();
            let (preferred, timeout) = (self.options.link, self.timeout_for(&sender));
            let establish = || Link::establish(&sender, &primary, preferred, timeout);
            let established = establish().or_else(|error| {
                let _pause = is_too_large(&error).then(|| self.free_memory()).ok_or(error)?;
                establish()
            });
            match established {
                Ok(link) => self.members[position].link = Some(link),
                Err(error) if is_too_large(&error) => {
                    let position = blamed(position, &error);
                    let reason = format!("has no room: {error:#}");
                    self.too_small.push((self.members[position].gpu.clone(), reason.clone()));
                    self.remove(position, reason);
                    return self.connect();
                }
                Err(error) => {
                    self.drop_device(position, &error);
                    return self.connect();
                }
            }
        }
        Ok(())
    }

    /// Moves the first GPU from position `start` on that can compose, and present if there is a
    /// window, to the front. Adds to `refusals` why the others cannot.
    fn elect_primary(
        &mut self,
        start: usize,
        mut refusals: Vec<String>,
    ) -> Result<(), Vec<String>> {
        for (position, PooledGpu { gpu, .. }) in self.members.iter().enumerate().skip(start) {
            match Primary::new(gpu, self.window.as_ref(), self.timeout_for(gpu)) {
                Ok(primary) => {
                    self.opened.push(primary.gpu.clone());
                    self.primary = Some(primary);
                    self.members[..=position].rotate_right(1);
                    self.members.iter_mut().for_each(|member| member.link = None);
                    self.notices.extend(refusals);
                    return Ok(());
                }
                Err(error) => refusals.push(refusal_to_lead(gpu, &error)),
            }
        }
        Err(refusals)
    }

    fn choose_raster(&mut self) -> Result<()> {
        let adapters = self.members.iter().map(|member| member.gpu.adapter());
        self.raster = self.options.raster.unwrap_or_else(|| Raster::best_for(adapters));
        for PooledGpu { gpu, .. } in self.members.iter().filter(|_| self.raster != Raster::Compute)
        {
            ensure!(
                gpu.max_raster_side() > 0,
                "{} has no hardware rasteriser; use Options::raster = Compute",
                gpu.adapter()
            );
        }
        Ok(())
    }

    fn none_left(&self, refusals: &[String]) -> Error {
        let causes = [&self.notices[..], refusals].concat().join("; ");
        let is_memory_short = self.too_small.iter().any(|(_, reason)| !reason.is_empty());
        let (kind, advice) = if is_memory_short {
            (ErrorKind::TooLarge, "Free some memory, or choose others with Options::gpus")
        } else {
            (ErrorKind::DeviceLost, "Check the driver, or choose others with Options::gpus")
        };
        Error::new(kind, format!("no GPU is left to draw with: {causes}. {advice}"))
    }

    fn insist_on(&self, wanted: LinkKind) -> Result<()> {
        // The primary's own pixels have no peer to go to.
        for member in &self.members[usize::from(wanted == LinkKind::Peer)..] {
            let GpuStatus { adapter, link } = member.status();
            if link.kind != wanted && link.kind != LinkKind::Local {
                let is_peer = member.gpu.shares_device_with(&self.members[0].gpu);
                let failure = link.failures.first().filter(|_| is_peer || wanted != LinkKind::Peer);
                let cause = failure.map_or("it is not linked to the primary", String::as_str);
                bail!("{adapter}: {cause}; use Options::link = None");
            }
        }
        Ok(())
    }

    /// A software device cannot hang, and can be as slow as it likes.
    fn timeout_for(&self, gpu: &Gpu) -> Option<Duration> {
        (!gpu.is_software()).then_some(self.options.timeout)
    }
}

/// The position of the GPU at whose end a link failed.
fn blamed(sender: usize, error: &anyhow::Error) -> usize {
    if error.is::<AtPrimary>() { 0 } else { sender }
}

fn refusal_to_lead(gpu: &Gpu, error: &anyhow::Error) -> String {
    format!("{} cannot be the primary: {error:#}", gpu.adapter())
}

fn refusal(fit: Result<()>) -> Option<String> {
    fit.err().map(|error| format!("is too small: {error}"))
}

pub fn count_of_gpus(count: usize) -> String {
    format!("{count} GPU{}", if count == 1 { "" } else { "s" })
}
