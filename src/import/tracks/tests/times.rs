//! Times as loggers, databases and spreadsheets write them.

use super::*;

const DAY: f64 = 86_400.0;

/// A file of one target that stands still, with these columns and rows.
fn still(lines: &str) -> String {
    let (header, rows) = lines.split_once('|').unwrap();
    let rows: String = rows.split('|').map(|row| format!("|A,50,1,{row}")).collect();
    format!("id,lat,lon,{header}{rows}")
}

/// Rows such as 958, 959 and 1000, for a range of minutes or seconds.
fn clock_without_colons(counts: std::ops::Range<u32>, step: usize) -> String {
    counts.step_by(step).map(|count| format!("|{}", count / 60 * 100 + count % 60)).collect()
}

#[track_caller]
fn assert_lasts(lines: &str, options: &str, seconds: f64) {
    let (tracks, warnings) = opened(&still(lines), options);
    let duration = tracks.duration();
    assert!((duration - seconds).abs() < 2e-3, "{lines}: {duration} s, not {seconds}");
    assert_eq!(warnings, "", "{lines}");
}

#[test]
fn every_spelling_gives_the_same_moment() {
    for cell in [
        "2022-01-23T14:05:00",
        "2022-01-23 14:05:00.000Z",
        "2022/1/23 14:05 UTC",
        "2022-01-23T16:35:00+02:30",
        "2022-01-23 09:05:00 -0500",
        "2022-01-23 06:05:00.000 America/Los_Angeles",
        "2022-01-23T15:05:00+01:00[Europe/Paris]",
        "2022-01-23 15:05:00 CET",
        "Sun Jan 23 2022 15:05:00 GMT+0100 (Central European Standard Time)",
        "Sun Jan 23 09:05:00 EST 2022",
        "23.01.2022 14:05:00,0",
        "1/23/22 2:05 PM",
        "23-Jan-2022 14:05",
        "Sunday, January 23rd, 2022 at 2:05:00 p.m.",
        "2022/1/23 下午2:05:00",
        "2022年1月23日午後2:05",
        "2022-01-23 오후 2:05:00",
        "2022-01-23 PM 02:05:00",
        "2022-01-23_14-05-00",
        "20220123T140500Z",
        "20220123140500",
        "202201231405",
        "1642946700",
        "1642946700000",
        "1642946700000000000",
        "44584.586805555555",
    ] {
        let (tracks, _) = opened(&still(&format!("time|\"{cell}\"")), "");
        assert_eq!(tracks.logs().next().unwrap().period, Some([1_642_946_700.0; 2]), "{cell}");
    }
}

#[test]
fn times_of_day_run_on_through_midnight() {
    for (lines, seconds) in [
        ("time|23:58:00|23:59:00|00:00:00|00:01:00", 180.0),
        ("time|00:01:00|00:00:00|23:59:00|23:58:00", 180.0),
        ("time|23:59:00|00:01:00|23:58:00|00:00:00", 180.0),
        ("time|11:59 PM|12:01 AM", 120.0),
        ("time|下午11:59|上午12:01", 120.0),
        ("time|22:00|03:00", 18_000.0),
        ("time|235959|000001", 2.0),
        ("time|86390|86399|5", 15.0),
        ("hour,minute|23,59|0,1", 120.0),
        ("time|23:59:00|24:01:00", 120.0),
        ("time|00:00|08:00|16:00|00:00|08:00|16:00|00:00", 2.0 * DAY),
        ("time|00:01|06:00|12:00|18:00|23:59", DAY - 120.0),
        ("time|10:02|10:00|10:01", 120.0),
        ("time|1899-12-30 23:59:00|1899-12-30 00:01:00", 120.0),
    ] {
        assert_lasts(lines, "", seconds);
    }
    let late = "id,time,lat,lon|A,23:58:00,5,1|A,23:59:00,5,1|B,00:01:00,5,1|B,00:02:00,5,1";
    assert_eq!(opened(late, "").0.duration(), 240.0);
}

