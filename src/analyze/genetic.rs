//! The genetic search for the fittest partition.

use fastrand::Rng;
use rayon::prelude::*;

use super::{
    Weights,
    judge::{Conclusion, Judge, Judged},
    partition::{CUT_PLACES, Chromosome, GENES, Partition, children},
    region::{BinRange, RegionCut},
};

/// A population may settle with its first cut on the wrong setting, and seldom recovers.
const RUNS: usize = 3;
const MAX_GENERATIONS: usize = 200;
/// The search has settled when this many generations have gained less than [`SETTLED_GAIN`].
const PATIENCE: usize = 40;
const SETTLED_GAIN: f64 = 0.001;
const MUTATION_CHANCE: f64 = 0.7;
/// A deviation in fitness at which a population, or a pair of parents, counts as wholly diverse.
const WIDE_SPREAD: f64 = 0.1;

#[derive(Clone, Copy, Debug)]
pub struct SearchOptions {
    pub seed: u64,
    /// At least two.
    pub population: usize,
    pub seeding: Seeding,
    pub weights: Weights,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self { seed: 1, population: 200, seeding: Seeding::Guided, weights: Weights::default() }
    }
}

/// How new cuts are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Seeding {
    /// On important settings, and near the middle
    Guided,
    /// On any setting, anywhere
    Random,
}

/// The fitness of one generation.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Generation {
    pub best: f64,
    pub mean: f64,
}

/// The fittest partition of several runs, and the history of the run that found it.
pub(super) fn search(
    judge: &Judge,
    options: &SearchOptions,
    rng: &mut Rng,
) -> (Partition, Vec<Generation>) {
    let runs = (0..RUNS).map(|_| evolve(judge, options, rng));
    runs.max_by(|a, b| a.0.fitness.total_cmp(&b.0.fitness)).expect("there is at least one run")
}

fn evolve(judge: &Judge, options: &SearchOptions, rng: &mut Rng) -> (Partition, Vec<Generation>) {
    let breeder = Breeder { judge, seeding: options.seeding };
    // Every individual has its own generator, so threads may make them in any order.
    let mut forks = || (0..options.population).map(|_| rng.fork()).collect::<Vec<_>>();
    let seed = |mut rng| {
        let mut chromosome = Chromosome::default();
        breeder.sprout(&mut chromosome, 0, &judge.root(), &mut rng);
        chromosome
    };
    let mut individuals: Vec<_> = forks().into_par_iter().map(seed).collect();
    let mut history = Vec::new();
    loop {
        let population = Population::rate(individuals, judge);
        history.push(population.generation);
        let fittest = population.fittest();
        if history.len() == MAX_GENERATIONS || has_settled(&history) {
            return (fittest.decode(judge), history);
        }
        let progress = history.len() as f64 / MAX_GENERATIONS as f64;
        let breed = |mut rng| breeder.breed(&population, progress, &mut rng);
        individuals = forks().into_par_iter().map(breed).collect();
        individuals[0] = fittest;
    }
}

fn has_settled(history: &[Generation]) -> bool {
    let mut back = history.iter().rev();
    let (now, then) = (back.next(), back.nth(PATIENCE - 1));
    now.zip(then).is_some_and(|(now, then)| now.best - then.best < SETTLED_GAIN)
}

struct Population {
    individuals: Vec<Chromosome>,
    fitness: Vec<f64>,
    generation: Generation,
    deviation: f64,
    wheel: Roulette,
}

impl Population {
    fn rate(individuals: Vec<Chromosome>, judge: &Judge) -> Self {
        let fitness: Vec<f64> =
            individuals.par_iter().map(|one| one.decode(judge).fitness).collect();
        let count = fitness.len() as f64;
        let mean = fitness.iter().sum::<f64>() / count;
        let deviation =
            (fitness.iter().map(|one| (one - mean).powi(2)).sum::<f64>() / count).sqrt();
        let generation = Generation { best: fitness.iter().copied().fold(0.0, f64::max), mean };
        // Slots are sized in deviations from the mean, as fitnesses differ by only a few percent.
        let slot = |one: &f64| (1.0 + (one - mean) / deviation.max(1e-9)).clamp(0.2, 4.0);
        let wheel = Roulette::new(fitness.iter().map(slot));
        Self { individuals, fitness, generation, deviation, wheel }
    }

    fn fittest(&self) -> Chromosome {
        let index = self.fitness.iter().position(|&fitness| fitness == self.generation.best);
        self.individuals[index.unwrap_or_default()]
    }
}

/// Crossover is likelier early, in a diverse population, and between unlike parents.
fn crossover_chance(progress: f64, deviation: f64, difference: f64) -> f64 {
    let diversity = |spread: f64| (spread.abs() / WIDE_SPREAD).min(1.0);
    0.3 + 0.2 * ((1.0 - progress) + diversity(deviation) + diversity(difference))
}

struct Breeder<'a> {
    judge: &'a Judge<'a>,
    seeding: Seeding,
}

