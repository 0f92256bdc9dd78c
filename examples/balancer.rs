//! Plugs in a balancer that cuts frames into columns, and widens those that finish early.

use splitframe::{
    balance::{Balancer, Member, Request},
    import,
    render::PackedScene,
    split::{Engine, Options, Script},
    timing::FrameTiming,
    view::{Rect, Size},
};

#[derive(Default)]
struct Columns {
    /// Each GPU's columns per millisecond in the last frame.
    rates: Vec<(usize, f64)>,
}

impl Balancer for Columns {
    fn split(&mut self, request: &Request) -> Vec<Rect> {
        let Size { width, height } = request.view.size;
        let rate = |member: &Member| {
            self.rates.iter().find(|(gpu, _)| *gpu == member.gpu).map_or(1.0, |&(_, rate)| rate)
        };
        let total: f64 = request.members.iter().map(rate).sum();
        // Every GPU has one column for certain, and the rest go by rate.
        let spare = f64::from(width.saturating_sub(request.members.len() as u32));
        let (mut left, mut sum) = (0, 0.0);
        let column = |(count, member)| {
            sum += rate(member);
            let right = count + (spare * sum / total).round() as u32;
            Rect::between([std::mem::replace(&mut left, right), 0], [right, height])
        };
        (1..).zip(request.members).map(column).collect()
    }

    fn observe(&mut self, timing: &FrameTiming, _: &[Member]) {
        let regions = timing.regions.iter();
        self.rates =
            regions.map(|it| (it.gpu, f64::from(it.region.width) / it.busy_ms())).collect();
    }
}

fn main() -> anyhow::Result<()> {
    let scene = import::load_all(&["demo:statues".into()], Some(100_000))?;
    let script = Script::of(&scene);
    let mut engine = Engine::new(Options::default())?;
    engine.load(PackedScene::new(scene)?)?;
    engine.set_balancer(Columns::default);

    let requests =
        (0..10).map(|frame| script.request(Size::new(640, 360), f64::from(frame) / 60.0));
    engine.stream(requests, false, |frame| {
        for part in &frame.timing.regions {
            print!(
                "GPU {}: {:3} columns in {:6.1} ms   ",
                part.gpu,
                part.region.width,
                part.busy_ms()
            );
        }
        println!();
        Ok(())
    })
}