#[test]
fn a_date_and_a_time_may_be_spread_over_columns() {
    for (lines, seconds) in [
        ("date,time|2024-03-14 10:00:00,10:00:00|2024-03-14 10:01:00,10:01:00", 60.0),
        ("date,time|2024-03-14 00:00:00,23:59:00|2024-03-15 00:00:00,00:01:00", 120.0),
        ("date,time|2024-03-14 10:00,10:00:05|2024-03-14 10:01,10:01:30", 85.0),
        ("date,time|2024-03-14,1899-12-30 23:59:00|2024-03-15,1899-12-30 00:01:00", 120.0),
        ("date,time|2024-03-14,105959|2024-03-14,110000", 1.0),
        ("date,time|140324,235959.50|150324,000000.50", 1.0),
        ("date,time|20240314,2359|20240315,0001", 120.0),
        ("date,time|45365,0.75|45366,0.25", DAY / 2.0),
        ("date,time|2024-03-14,1710460790|2024-03-15,1710460810", 20.0),
        ("date,time|2024-03-14,86390|2024-03-15,10", 20.0),
        ("date,hour|2024-03-14,23|2024-03-15,1", 7200.0),
        ("year,month,day,hour|2024,1,31,12|2024,2,1,12|2024,2,2,12", 2.0 * DAY),
        ("year,month,day,time|2023,Dec,31,23:59|2024,Jan,1,00:01", 120.0),
        ("YY,MM,DD,hh,mm|24,01,31,23,59|24,02,01,00,01", 120.0),
        ("year,doy,hour|2023,365,1800|2024,1,0600", DAY / 2.0),
        ("gps_year,gps_month,gps_day,gps_hour,gps_minute|2024,2,28,23,59|2024,3,1,0,0", DAY + 60.0),
        ("year,month,day,hours,minutes|2024,2,29,23,59|2024,3,1,0,0", 60.0),
        ("date,time,half|2024-03-14,11:59,AM|2024-03-14,12:01,PM|2024-03-14,1:00,PM", 3660.0),
        ("date,time|14.03.2024,10.01.05|14.03.2024,10.01.06", 1.0),
        ("time,millisecond|10:00:00,0|10:00:00,500", 0.5),
        ("sec,nanosec|1700000000,0|1700000000,500000000", 0.5),
        ("gps_week,gps_time|2305,604790|2306,10", 20.0),
        ("year,julian_day,time|2024,74,10:00|2024,75,10:30", DAY + 1800.0),
        ("Datum,time|14.03.2024,10:00|15.03.2024,10:30", DAY + 1800.0),
        ("year,month,date,hour,minute|2024,3,31,23,59|2024,4,1,0,1", 120.0),
        ("year,month,date,time|2024,3,31,23:59|2024,4,1,00:01", 120.0),
        ("date,hours,mins,secs|2024-03-14,10,0,58|2024-03-14,10,1,2", 4.0),
        ("hour,minute,secs|10,0,58|10,1,2", 4.0),
        ("min,sec|0,58|1,1", 3.0),
        ("minutes,seconds|0,10|1,5", 55.0),
        ("time,hr|2024-03-10,0|2024-03-11,5", DAY),
        ("date,hours|2024-03-10,0|2024-03-11,5", DAY),
        ("local_date,local_time,time_utc|2024-03-14,23:59,15:59|2024-03-15,00:01,16:01", 120.0),
        ("local_date,utc_date,time_utc|20240314,20240314,15:59|20240315,20240314,16:01", 120.0),
        ("month,day|12,31|1,1", DAY),
        ("year|2021|2022", 365.0 * DAY),
    ] {
        assert_lasts(lines, "", seconds);
    }
    let built = "id,year,time,lat,lon|A,1999,0,5,1|A,1999,60,5,1|B,2020,0,5,1|B,2020,60,5,1";
    assert_eq!(opened(built, "").0.duration(), 60.0);
}

#[test]
fn numbers_are_read_in_the_unit_that_their_size_or_heading_shows() {
    for (lines, seconds) in [
        ("time|1700000000|1700000100000", 100.0),
        ("time|1700000000000000|1700000100", 100.0),
        ("time|2023-11-14T22:13:20Z|1700000100", 100.0),
        ("time|0|60|120", 120.0),
        ("time_ms|0|1500", 1.5),
        ("time_ms|300000000|300001000", 1.0),
        ("Time (min)|0|2", 120.0),
        ("time|45366.416666667|45366.417361111", 60.0),
        ("time|00:59.5|01:00.5", 1.0),
        ("time|00:59.5|01:00", 0.5),
        ("time|23:58|23:59|24:00|24:01", 180.0),
        ("time (hh:mm)|22:00|25:30", 12_600.0),
        ("time (mm:ss)|00:00|01:30", 90.0),
        ("Elapsed time (min:sec)|59:00|1:00:30", 90.0),
        ("Time (US/Eastern)|1700000000|1700000060", 60.0),
        ("TimeUS|0|1500000", 1.5),
        ("Time (hrs)|0600|1200|1830", 45_000.0),
        ("Time (hrs)|0|6|12", DAY / 2.0),
        (&format!("time{}", clock_without_colons(600..840, 1)), 239.0 * 60.0),
        (&format!("time{}", clock_without_colons(0..3600, 5)), 3595.0),
    ] {
        assert_lasts(lines, "", seconds);
    }
}

