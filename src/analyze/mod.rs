//! Finds which settings are the bottleneck, and where, in a table of settings and frame times.
//!
//! One random forest (`forest`) learns the times. What it loses when a setting is shuffled is
//! worked out once for each row (`losses`), so any region of the settings can be judged by adding
//! up its rows (`judge`). A greedy and a genetic search then look for the partition whose regions
//! have the clearest bottlenecks. The result depends on the seed, never on the number of threads.

mod findings;
mod forest;
mod genetic;
mod judge;
mod losses;
mod partition;
mod region;
mod report;
mod samples;
mod setting;
#[cfg(test)]
mod tests;

use fastrand::Rng;

pub use findings::{Analysis, Finding};
pub use genetic::{Generation, SearchOptions, Seeding};
pub use judge::{Conclusion, Weights};
pub use losses::Accuracy;
pub use partition::Partition;
pub use samples::{ColumnRoles, Samples};

use {forest::Forest, judge::Judge, losses::Losses};

pub fn analyze<'a>(samples: &'a Samples, options: &SearchOptions) -> Analysis<'a> {
    let mut rng = Rng::with_seed(options.seed);
    let losses = Losses::measure(samples, &Forest::grow(samples, &mut rng), &mut rng);
    let (judge, accuracy) = (Judge::new(samples, &losses, options.weights), losses.accuracy);
    let greedy = partition::greedy(&judge).decode(&judge);
    let (greedy_fitness, mut partition, mut generations) = (greedy.fitness, greedy, Vec::new());
    if accuracy.supports_findings() {
        let evolved;
        (evolved, generations) = genetic::search(&judge, options, &mut rng);
        if evolved.fitness >= greedy_fitness {
            partition = evolved;
        }
    }
    Analysis { samples, accuracy, partition, greedy_fitness, generations }
}
