//! Files in which several columns could hold one thing.

use super::*;

/// Two targets with three reports each. `cells` has a row's number, target and report.
fn two_targets(header: &str, cells: impl Fn(u32, u32, u32) -> String) -> (Tracks, String) {
    let row = |row| format!("|{},5{},1.00{}", cells(row, row / 3, row % 3), row / 3, row % 3);
    opened(&format!("{header},lat,lon{}", String::from_iter((0..6).map(row))), "")
}

#[test]
fn the_id_is_the_column_that_groups_the_rows() {
    for names in [
        "id,trajectory_id",
        "id,bus_id",
        "id,track",
        "id,userid",
        "OBJECTID,name",
        "message_id,animal_id",
        "n,unit",
        "n,drone",
        "n,uid",
        "n,imei",
        "id,sensor_id",
    ] {
        let (tracks, _) = two_targets(&format!("{names},t"), |row, target, report| {
            format!("{row},{target},{}", 60 * report)
        });
        assert_eq!((tracks.target_count(), tracks.duration()), (2, 120.0), "{names}");
    }
    let (_, warnings) =
        two_targets("id,trip_id,t", |row, trip, report| format!("{report},{trip},{}", 60 * row));
    assert_eq!(warnings, "took `trip_id` for id; TrackOptions::columns id=id takes the next");
    // Both are on one track at once, so it is a railway's and not a target's.
    let (tracks, warnings) =
        two_targets("track_id,id,t", |_, target, report| format!("7,{target},{}", 60 * report));
    assert_eq!(tracks.target_count(), 2);
    assert_says(&warnings, "took `id` for id; TrackOptions::columns id=track_id");
    // Sightings of two species lie anywhere, so each is a target of its own.
    let sightings = "id,name,t,lat,lon|1,owl,0,5,1|2,owl,9,6,2|3,jay,3,6,1|4,jay,7,5,2";
    let (tracks, warnings) = opened(sightings, "");
    assert_eq!(tracks.target_count(), 4);
    assert_says(&warnings, "took `id` for id; TrackOptions::columns id=name");
    assert_eq!(opened("t,track,lat,lon|0,90,5,1|1,90,5,1.001", "").0.target_count(), 2);
}

#[test]
fn the_time_is_the_column_that_runs() {
    for name in ["start_time", "launch_time", "timestamp"] {
        let (tracks, _) = two_targets(&format!("id,{name},t"), |_, target, report| {
            format!("{target},2024-03-1{target} 10:00,{}", 60 * report)
        });
        assert_eq!(tracks.duration(), 120.0, "{name}");
    }
    for name in ["time_delta", "lap_time", "received_time"] {
        let (tracks, _) = two_targets(&format!("id,{name},t"), |row, target, report| {
            format!("{target},{row},{}", 60 * report)
        });
        assert_eq!(tracks.duration(), 120.0, "{name}");
    }
    let (warm, warnings) = two_targets("id,T,gps_time", |row, target, report| {
        format!("{target},2{row}.5,2024-03-14 10:0{report}")
    });
    assert_eq!(warm.duration(), 120.0);
    assert_says(&warnings, "took `gps_time` for time");
}

#[test]
fn times_without_an_id_get_a_warning() {
    let lines = "thing,time,lat,lon|a,0,5,1|a,9,5,1";
    assert_says(
        &opened(lines, "").1,
        "`time` does not play back; name one with TrackOptions::columns id=",
    );
    assert_eq!(opened(lines, "--column id=").1, "");
}

#[test]
fn a_date_or_an_hour_that_may_mean_something_else_is_left_out_or_named() {
    for (name, seconds, expected) in [
        ("launch_date", 120.0, ""),
        ("build_date", 120.0, ""),
        (
            "trip_date",
            86_520.0,
            "took `trip_date` for date; TrackOptions::columns date= leaves it out",
        ),
    ] {
        let (tracks, warnings) = two_targets(&format!("id,{name},time"), |_, target, report| {
            format!("{target},2024-03-1{target},10:0{report}")
        });
        assert_eq!((tracks.duration(), &*warnings), (seconds, expected));
    }
    let (tracks, warnings) =
        two_targets("id,date,hr", |_, target, report| format!("{target},2024-03-14,{report}"));
    assert_eq!(tracks.duration(), 7200.0);
    assert_says(&warnings, "took `hr` for hour");
}

#[test]
fn plain_x_and_y_come_before_a_latitude_in_a_longer_name() {
    for (names, space) in [("lat_pos,long_pos", Space::Scene), ("lat,lon", Space::Map)] {
        assert_eq!(opened(&format!("x,y,{names}|10,5,0.1,0.2"), "").0.space, space);
    }
}

#[test]
fn a_position_is_not_taken_from_an_error_a_destination_or_an_empty_column() {
    for lines in [
        "lat_error,lon_error,gps_lat,gps_lon|1,2,50,4",
        "dest_lat,dest_lon,gps_lat,gps_lon|1,2,50,4",
        "lat,lon,latitude,longitude|,,50,4",
        "lat_accel,long_accel,Latitude (deg),Longitude (deg)|1,2,50,4",
    ] {
        assert_eq!(at(&opened(lines, "").0, 0.0)[0].position, map::position(4.0, 50.0), "{lines}");
    }
}

#[test]
fn a_vague_name_counts_only_if_its_cells_suit() {
    let (tracks, _) = opened("lat,lon,size,force,direction|50,4,40000,0.25,1", "");
    let target = at(&tracks, 0.0)[0];
    assert_eq!((target.size, tracks.affiliations.len(), target.heading.is_nan()), (24, 1, true));
    assert_eq!(at(&opened("lat,lon,size|50,4,200", "").0, 0.0)[0].size, 200);
}