#[test]
fn zones_follow_daylight_saving() {
    let paris = |times: &str| format!("time|{}", times.replace('P', " Europe/Paris"));
    for (lines, seconds) in [
        (paris("2024-03-31 01:59P|2024-03-31 03:01P"), 120.0),
        (paris("2024-10-27 02:58P|2024-10-27 02:59P|2024-10-27 02:01P|2024-10-27 02:02P"), 240.0),
        ("time|2024-11-03 01:59 CDT|2024-11-03 01:01 CST".to_owned(), 120.0),
        ("time|2024-03-14 10:00 IST|2024-03-14 10:01 IST".to_owned(), 60.0),
        ("time,tz|10:00,Eastern Standard Time|10:01,Eastern Standard Time".to_owned(), 60.0),
        ("time,utc_offset|2024-03-14 10:00,3600|2024-03-14 10:01,3600".to_owned(), 60.0),
        ("Time (US/Eastern)|2024-03-10 01:59|2024-03-10 03:01".to_owned(), 120.0),
        ("\"Date Time, GMT-05:00\"|2024-03-14 10:00|2024-03-14 15:01Z".to_owned(), 60.0),
        ("time,timezone|2024-03-14 10:00,Europe/London|2024-03-14 11:01,+01:00".to_owned(), 60.0),
    ] {
        assert_lasts(&lines, "", seconds);
    }
    assert_lasts("time|2024-03-31 01:59|2024-03-31 03:01", "--time-zone Europe/Paris", 120.0);
}

#[test]
fn what_is_ambiguous_is_refused_with_the_option_that_settles_it() {
    let fold = ["01:00", "02:30", "04:00"].map(|it| format!("|2024-10-27 {it} Europe/Paris"));
    for (lines, option, seconds) in [
        ("date|01/02/2024|01/03/2024", "--date-order mdy", DAY),
        ("time|00:01|23:59", "--clock-days overnight", 120.0),
        ("time|18:00|07:00", "--clock-days in-order", 13.0 * 3600.0),
        ("date,time|2024-03-14,23:59|2024-03-14,00:01", "--clock-days overnight", 120.0),
        ("date|24-Mar-14|24-Mar-15", "--date-order ymd", DAY),
        ("time|23:10|25:10", "--time-unit hhmm", 7200.0),
        ("time|00:10|24:10", "--time-unit mmss", 1440.0),
        ("Time (hrs)|1200|1830", "--time-unit hhmm", 23_400.0),
        (&format!("time{}", clock_without_colons(0..180, 5)), "--time-unit mmss", 175.0),
        ("time|105959|110000", "--time-unit hhmmss", 1.0),
        ("time|45366.5|45367", "--time-unit days", DAY / 2.0),
        ("time|2460384.5|2460385.5", "--time-unit days", DAY),
        ("time|10.01.05|10.01.06", "--time-unit hhmmss", 1.0),
        ("time|240314235930|240315000030", "--time-unit ms", 764.1),
        ("day,time|Mon,10:00|Mon,18:00|Tue,09:00", "--clock-days in-order", 23.0 * 3600.0),
        ("date|2023|2024", "--column year=date", 365.0 * DAY),
        ("time|100|1700000000", "--time-unit s", 1_699_999_900.0),
        ("time|2024-03-14 10:00|2024-03-14 10:01+01:00", "--time-zone +01:00", 60.0),
        ("time|2024-03-14 15:30 IST|2024-03-14 10:01Z", "--time-zone Asia/Kolkata", 60.0),
        (&format!("time{}", fold.concat()), "--repeated-hour later", 4.0 * 3600.0),
    ] {
        let message = refused(&still(lines));
        let field = option[2..].split(' ').next().unwrap().replace('-', "_");
        assert_says(&message, &format!("TrackOptions::{field}"));
        assert_says(&message, "on line");
        assert_lasts(lines, option, seconds);
    }
    assert_says(&refused(&still("time|59:58.5|00:01.0")), "has lost its hour");
    assert_says(&refused(&still("day,hour|31,23|1,0")), "TrackOptions::columns month=");
}

