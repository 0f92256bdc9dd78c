//! The two threads of one GPU: one records and submits, and one waits for the submissions.

use std::{
    panic::{self, AssertUnwindSafe},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use crossbeam::channel::{self, Receiver, Sender};

use super::{
    messages::{Event, Order},
    submitter::Submitter,
};
use crate::gpu::{Completion, Gpu};

pub struct Worker {
    orders: Sender<Order>,
    gpu: Gpu,
    thread: JoinHandle<()>,
}

impl Worker {
    /// A submission that takes longer than `timeout`, and far longer than any before it, has hung.
    pub fn spawn(
        gpu: &Gpu,
        timeout: Option<Duration>,
        report: impl Fn(Event) + Send + 'static,
    ) -> Result<Self> {
        let (orders, inbox) = channel::unbounded();
        let (completions, waiting) = channel::unbounded();
        let (finished, name) = (orders.clone(), format!("gpu {}", gpu.adapter().index));
        let waiter = thread::Builder::new()
            .name(format!("{name} wait"))
            .spawn(move || wait(&waiting, &finished, timeout))?;
        let owned = gpu.clone();
        let thread = thread::Builder::new().name(name).spawn(move || {
            let mut submitter = Submitter::new(owned, completions, timeout);
            let ended = panic::catch_unwind(AssertUnwindSafe(|| submitter.run(&inbox, &report)));
            if let Err(error) = ended.unwrap_or_else(|_| Err(anyhow!("its thread panicked"))) {
                report(Event::Failed(error));
            }
            drop(submitter);
            let _ = waiter.join();
        })?;
        Ok(Self { orders, gpu: gpu.clone(), thread })
    }

    /// A worker that has failed ignores orders; its failure is already on the way.
    pub fn send(&self, order: Order) {
        let _ = self.orders.send(order);
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.send(Order::Stop);
        // Not a join: a hung device's thread may be stuck in its driver for good.
        while !self.thread.is_finished() && !self.gpu.is_abandoned() {
            thread::sleep(Duration::from_micros(200));
        }
    }
}

/// Blocks on each submission in turn, so that the worker itself can always take orders.
fn wait(completions: &Receiver<Completion>, finished: &Sender<Order>, timeout: Option<Duration>) {
    let mut slowest = Duration::ZERO;
    for completion in completions {
        let start = Instant::now();
        let ended = completion.wait(timeout.map(|timeout| timeout.max(10 * slowest)));
        slowest = slowest.max(start.elapsed());
        let _ = finished.send(Order::Finished(ended.map(|()| Instant::now())));
    }
}
