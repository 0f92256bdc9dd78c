//! Turns one GPU's jobs into submissions. It keeps two in flight, so the GPU never waits for the CPU.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use crossbeam::channel::{Receiver, Sender};

use super::{
    link::LinkKind,
    messages::{Event, Job, Load, Order, is_too_large},
    strips::{Strips, pixels_before},
};
use crate::{
    Error, ErrorKind,
    error::too_large,
    gpu::{Commands, Completion, Gpu, Purpose, is_out_of_memory},
    render::{FramePacket, Outcome, Raster, RegionOutput, Renderer, ResidentScene},
    span::Activity,
    timing::{Pass, RegionTiming},
    view::Rect,
};

const IN_FLIGHT: usize = 2;

/// What one submission needs to itself.
struct SubmissionResources {
    draw: Commands,
    copy: Commands,
    output: RegionOutput,
}

/// A batch of samples of one strip of a job's region.
#[derive(Clone, Copy)]
struct StripBatch {
    strip: Rect,
    first_sample: u32,
    sample_count: u32,
}

impl StripBatch {
    fn end_sample(self) -> u32 {
        self.first_sample + self.sample_count
    }

    fn pixels_drawn(self) -> u64 {
        self.strip.area() * u64::from(self.sample_count)
    }
}

struct Submission {
    resources: SubmissionResources,
    batch: StripBatch,
    started: Instant,
    /// Set when an earlier one overflowed: all that follows it is drawn again.
    is_discarded: bool,
}

struct Task {
    job: Box<Job>,
    timing: RegionTiming,
    pixels_done: u64,
    last_submitted: Option<StripBatch>,
    /// Whether a single pixel has run out of memory, and been given a second try.
    has_retried: bool,
}

pub struct Submitter {
    gpu: Gpu,
    timeout: Option<Duration>,
    completions: Sender<Completion>,
    scene: Option<(ResidentScene, Raster)>,
    /// Made when first needed, and again whenever its memory has been freed.
    renderer: Option<Renderer>,
    strips: Strips,
    tasks: VecDeque<Task>,
    submissions: VecDeque<Submission>,
    /// Submissions that were dropped before the waiter reported their end.
    dropped: usize,
    free: Vec<SubmissionResources>,
    /// The packet and strip whose samples the renderer has summed.
    summed: Option<(FramePacket, Rect)>,
    /// How many submissions must complete before two may be in flight again. While a frame is
    /// being drawn again, the next would undo the catching up that its simulations have done.
    serial_submissions_left: u32,
    last_finished: Instant,
}

impl Submitter {
    pub fn new(gpu: Gpu, completions: Sender<Completion>, timeout: Option<Duration>) -> Self {
        Self {
            strips: Strips::new(false),
            gpu,
            timeout,
            completions,
            scene: None,
            renderer: None,
            tasks: VecDeque::new(),
            submissions: VecDeque::new(),
            dropped: 0,
            free: Vec::new(),
            summed: None,
            serial_submissions_left: 0,
            last_finished: Instant::now(),
        }
    }

    pub fn run(&mut self, inbox: &Receiver<Order>, report: &dyn Fn(Event)) -> Result<()> {
        for order in inbox {
            match order {
                Order::Load(load) => report(Event::Loaded(answer_to(self.load(load))?)),
                Order::Reserve(snapshot) => {
                    let reserved =
                        self.scene.iter_mut().try_for_each(|(scene, _)| scene.reserve(&snapshot));
                    report(Event::Reserved(answer_to(reserved)?));
                }
                Order::Draw(job) => self.tasks.push_back(Task::new(job)),
                Order::Cancel => {
                    self.tasks.clear();
                    self.rewind();
                }
                Order::Pause { freed, resume } => {
                    self.free_memory();
                    drop(freed);
                    let _ = resume.recv();
                }
                Order::Finished(ended) => self.finish(ended?)?.into_iter().for_each(report),
                Order::Stop => break,
            }
            while self.submissions.len()
                < if self.serial_submissions_left > 0 { 1 } else { IN_FLIGHT }
                && let Some(task) = self.tasks.iter().position(|task| !task.is_all_submitted())
            {
                self.advance(task)?.into_iter().for_each(report);
            }
        }
        Ok(())
    }

    /// Discards what is in flight, so that every task goes on from its last finished strip.
    fn rewind(&mut self) {
        self.submissions.iter_mut().for_each(|submission| submission.is_discarded = true);
        self.tasks.iter_mut().for_each(|task| task.last_submitted = None);
        self.summed = None;
    }

    /// Frees all but the scene, which waits for the submissions in flight. The renderer must go in
    /// any case once a recording has failed, as it counts on uploads that never ran.
    fn free_memory(&mut self) {
        self.rewind();
        self.dropped += self.submissions.len();
        self.submissions.clear();
        self.free.clear();
        self.renderer = None;
    }

