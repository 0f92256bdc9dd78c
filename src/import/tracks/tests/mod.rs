mod columns;
mod places;
mod presence;
mod times;

use clap::Parser;

use super::*;
use crate::{
    import::testing::*,
    scene::tracks::{Compass, Targets},
};

const SHIPS: &str = "\
MMSI,BaseDateTime,LAT,LON,COG,Heading,VesselType
1,2022-01-03T00:00:10,10.5,179.5,90.5,350,70
2,2022-01-03T00:00:20,-5.25,20.5,45.5,511,31
1,2022-01-03T00:01:50,10.5,-179.5,90.5,10,70
3,2022-01-03T00:00:30,0.5,0.5,360,511,
";

fn tracks_of(text: &str) -> Tracks {
    load_one("tracks.csv", text).tracks.unwrap()
}

fn load_as(text: &str, options: &TrackOptions) -> Result<Tracks> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, text)?;
    Ok(load(file.path(), options)?.tracks.unwrap())
}

/// Reads a file whose lines are parted by `|`, with options as they are typed.
fn read(lines: &str, options: &str) -> Result<Scene> {
    #[derive(Parser)]
    struct Command {
        #[command(flatten)]
        options: TrackOptions,
    }
    let command = Command::parse_from(["test"].into_iter().chain(options.split_whitespace()));
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, lines.replace('|', "\n"))?;
    load(file.path(), &command.options)
}

/// The targets of a file that must open, and its warnings in one text.
fn opened(lines: &str, options: &str) -> (Tracks, String) {
    let scene = read(lines, options).unwrap_or_else(|error| panic!("{lines}: {error:#}"));
    (scene.tracks.unwrap(), scene.warnings.join("; "))
}

fn refused(lines: &str) -> String {
    read(lines, "").map_or_else(|error| format!("{error:#}"), |_| format!("{lines} was read"))
}

fn at(tracks: &Tracks, time: f64) -> Targets {
    tracks.targets_at(time, Compass::MAP)
}

/// Unknown headings are NaN, which equals nothing.
fn printed(tracks: &Tracks) -> String {
    format!("{:?} {}", at(tracks, 30.0), tracks.duration())
}

#[test]
fn reports_play_back_the_short_way_round() {
    let tracks = tracks_of(SHIPS);
    assert_eq!((tracks.target_count(), tracks.duration()), (3, 100.0));
    for (time, longitude, heading) in
        [(0.0, 179.5, 350.0), (75.0, 180.25, 365.0), (1e6, -179.5, 10.0)]
    {
        let ship = at(&tracks, time)[0];
        assert_eq!((ship.position.x, ship.heading), (longitude, heading));
    }
    let line_at = |time| tracks.row_of(0, time).map(|(table, row)| table.line(row));
    assert_eq!([line_at(99.0), line_at(100.0)], [Some(2), Some(4)]);
}

#[test]
fn an_unknown_heading_falls_to_the_course_and_then_to_the_way_it_moves() {
    let ships = at(&tracks_of(SHIPS), 0.0);
    assert!(ships[1].heading == 45.5 && ships[2].heading.is_nan());
    let walker = tracks_of("id,t,lat,lon\na,0,0,0\na,10,0,-1\n");
    assert_eq!([0.0, 20.0].map(|time| at(&walker, time)[0].heading), [-90.0; 2]);
}

#[test]
fn files_as_people_save_them_give_the_same_targets() {
    let clean = printed(&tracks_of(SHIPS));
    for saved in [
        SHIPS.replace(',', ";").replace('.', ","),
        SHIPS.replace(',', "\t").replace('\n', "\r\n"),
        format!("\u{feff}Ships seen today\n\n{}", SHIPS.replace('\n', "\n,,,,,,\n\n")),
        SHIPS.to_lowercase(),
        SHIPS.replace("2022-01-03T", "03/01/2022 "),
        SHIPS.replace("2022-01-03T", "3 Jan 2022 "),
        SHIPS.replace("BaseDateTime", "Date,Time").replace("03T", "03,"),
        SHIPS.replace("LAT,LON", "GPS Latitude (deg),gpsLongitude"),
    ] {
        assert_eq!(printed(&tracks_of(&saved)), clean, "{saved}");
    }
}

#[test]
fn rows_without_a_position_or_time_are_counted_by_line() {
    let text = format!("{SHIPS}4,2022-01-03,91,181\n\n5,2022-01-03,,3\n6,soon,1,1\n");
    let scene = load_one("tracks.csv", text);
    assert_says(&scene.warnings[0], "left out 2 rows without a usable position, on lines 6, 8");
    assert_says(&scene.warnings[1], "left out 1 row without a usable time, on line 9");
    assert_eq!(scene.tracks.unwrap().target_count(), 3);
}

