mod planted;

use fastrand::Rng;
use planted::Shape;

use super::*;
use crate::table::Table;

fn samples(csv: &str, columns: &ColumnRoles) -> anyhow::Result<Samples> {
    Samples::from_table(&Table::parse(csv.as_bytes())?, columns)
}

fn read(csv: &str) -> Samples {
    samples(csv, &ColumnRoles::default()).unwrap()
}

fn quick(seed: u64) -> SearchOptions {
    SearchOptions { seed, population: 60, ..SearchOptions::default() }
}

/// A table with `header`, whose rows are made from their index and two random fractions.
fn table(header: &str, row: impl Fn(usize, f64, f64) -> String) -> String {
    let mut rng = Rng::with_seed(1);
    let rows = (0..600).map(|index| row(index, rng.f64(), rng.f64()));
    [header.to_owned()].into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}

fn sentences(csv: &str) -> Vec<String> {
    let samples = read(csv);
    analyze(&samples, &quick(1)).summary().regions.into_iter().map(|found| found.sentence).collect()
}

#[test]
fn finds_planted_bottlenecks_in_19_of_20_seeds() {
    let miss = |seed: u64| {
        let mut rng = Rng::with_seed(1000 + seed);
        let plants = Shape::ALL[seed as usize % Shape::ALL.len()].plant(&mut rng);
        let samples = read(&planted::csv(&plants, 7, 3000, &mut rng));
        let analysis = analyze(&samples, &SearchOptions { seed, ..SearchOptions::default() });
        let regions = analysis.summary().regions;
        assert_eq!(regions.iter().map(|region| region.samples).sum::<usize>(), 3000);
        (!planted::are_found(&plants, &regions)).then(|| format!("seed {seed}:\n{analysis}"))
    };
    let misses: Vec<String> = (0..20).filter_map(miss).collect();
    assert!(misses.len() <= 1, "{}", misses.join("\n"));
}

#[test]
fn finds_nothing_in_noise() {
    for seed in 0..20 {
        let rows = [50, 100, 300, 1000][seed as usize % 4];
        let samples = read(&planted::csv(&[], 6, rows, &mut Rng::with_seed(1000 + seed)));
        let analysis = analyze(&samples, &quick(seed));
        assert!(analysis.summary().regions.iter().all(|region| region.bottlenecks.is_empty()));
        assert!(analysis.to_string().contains("supports no finding"), "{analysis}");
    }
}

#[test]
fn a_seed_gives_one_result_on_any_number_of_threads() {
    let mut rng = Rng::with_seed(1);
    let samples = read(&planted::csv(&Shape::Three.plant(&mut rng), 6, 1500, &mut rng));
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| analyze(&samples, &quick(7)))
    });
    assert_eq!(one.summary(), three.summary());
    assert_ne!(one.summary(), analyze(&samples, &quick(8)).summary());
}

#[test]
fn costs_that_simply_add_are_not_partitioned() {
    let pair = table("a,b,frame_ms", |_, a, b| format!("{a},{b},{}", 1.05 * a + b));
    assert_eq!(sentences(&pair), ["Across all samples, the bottlenecks are a and b."]);
    let single = table("a,b,frame_ms", |_, a, b| format!("{a},{b},{}", a + 4.0 * b));
    assert_eq!(sentences(&single), ["Across all samples, the bottleneck is b."]);
}

#[test]
fn text_and_empty_cells_can_bound_a_region() {
    for (off, on, conditions) in [
        ("forward", "deferred", ["mode is forward", "mode is deferred"]),
        ("", "4", ["mode is empty", "mode = 4"]),
    ] {
        let csv = table("mode,a,b,frame_ms", |row, a, b| match row % 2 {
            0 => format!("{off},{a},{b},{a}"),
            _ => format!("{on},{a},{b},{}", b + 0.2),
        });
        let expected = [0, 1]
            .map(|i| format!("Where {}, the bottleneck is {}.", conditions[i], ["a", "b"][i]));
        assert_eq!(sentences(&csv), expected);
    }
}