    fn load(&mut self, Load { scene, memory, freed, raster, emulation }: Load) -> Result<()> {
        self.tasks.clear();
        self.free_memory();
        self.scene = None;
        freed.wait();
        let mut resident = ResidentScene::new(&self.gpu, memory, emulation, self.timeout);
        resident.update(&scene, None)?;
        self.scene = Some((resident, raster));
        self.strips = Strips::new(!self.gpu.is_software());
        Ok(())
    }

    /// Submits a task's next batch. If memory runs out, later batches take smaller strips; the task is
    /// refused only when that cannot help.
    fn advance(&mut self, task: usize) -> Result<Option<Event>> {
        let batch = match self.next_batch(task) {
            Ok(batch) => batch,
            Err(error) => return self.refuse(task, error),
        };
        match self.submit(task, batch) {
            Ok(()) => Ok(None),
            Err(error) if is_out_of_memory(&error) => {
                self.free_memory();
                if self.strips.shrink(batch.pixels_drawn())
                    || !std::mem::replace(&mut self.tasks[task].has_retried, true)
                {
                    return Ok(None);
                }
                self.refuse(task, error.context(too_large!("too little memory is left to draw in")))
            }
            Err(error) => self.refuse(task, error),
        }
    }

    /// Gives up a task that is too large. Any other error is the device's, and is passed on.
    fn refuse(&mut self, task: usize, error: anyhow::Error) -> Result<Option<Event>> {
        if !is_too_large(&error) {
            return Err(error);
        }
        self.free_memory();
        Ok(self.tasks.remove(task).map(|task| Event::Refused { ticket: task.job.ticket, error }))
    }

    fn next_batch(&mut self, task: usize) -> Result<StripBatch> {
        let (scene, raster) = self.scene.as_ref().context("no scene is loaded")?;
        let renderer = self.renderer.get_or_insert_with(|| Renderer::new(scene, *raster));
        let task = &self.tasks[task];
        let Job { packet, region, back_off, .. } = &*task.job;
        let (strip, first_sample) =
            match task.last_submitted.filter(|&batch| !task.ends_strip(batch)) {
                Some(batch) => (batch.strip, batch.end_sample()),
                None => {
                    self.strips.guess(packet.view.size.area(), renderer.guess_work(packet));
                    let fits = |strip| renderer.batch_size(packet, strip) > 0;
                    let strip =
                        self.strips.next(*region, task.pixels_submitted(), *back_off, fits)?;
                    let carried_on = self
                        .summed
                        .take()
                        .filter(|(earlier, summed)| *summed == strip && packet.refines(earlier));
                    self.summed = packet.accumulates().then(|| (packet.clone(), strip));
                    (strip, carried_on.map_or(0, |(earlier, _)| earlier.settings.samples))
                }
            };
        let most =
            renderer.batch_size(packet, strip).min(self.strips.max_samples(strip, *back_off));
        Ok(StripBatch {
            strip,
            first_sample,
            sample_count: most.min(packet.settings.samples - first_sample),
        })
    }

    fn submit(&mut self, task: usize, batch: StripBatch) -> Result<()> {
        let (recording, task) = (Instant::now(), &mut self.tasks[task]);
        let (renderer, (scene, _)) =
            self.renderer.as_mut().zip(self.scene.as_mut()).context("no scene is loaded")?;
        let Job { packet, region, transfer, .. } = &*task.job;
        let mut resources =
            self.free.pop().map_or_else(|| SubmissionResources::new(&self.gpu), Ok)?;
        let is_direct = transfer.is_direct && batch.strip == *region;
        resources.output.direct = is_direct.then(|| transfer.sent.clone());
        resources.draw.begin()?;
        resources.draw.pass(Pass::Animate);
        scene.update(&packet.scene, Some(&mut resources.draw))?;
        renderer.record(
            &mut resources.draw,
            scene,
            packet,
            (batch.strip, batch.first_sample..batch.end_sample()),
            &mut resources.output,
        )?;
        resources.output.direct = None;
        let send = |commands: &mut Commands| {
            let offset = packet.format.bytes(pixels_before(batch.strip, *region));
            let bytes = packet.format.bytes(batch.strip.area());
            commands.copy(&resources.output.pixels, 0..bytes, &transfer.sent, offset);
        };
        // The primary leaves its transfer queue to the compositor.
        let (must_send, is_local) =
            (task.ends_strip(batch) && !is_direct, transfer.kind == LinkKind::Local);
        if must_send && is_local {
            send(&mut resources.draw);
        }
        let mut completion = resources.draw.submit(None)?;
        scene.confirm(&packet.scene);
        task.timing.uploaded_bytes += resources.draw.uploaded_bytes;
        if must_send && !is_local {
            resources.copy.begin()?;
            send(&mut resources.copy);
            completion = resources.copy.submit(Some(&completion))?;
        }
        task.last_submitted = Some(batch);
        task.timing.spans.push(Activity::Record.since(recording));
        self.submissions.push_back(Submission {
            resources,
            batch,
            started: Instant::now(),
            is_discarded: false,
        });
        Ok(self.completions.send(completion)?)
    }