#[test]
fn refusals_name_the_cause_and_the_remedy() {
    for (text, expected) in [
        ("north,east\n1,2\n", "TrackOptions::columns lon=NAME; its columns are north, east"),
        ("lat,lon\n", "no rows"),
        ("lat,lon\n95,2\n", "no row has a usable position: on line 2"),
        ("id,time,lat,lon\n1,noon,1,2\n", "no row has a usable time: on line 2, `time` is `noon`"),
    ] {
        assert_says(&refusal("tracks.csv", text), expected);
    }
    let types: String = (0..5000).map(|kind| format!("1,2,t{kind}\n")).collect();
    assert_says(&refusal("t.csv", format!("lat,lon,type\n{types}")), "5000 different values");
    survives_damage(&[("tracks.csv", SHIPS.as_bytes())], 0);
}

#[test]
fn an_option_names_columns_or_leaves_them_out() {
    let choose = |choices: &[&str]| {
        let columns = choices.iter().map(|choice| choice.parse().unwrap()).collect();
        load_as(SHIPS, &TrackOptions { columns, ..TrackOptions::default() })
    };
    assert_eq!(choose(&["id="]).unwrap().target_count(), 4);
    let flat = choose(&["x=lat", "y=COG"]).unwrap();
    assert_eq!(
        (flat.space, at(&flat, 0.0)[0].position),
        (Space::Scene, DVec3::new(10.5, 90.5, 0.0))
    );
    assert_says(&choose(&["lat=north"]).unwrap_err().to_string(), "no column `north`");
}

#[test]
fn a_guess_keeps_to_one_family_of_columns_and_says_so() {
    let scene = load_one("t.csv", "end_lon,start_lat,end_lat,start_lon\n1,0,3,4\n");
    assert_says(&scene.warnings.concat(), "took `start_lat` for lat");
    assert_eq!(at(&scene.tracks.unwrap(), 0.0)[0].position, DVec3::X * 4.0);
}

#[test]
fn types_and_affiliations_are_sorted_whatever_their_case() {
    let tracks = tracks_of("x,y,type,side\n0,0,Plane,HOSTILE\n1,0,barge,\n2,0,plane,hostile\n");
    let names: Vec<_> = tracks.symbols.iter().map(|symbol| symbol.name.as_str()).collect();
    assert_eq!((names, tracks.affiliations.len()), (vec!["barge", "Plane"], 2));
    let targets = at(&tracks, 0.0);
    let classes = [0, 1, 2].map(|index| (targets[index].kind, targets[index].affiliation));
    assert_eq!(classes, [(1, 1), (0, 0), (1, 1)]);
}

#[test]
fn own_symbols_come_from_a_folder_or_the_pages_of_an_atlas() {
    let folder = tempfile::tempdir().unwrap();
    for (name, page) in [("page2.png", 2), ("page10.png", 10)] {
        let cells = |x: u32, y: u32| image::Rgba([page, (x / 4) as u8, (y / 4) as u8, 255]);
        image::RgbaImage::from_fn(8, 8, cells).save(folder.path().join(name)).unwrap();
    }
    let corner = |kind: &str, symbol_cell| {
        let symbols = vec![folder.path().to_owned()];
        let options = TrackOptions { symbols, symbol_cell, ..TrackOptions::default() };
        let tracks = load_as(&format!("x,y,type\n0,0,{kind}\n"), &options)?;
        anyhow::Ok(tracks.symbols[0].image[(0, 0)].0)
    };
    assert_eq!(corner("PAGE10", None).unwrap(), [10, 0, 0, 255]);
    assert_eq!(corner("6", Some(4)).unwrap(), [10, 0, 1, 255]);
    assert_says(
        &format!("{:#}", corner("0", Some(5)).unwrap_err()),
        "check TrackOptions::symbol_cell",
    );
}

#[test]
fn merged_files_share_one_clock_and_keep_their_symbols() {
    let mut tracks = tracks_of(SHIPS);
    tracks.merge(tracks_of("id,time,lat,lon,type\nx,2022-01-03 00:00:00,1,2,plane\n"));
    assert_eq!((tracks.target_count(), tracks.duration()), (4, 110.0));
    assert_eq!(Some(at(&tracks, 0.0)[3].kind), tracks.kind("plane"));
}
