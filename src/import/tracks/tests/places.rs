//! Coordinates as people write them, and reports that cannot be true.

use super::*;

#[test]
fn every_spelling_gives_the_same_place() {
    let (latitude, longitude) = (-(33.0 + 51.0 / 60.0 + 36.0 / 3600.0), -70.51);
    for (lines, options) in [
        ("lat,lon|-33.86,289.49", ""),
        ("lat,lon|33.86 S,70.51W", ""),
        ("lat;lon|S 33,86\u{b0};W 70,51\u{b0}", ""),
        ("lat,lon|33\u{b0}51'36\"S,70\u{b0}30'36\"W", ""),
        ("lat,lon|33\u{ba} 51\u{2032} 36\u{2033} S,-70\u{b0} 30\u{2019} 36\u{201d}", ""),
        ("lat,lon|S33 51.6,W070 30.6", ""),
        ("lat,lon|-33:51:36,-70d30m36s", ""),
        ("lat,lon|33-51.6S,070-30.6W", ""),
        ("lat,lon|335136S,0703036W", ""),
        ("lat,lon|3351.600S,07030.600W", ""),
        ("lat,ns,lon,ew|3351.600,S,07030.600,W", ""),
        ("lat,dir,lon,dir|3351.600,S,07030.600,W", ""),
        ("lat,lon,lat_dir,lon_dir|33.86,70.51,S,W", ""),
        ("lat,lon,direction|-33.86,-70.51,East", ""),
        ("lat,lon,leg|-33.86,-70.51,E", ""),
        ("lat,lon|-3351.6,-7030.6", ""),
        ("lat,lon,lat_ref,lon_ref|33.86,70.51,South,West", ""),
        ("lat,hemisphere,lon|33.86,S,-70.51", ""),
        ("Latitude (\u{b0}S),Longitude (\u{b0}W)|33.86,70.51", ""),
        ("lat_deg,lat_min,lat_sec,lon_deg,lon_min|-33,51,36,-70,30.6", ""),
        ("latitudeE7,longitudeE7|-338600000,-705100000", ""),
        ("lat,lon|-338600000,-705100000", "--angles e7"),
        ("lat_rad,lon_rad|-0.590968484725,-1.230631655581", ""),
    ] {
        let (tracks, warnings) = opened(lines, options);
        let position = at(&tracks, 0.0)[0].position;
        assert!(position.abs_diff_eq(map::position(longitude, latitude), 1e-8), "{lines}");
        assert_eq!(warnings, "", "{lines}");
    }
    let west = at(&opened("lat,lon|0\u{b0}30'N,-0\u{b0}30'", "").0, 0.0)[0].position;
    assert_eq!(west, map::position(-0.5, 0.5));
}

#[test]
fn numbers_that_are_not_degrees_are_refused() {
    assert_says(&refused("lat,lon|4807,1131|4808,1132"), "TrackOptions::angles ddmm");
    assert_says(
        &refused("lat,lon|1290.5,85.5|-4391.5,270.5|80.5,12.5"),
        "TrackOptions::columns x=NAME",
    );
    assert_says(&refused("lat,lon|151.2,-33.8|18.4,-33.9"), "swapped");
}

#[test]
fn a_stray_letter_costs_only_its_own_row() {
    let rows = "lat,ns,lon,ew|33,S,70,W|33,S,70.1,W|33,X,70,W|33,S,70.2,W|33,S,70.3,W";
    let (tracks, warnings) = opened(rows, "");
    assert!(tracks.bounds().max.truncate().max_element() < 0.0);
    assert_says(&warnings, "1 row without a usable position, on line 4");
}

#[test]
fn a_direction_of_travel_is_no_hemisphere() {
    for lines in [
        "lat,lon,direction|50,7,E|50,7,W",
        "lon,lat,direction|7,50,North|7,50,South",
        "lat,lon,ns_bound,ew_bound|50,7,N,E|50,7,S,W",
    ] {
        assert_eq!(at(&opened(lines, "").0, 0.0)[1].position, map::position(7.0, 50.0), "{lines}");
    }
}

#[test]
fn two_fixes_of_one_moment_get_a_warning_only_if_far_apart() {
    for (latitude, is_far) in [(50.00001, false), (50.001, true)] {
        let (_, warnings) = opened(&format!("id,t,lat,lon|1,0,50,1|1,0,{latitude},1"), "");
        assert_eq!(warnings.contains("elsewhere at the same moment"), is_far);
    }
}

#[test]
fn a_report_without_a_fix_is_left_out() {
    for place in ["0,0", "0.000,-0.0", "91,181", "999,999", "-999,-999", "50,181"] {
        let lines = format!("id,timestamp,lat,lon|1,0,{place}|1,60,50,1|1,120,50.05,1.1");
        let (tracks, warnings) = opened(&lines, "");
        assert_eq!((tracks.bounds().min, tracks.duration()), (map::position(1.0, 50.0), 60.0));
        assert_says(&warnings, "on line 2");
    }
    assert_eq!(opened("lat,lon|50,1|0,0|51,1", "").0.target_count(), 2);
    let (crossing, warnings) = opened("id,t,lat,lon|1,0,0,-0.01|1,60,0,0|1,120,0.01,0", "");
    assert_eq!((at(&crossing, 60.0)[0].position, &*warnings), (DVec3::ZERO, ""));
}

fn route(name: &str, longitudes: &[f64]) -> (Tracks, String) {
    let row = |(step, longitude): (usize, &f64)| format!("|1,{},10,{longitude}", 60 * step);
    let rows: String = longitudes.iter().enumerate().map(row).collect();
    opened(&format!("{name},time,lat,lon{rows}"), "")
}

#[test]
fn an_impossible_jump_is_left_out_if_the_other_reports_agree() {
    let (_, warnings) =
        opened("mmsi,time,lat,lon|1,0,32.08,-81.03|1,60,36.87,-76.35|1,120,32.081,-81.035", "");
    assert_says(&warnings, "impossible jump, such as 684 km in 60 s, on line 3");
    for longitudes in [
        &[20.0, 29.0, 20.0, 20.0][..],
        &[29.0, 20.0, 20.0, 20.0],
        &[20.0, 20.0, 20.0, 29.0],
        &[20.0, 20.0, 29.0, 29.0, 20.0, 20.0],
        &[20.0, 20.0, 20.3, 20.0],
    ] {
        let (tracks, warnings) = route("mmsi", longitudes);
        assert_eq!(tracks.bounds().max.x, 20.0, "{longitudes:?}");
        assert_says(&warnings, "impossible jump");
    }
    let (moved, warnings) = route("id", &[20.0, 20.0, 20.0, 29.0, 29.0, 29.0]);
    assert_eq!(moved.bounds().max.x, 29.0);
    assert_says(&warnings, "jumps impossibly far on line 5");
}

#[test]
fn aircraft_satellites_and_the_date_line_are_no_jumps() {
    assert_eq!(route("icao24", &[20.0, 20.15, 20.3, 20.15]).1, "");
    assert_eq!(route("id", &[20.0, 24.0, 28.0, 32.0, 36.0]).1, "");
    assert_eq!(route("mmsi", &[179.99, -179.99, 179.99]).1, "");
}