    /// Takes in the oldest submission, which may complete the oldest task.
    fn finish(&mut self, at: Instant) -> Result<Option<Event>> {
        if self.dropped > 0 {
            self.dropped -= 1;
            return Ok(None);
        }
        let Submission { resources, batch, started, is_discarded } =
            self.submissions.pop_front().context("nothing was in flight")?;
        let collecting = Instant::now();
        let on_host = started.max(std::mem::replace(&mut self.last_finished, at))..at;
        let resources = self.free.push_mut(resources);
        let (Some(task), Some(renderer)) = (self.tasks.front_mut(), &mut self.renderer) else {
            return Ok(None);
        };
        let elapsed = resources.draw.elapsed()?.filter(|elapsed| elapsed.passes.total() > 0.0);
        let time = elapsed.as_ref().map_or(on_host, |elapsed| elapsed.time.clone());
        if is_discarded {
            task.timing.spans.push(Activity::Discarded.during(time));
            return Ok(None);
        }
        let work = match renderer.outcome(&resources.output) {
            (Outcome::Complete, work) => {
                self.serial_submissions_left = self.serial_submissions_left.saturating_sub(1);
                work
            }
            (overflow, _) => {
                self.serial_submissions_left = 2;
                task.timing.spans.push(Activity::Discarded.during(time));
                if overflow == Outcome::TooLarge && !self.strips.shrink(batch.pixels_drawn()) {
                    let Rect { x, y, .. } = batch.strip;
                    let error = too_large!(
                        "pixel {x},{y} holds more than the buffers can; draw fewer layers or lights"
                    );
                    return self.refuse(0, error.into());
                }
                self.rewind();
                return Ok(None);
            }
        };
        let drawn = Activity::Draw.during(time);
        let (mut passes, pass_spans) =
            elapsed.map(|elapsed| (elapsed.passes, elapsed.pass_spans)).unwrap_or_default();
        if pass_spans.is_empty() {
            // Without timestamps, the host's clock gives the whole but not its parts.
            passes[Pass::Raster] = drawn.ms();
        }
        task.timing.spans.extend([drawn].into_iter().chain(pass_spans));
        self.strips.observe(batch.pixels_drawn(), passes.total());
        task.timing.passes += passes;
        if !task.ends_strip(batch) {
            return Ok(None);
        }
        task.timing.add_work(work);
        if task.job.transfer.kind != LinkKind::Local {
            let copy = resources.copy.elapsed()?;
            task.timing.copy_ms += copy.as_ref().map_or(0.0, |copy| copy.total_ms);
            task.timing
                .spans
                .push(Activity::Copy.during(copy.map_or(drawn.end..at, |copy| copy.time)));
        }
        task.timing.allocated_bytes = self.gpu.allocated_bytes();
        task.timing.spans.push(Activity::Collect.since(collecting));
        task.pixels_done += batch.strip.area();
        Ok(self
            .tasks
            .pop_front_if(|task| task.pixels_done == task.job.region.area())
            .map(Task::deliver))
    }
}

/// An upload that was too large is an answer. Any other failure is the device's, and stops the worker.
fn answer_to(uploaded: Result<()>) -> Result<Result<(), Error>> {
    match uploaded.context("the scene's upload failed") {
        Err(error) if is_too_large(&error) => Ok(Err(Error::new(ErrorKind::TooLarge, error))),
        uploaded => uploaded.map(Ok),
    }
}

impl SubmissionResources {
    fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            draw: Commands::new(gpu, Purpose::Draw)?,
            copy: Commands::new(gpu, Purpose::Copy)?,
            output: RegionOutput::new(gpu)?,
        })
    }
}

impl Task {
    fn new(job: Box<Job>) -> Self {
        let timing = RegionTiming { region: job.region, ..RegionTiming::default() };
        Self { job, timing, pixels_done: 0, last_submitted: None, has_retried: false }
    }

    /// Counts the last strip in full, even if more of its samples are to come.
    fn pixels_submitted(&self) -> u64 {
        let end_of =
            |StripBatch { strip, .. }| pixels_before(strip, self.job.region) + strip.area();
        self.last_submitted.map_or(self.pixels_done, end_of)
    }

    fn ends_strip(&self, batch: StripBatch) -> bool {
        batch.end_sample() == self.job.packet.settings.samples
    }

    fn is_all_submitted(&self) -> bool {
        self.last_submitted.is_some_and(|batch| {
            self.ends_strip(batch) && self.pixels_submitted() == self.job.region.area()
        })
    }

    fn deliver(mut self) -> Event {
        let start = Instant::now();
        self.job.transfer.deliver(self.job.packet.format.bytes(self.job.region.area()));
        let staged = Activity::Stage.since(start);
        self.timing.copy_ms += staged.ms();
        self.timing.spans.push(staged);
        Event::Drawn { ticket: self.job.ticket, timing: Box::new(self.timing), at: Instant::now() }
    }
}
