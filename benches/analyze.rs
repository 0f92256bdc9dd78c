//! The analyser on planted bottlenecks. Name `speed`, `searches` or `accuracy` to run only that.

#[path = "../src/analyze/tests/planted.rs"]
mod planted;

use std::time::Instant;

use fastrand::Rng;
use planted::{Plant, Shape};
use splitframe::testing::{
    Table,
    analyze::{Analysis, ColumnRoles, Finding, Samples, SearchOptions, Seeding, analyze},
};

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, part) in [("speed", speed as fn()), ("searches", searches), ("accuracy", accuracy)] {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            part();
        }
    }
}

fn plant(shape: Shape, seed: u64, rows: usize) -> (Vec<Plant>, String) {
    let mut rng = Rng::with_seed(9000 + seed);
    let plants = shape.plant(&mut rng);
    let csv = planted::csv(&plants, 12, rows, &mut rng);
    (plants, csv)
}

fn read(csv: &str) -> Samples {
    Samples::from_table(&Table::parse(csv.as_bytes()).unwrap(), &ColumnRoles::default()).unwrap()
}

fn speed() {
    let (_, csv) = plant(Shape::Four, 0, 1_000_000);
    let start = Instant::now();
    let table = Table::parse(csv.as_bytes()).unwrap();
    (0..table.names().len()).for_each(|column| drop(table.numbers(column).unwrap()));
    println!("1,000,000 rows of 13 columns to numbers: {:.2?}", start.elapsed());

    let (_, csv) = plant(Shape::Four, 0, 150_000);
    let start = Instant::now();
    let findings = analyze(&read(&csv), &SearchOptions::default()).to_string();
    let (time, threads) = (start.elapsed(), rayon::current_num_threads());
    println!("150,000 rows of 12 settings, population 200, {threads} threads: {time:.1?}");
    println!("{findings}");
}

fn searches() {
    println!(
        "Four regions, 5,000 rows: first and last fitness, and generations to 99% of the best"
    );
    println!("seed  greedy    guided: first   last  to 99%    random: first   last  to 99%");
    let mut sums = [0.0; 7];
    let print = |label: &str, [greedy, a, b, c, d, e, f]: [f64; 7]| {
        println!("{label:4} {greedy:7.3} {a:16.3} {b:6.3} {c:7.1} {d:16.3} {e:6.3} {f:7.1}");
    };
    for seed in 0..10 {
        let samples = read(&plant(Shape::Four, seed, 5000).1);
        let [guided, random] = [Seeding::Guided, Seeding::Random].map(|seeding| {
            analyze(&samples, &SearchOptions { seed, seeding, ..SearchOptions::default() })
        });
        let goal = 0.99 * guided.partition.fitness.max(random.partition.fitness);
        let [[a, b, c], [d, e, f]] = [&guided, &random].map(|Analysis { generations, .. }| {
            let short = generations.iter().take_while(|one| one.best < goal).count();
            [generations[0].best, generations[generations.len() - 1].best, short as f64]
        });
        let row = [guided.greedy_fitness, a, b, c, d, e, f];
        sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
        print(&seed.to_string(), row);
    }
    print("mean", sums.map(|sum| sum / 10.0));
    println!("genetic over greedy: {:.3}x\n", sums[2] / sums[0]);
}

fn accuracy() {
    println!("20 seeds of 5,000 rows for each shape");
    println!("shape   exactly the planted regions   genetic over greedy: mean  least");
    for shape in Shape::ALL {
        let run = |seed| {
            let (plants, csv) = plant(shape, seed, 5000);
            let samples = read(&csv);
            let analysis = analyze(&samples, &SearchOptions { seed, ..SearchOptions::default() });
            let genetic = analysis.generations.last().map_or(0.0, |last| last.best);
            let is_right = planted::are_found(&plants, &analysis.summary().regions);
            (u32::from(is_right), genetic / analysis.greedy_fitness)
        };
        let (hits, ratios): (Vec<u32>, Vec<f64>) = (0..20).map(run).unzip();
        let (hits, mean) = (hits.iter().sum::<u32>(), ratios.iter().sum::<f64>() / 20.0);
        let least = ratios.into_iter().fold(f64::INFINITY, f64::min);
        println!("{:7} {hits:27} {mean:27.3} {least:6.3}", format!("{shape:?}"));
    }
}