#[test]
fn three_equal_costs_are_no_bottleneck() {
    let samples = read(&table("a,b,c,frame_ms", |row, a, b| {
        let c = (row % 25) as f64 / 25.0;
        format!("{a},{b},{c},{}", a + b + c)
    }));
    let one_region = SearchOptions { weights: "0,0,1,0".parse().unwrap(), ..quick(1) };
    let findings = analyze(&samples, &one_region).to_string();
    assert!(findings.starts_with("Across all samples, no setting stands out"), "{findings}");
}

#[test]
fn hitches_do_not_hide_a_bottleneck() {
    let csv = table("a,b,frame_ms", |row, a, b| {
        format!("{a},{b},{}", if row % 100 == 0 { 500.0 } else { 10.0 + 5.0 * b })
    });
    assert_eq!(sentences(&csv), ["Across all samples, the bottleneck is b."]);
    assert!(read(&csv).notes[0].starts_with("6 outlying times"));
}

#[test]
fn says_where_nothing_matters() {
    let csv = table("vsync,a,frame_ms", |row, a, _| match row % 2 {
        0 => format!("0,{a},{}", 10.0 * a),
        _ => format!("1,{a},16.7"),
    });
    let expected = [
        "Where vsync = 0, the bottleneck is a.",
        "Where vsync = 1, no other setting moves frame_ms much.",
    ];
    assert_eq!(sentences(&csv), expected);
    let constant = table("a,frame_ms", |_, a, _| format!("{a},16.7"));
    assert_eq!(sentences(&constant), ["Across all samples, the data supports no finding."]);
}

#[test]
fn leaves_out_what_is_not_a_setting() {
    let csv = table("frame,a,gpus,label,shade_ms,gpuTime,frame_ms", |row, a, b| match row {
        7 => format!("{row},oops,1,x,1,1,1"),
        8 => format!("{row},{a},1,x,1,1,"),
        _ => format!("{row},{a},1,run {row},{b},{b},{}", a + b),
    });
    let names =
        |samples: &Samples| samples.settings.iter().map(|s| s.name.clone()).collect::<Vec<_>>();
    let (usual, notes) = (read(&csv), read(&csv).notes.join("\n"));
    assert_eq!((names(&usual), usual.times.len()), (vec!["a".to_owned()], 598));
    for expected in ["`frame`", "`gpus`", "`label`", "`shade_ms`, `gpuTime`", "line 9,", "line 10,"]
    {
        assert!(notes.contains(expected), "{expected}: {notes}");
    }
    let named = ColumnRoles { settings: vec!["Shade MS".to_owned()], ..ColumnRoles::default() };
    assert_eq!(names(&samples(&csv, &named).unwrap()), ["shade_ms"]);
}

#[test]
fn unusable_tables_get_a_remedy() {
    let wide = (0..65).map(|column| format!("s{column},")).collect::<String>() + "frame_ms";
    for (csv, expected) in [
        ("a,b\n1,2\n".to_owned(), "no column `frame_ms`; name one with --target"),
        ("a,frame_time\n1,2\n".to_owned(), "the nearest is `frame_time`; name one with --target"),
        ("a,frame_ms\n1,2\n".to_owned(), "at least 50"),
        ("a,frame_ms\n1,slow\n".to_owned(), "`slow` on line 2"),
        (table("a,frame_ms", |_, a, _| format!("1,{a}")), "no setting varies"),
        (table(&wide, |_, _, _| ["1"; 66].join(",")), "the limit is 64"),
    ] {
        let message = samples(&csv, &ColumnRoles::default()).err().unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn names_stay_text_in_the_report() {
    let csv = table("<u>mode,a'<u>,b&lt,<u>_ms,frame_ms", |row, a, b| match row % 2 {
        0 => format!("<u>1,{a},{b},1,{a}"),
        _ => format!("<u>2,{a},{b},1,{b}"),
    });
    let html = analyze(&read(&csv), &quick(1)).to_html("<u>.csv");
    assert!(!html.contains("<u>") && !html.contains("b&lt"));
    assert!(html.contains("&#60;u&#62;mode is &#60;u&#62;1") && html.contains("<polyline"));
}
