//! Runs a part of a test in a child process, by starting the same test there.

use splitframe_test_layer::{ERROR_PREFIX, Machine};
use std::{cell::Cell, env, process::Command};

const CASE: &str = "EMULATION_TEST_CASE";
const FINISHED: &str = "the program finished";
pub const VALIDATION_PREFIX: &str = "validation error:";

pub fn is_child() -> bool {
    env::var_os(CASE).is_some()
}

/// One program on one machine.
pub struct Run {
    machine: Machine,
    program: unsafe fn(),
    display: Option<String>,
}

pub fn run(machine: Machine, program: unsafe fn()) -> Run {
    Run { machine, program, display: None }
}

impl Run {
    pub fn on_display(self, display: &str) -> Self {
        Self { display: Some(display.to_owned()), ..self }
    }

    /// Neither layer objects, and stderr has each of `expected`.
    pub fn passes(self, expected: &[&str]) {
        self.check(expected, |log| {
            log.contains(FINISHED)
                && !log.contains(VALIDATION_PREFIX)
                && !log.contains(ERROR_PREFIX)
        });
    }

    /// The emulation ends the program, and stderr has each of `expected`.
    pub fn aborts(self, expected: &[&str]) {
        self.check(expected, |log| !log.contains(FINISHED) && log.contains(ERROR_PREFIX));
    }

    fn check(self, expected: &[&str], is_right: fn(&str) -> bool) {
        thread_local!(static CASES: Cell<u32> = const { Cell::new(0) });
        let case = CASES.replace(CASES.get() + 1).to_string();
        if is_child() {
            if env::var(CASE).unwrap() == case {
                // SAFETY: every program keeps the contract at the top of this crate.
                unsafe { (self.program)() };
                eprintln!("{FINISHED}");
                std::process::exit(0);
            }
            return;
        }
        let folder = tempfile::tempdir().unwrap();
        let output = Command::new(env::current_exe().unwrap())
            .args(["--exact", "--nocapture", std::thread::current().name().unwrap()])
            .envs(self.machine.install(folder.path()).unwrap())
            .envs(self.display.map(|display| ("DISPLAY", display)))
            .env(CASE, &case)
            .current_dir(&folder)
            .output()
            .unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        let as_expected = is_right(&log) && expected.iter().all(|text| log.contains(text));
        assert!(
            as_expected,
            "case {case} expected {expected:?}, but ended with {}:\n{log}",
            output.status
        );
        assert_eq!(output.status.success(), log.contains(FINISHED));
    }
}