impl Breeder<'_> {
    fn breed(&self, population: &Population, progress: f64, rng: &mut Rng) -> Chromosome {
        let [mother, father] = [(); 2].map(|()| population.wheel.spin(rng));
        let difference = population.fitness[mother] - population.fitness[father];
        let mut child = population.individuals[mother];
        if rng.f64() < crossover_chance(progress, population.deviation, difference) {
            let (node, judged) = self.pick_node(&child, rng);
            child.graft(node, &judged.region, &population.individuals[father], node, self.judge);
        }
        if rng.f64() < MUTATION_CHANCE {
            self.mutate(&mut child, rng);
        }
        child
    }

    fn mutate(&self, chromosome: &mut Chromosome, rng: &mut Rng) {
        let (node, judged) = self.pick_node(chromosome, rng);
        let (mut before, region) = (*chromosome, &judged.region);
        match (before.0[node], rng.u8(..8)) {
            (Some(cut), 0..4) => {
                before.0[node] = Some(nudge(cut, region.0[cut.setting], rng));
                chromosome.graft(node, region, &before, node, self.judge);
            }
            // One side's subtree takes over the whole region.
            (Some(_), 4) => {
                chromosome.graft(node, region, &before, children(node)[rng.usize(..2)], self.judge);
            }
            // A cut goes above the subtree, which is repeated on both sides. Taking that cut from
            // the tree itself changes the order of cuts, which no small step could.
            (Some(_), kind @ 5..7) => {
                let cut = match kind {
                    5 => rng.choice(before.0.iter().flatten().collect::<Vec<_>>()).copied(),
                    _ => self.draw_cut(&judged, node, rng),
                };
                let Some(sides) = cut.and_then(|cut| self.judge.split(region, cut)) else { return };
                chromosome.0[node] = cut;
                for (child, side) in children(node).into_iter().zip(sides) {
                    chromosome.graft(child, &side.region, &before, node, self.judge);
                }
            }
            _ => self.sprout(chromosome, node, &judged, rng),
        }
    }

    /// Any node that the cuts above it reach, with its region.
    fn pick_node(&self, chromosome: &Chromosome, rng: &mut Rng) -> (usize, Judged) {
        let (mut reached, mut next) = (vec![(0, self.judge.root())], 0);
        while let Some((node, judged)) = reached.get(next) {
            let sides = chromosome.0[*node].and_then(|cut| self.judge.split(&judged.region, cut));
            let sides = children(*node).into_iter().zip(sides.into_iter().flatten());
            reached.extend(sides.filter(|(child, _)| *child < GENES));
            next += 1;
        }
        reached.swap_remove(rng.usize(..reached.len()))
    }

    /// Grows a new subtree at `node`: one cut, and more wherever no bottleneck shows.
    fn sprout(&self, chromosome: &mut Chromosome, node: usize, judged: &Judged, rng: &mut Rng) {
        chromosome.clear(node);
        let Some(cut) = self.draw_cut(judged, node, rng) else { return };
        let Some(sides) = self.judge.split(&judged.region, cut) else { return };
        chromosome.0[node] = Some(cut);
        for (child, side) in children(node).into_iter().zip(sides) {
            if child < GENES
                && matches!(side.appraisal.verdict, Conclusion::Shared | Conclusion::Unclear)
            {
                self.sprout(chromosome, child, &side, rng);
            }
        }
    }

    fn draw_cut(&self, judged: &Judged, node: usize, rng: &mut Rng) -> Option<RegionCut> {
        let depth = (node + 1).ilog2();
        let guided = |weight: f64| if self.seeding == Seeding::Guided { weight } else { 1.0 };
        // The floor leaves every setting a chance, and the root flattens the odds with depth.
        let odds = |importance: &f64| guided((importance + 0.01).powf(1.0 / f64::from(depth + 1)));
        let setting = Roulette::new(judged.appraisal.importances.iter().map(odds)).spin(rng);

        let places = judged.region.0[setting].cut_places(CUT_PLACES);
        let bell = |place: usize| {
            let from_middle = (place + 1) as f64 / (places.len() + 1) as f64 - 0.5;
            guided((-0.5 * (from_middle / 0.25).powi(2)).exp())
        };
        let after = *places.get(Roulette::new((0..places.len()).map(bell)).spin(rng))?;
        Some(RegionCut { setting, after })
    }
}

/// Moves a cut within its span, as often by a few bins as by many.
fn nudge(cut: RegionCut, span: BinRange, rng: &mut Rng) -> RegionCut {
    let reach = (span.bins().count() as f64 / 2.0).powf(rng.f64()) as u8;
    let after = match rng.bool() {
        true => cut.after.saturating_sub(reach).max(span.first),
        false => cut.after.saturating_add(reach).min(span.last.saturating_sub(1)),
    };
    RegionCut { after, ..cut }
}

/// Draws indices with odds in proportion to their weights.
struct Roulette(Vec<f64>);

impl Roulette {
    fn new(weights: impl Iterator<Item = f64>) -> Self {
        let running = weights.scan(0.0, |total, weight| {
            *total += weight;
            Some(*total)
        });
        Self(running.collect())
    }

    fn spin(&self, rng: &mut Rng) -> usize {
        let ball = rng.f64() * self.0.last().unwrap_or(&0.0);
        self.0.partition_point(|&total| total < ball)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crossover_adapts_to_the_population() {
        let usual = crossover_chance(0.5, 0.02, 0.02);
        assert!(crossover_chance(0.1, 0.02, 0.02) > usual);
        assert!(crossover_chance(0.5, 0.06, 0.02) > usual);
        assert!(crossover_chance(0.5, 0.02, -0.06) > usual);
        assert!(crossover_chance(0.0, 1.0, 1.0) < 1.0);
    }

    #[test]
    fn roulette_follows_its_weights() {
        let (wheel, mut rng) = (Roulette::new([1.0, 0.0, 3.0].into_iter()), Rng::with_seed(1));
        let mut hits = [0; 3];
        (0..4000).for_each(|_| hits[wheel.spin(&mut rng)] += 1);
        assert!((900..1100).contains(&hits[0]) && hits[1] == 0, "{hits:?}");
    }
}