#[test]
fn numbers_that_wrap_at_60_are_never_taken_for_seconds() {
    for (times, unit, seconds) in [
        ("958|959|1000|1001", "hhmm", 180.0),
        ("1001|1000|959|958", "hhmm", 180.0),
        ("959|1000|1001", "mmss", 2.0),
        ("58|59|100|101", "mmss", 3.0),
        ("900|915|930|945|1000|1015", "hhmm", 4500.0),
        ("955|956|958|959|1000|1001", "hhmm", 360.0),
        ("958.5|959|959.5|1000", "mmss", 1.5),
        ("957|958|959|1000|1003|1004|1009", "hhmm", 720.0),
        ("95958|95959|100000|100001", "hhmmss", 3.0),
        ("2357|2358|2359|0|1", "hhmm", 240.0),
        ("2558|2559|2600|2601", "mmss", 3.0),
        ("7558|7559|7600|7601", "mmss", 3.0),
        ("5800|5900|10000|10100", "hhmmss", 180.0),
    ] {
        let lines = format!("time|{times}");
        assert_says(&refused(&still(&lines)), "add TrackOptions::time_unit s");
        assert_says(&refused(&still(&lines)), unit);
        assert_lasts(&lines, &format!("--time-unit {unit}"), seconds);
    }
    let staggered = "A,950|B,951|A,955|B,956|A,1000|B,1001".replace(',', ",5,1,");
    assert_says(&refused(&format!("id,lat,lon,time|{staggered}")), "TrackOptions::time_unit");
    let snapshot = "id,time,lat,lon|A,1000,5,1|B,958,5,1|C,1001,5,1|D,959,5,1";
    assert_says(&refused(snapshot), "TrackOptions::time_unit");
    // A spreadsheet's days may pass from 59 to 00 as well.
    assert_lasts("datetime|45358|45359|45400|45401", "", 43.0 * DAY);
    for times in ["43200|43230|43300", "10000|12000|14000|20000"] {
        refused(&still(&format!("time|{times}")));
    }
}

#[test]
fn counts_with_a_gap_are_still_seconds() {
    for (times, seconds) in [
        ("0|100|200|300", 300.0),
        ("0|50|100|150", 150.0),
        ("0|30|100", 100.0),
        ("0|10|20|50|100", 100.0),
        ("0|1|2|100|101|102", 102.0),
        ("950|951|952|1000|1001", 51.0),
        ("958|959|1000|1001|1061", 103.0),
        ("0|1000|2000|3000", 3000.0),
        ("1700000058|1700000059|1700000100|1700000101", 43.0),
    ] {
        assert_lasts(&format!("time|{times}"), "", seconds);
    }
    assert_lasts("time_s|958|959|1000|1001", "", 43.0);
}

#[test]
fn a_doubtful_reading_gets_a_warning() {
    let noon: String = (43_200..43_500).map(|second| format!("|{second}")).collect();
    let (day, night) = ("2024-03-14", "2024-10-27");
    let clocks = "2024-03-14,15:59,2024-03-14,23:59|2024-03-14,16:01,2024-03-15,00:01";
    for (lines, seconds, expected) in [
        (format!("time{noon}"), 299.0, "took `time` for seconds"),
        (format!("UTC DATE,UTC TIME,LOCAL DATE,LOCAL TIME|{clocks}"), 120.0, "`UTC TIME` for time"),
        (format!("dt,time|{day},10:00|2024-03-15,10:30"), DAY + 1800.0, "took `dt` for date"),
        (format!("survey_day,hour|{day},10|2024-03-15,10"), DAY, "took `survey_day` for date"),
        ("gps_time|604790|604795|0|5".into(), 604_795.0, "goes back at `0` on line 4"),
        ("millis|4294965000|4294966000|0|1000".into(), 4_294_966.0, "goes back at `0`"),
        ("time|79200|82800|0|3600".into(), 82_800.0, "goes back at `0`"),
        (format!("time|{day} 12:58|{day} 12:59|{day} 01:00|{day} 01:01"), 43_140.0, "goes back"),
        (
            format!("time|{night} 02:58|{night} 02:59|{night} 02:00|{night} 02:01"),
            3540.0,
            "goes back",
        ),
    ] {
        let (tracks, warnings) = opened(&still(&lines), "");
        assert_eq!(tracks.duration(), seconds, "{lines}");
        assert_says(&warnings, expected);
    }
}

#[test]
fn the_dates_of_a_clock_that_was_not_set_are_left_out() {
    let minutes: String = (0..5).map(|minute| format!("|2024-03-14 10:0{minute}")).collect();
    for wrong in ["1970-01-01 00:00", "1980-01-06 00:00", "2000-01-01 00:00", "2004-07-29 10:00"] {
        let (tracks, warnings) = opened(&still(&format!("time|{wrong}{minutes}")), "");
        assert_eq!(tracks.duration(), 240.0, "{wrong}");
        assert_says(&warnings, "without a usable time, on line 2");
    }
}

#[test]
fn files_play_together_only_on_one_clock() {
    let together = |cells: [&str; 2]| {
        let file = |cell| read(&still(&format!("time|{cell}")), "").unwrap();
        let mut scene = file(cells[0]);
        scene.merge(file(cells[1]));
        review(&mut scene).map(|()| scene.tracks.unwrap().duration()).map_err(|it| it.to_string())
    };
    assert_eq!(together(["01/02/2024 10:00", "01/02/2024 10:01"]), Ok(60.0));
    assert_says(
        &together(["01/02/2024 10:00", "01/03/2024 10:00"]).unwrap_err(),
        "TrackOptions::date_order",
    );
    assert_says(&together(["10:00", "2024-03-14 10:00"]).unwrap_err(), "only some have dates");
}
