//! A virtual X display with the viewer on it, driven by real input events.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use image::RgbaImage;
use splitframe::view::Size;

use crate::{common::succeed, drop::drop_file};

pub const SCALE: &str = "WINIT_X11_SCALE_FACTOR";

/// Killed when dropped, so that a failed test leaves nothing running.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The time limit only ends a test that has already failed.
pub fn poll<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(100));
    }
}

pub struct Desktop {
    viewer: Process,
    _server: Process,
    display: String,
    window: String,
}

impl Desktop {
    /// Starts the viewer in the top left corner of a new screen, with the keyboard's focus.
    pub fn launch(screen: Size, viewer: &mut Command) -> Self {
        let arguments = ["-displayfd", "1", "-noreset", "-screen", "0", &format!("{screen}x24")];
        let server = Command::new("Xvfb")
            .args(arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        let mut server = Process(server.expect("Xvfb is installed"));
        let number =
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let display = format!(":{number}");
        if viewer.get_envs().all(|(name, _)| name != SCALE) {
            viewer.env(SCALE, "1");
        }
        let viewer = Process(viewer.env("DISPLAY", &display).spawn().unwrap());
        let mut desktop = Self { viewer, _server: server, display, window: String::new() };
        desktop.window = desktop.wait_for("the window", |desktop| {
            let found = desktop
                .command("xdotool", "search --onlyvisible --name splitframe.*GPU")
                .output()
                .unwrap();
            Some(String::from_utf8(found.stdout).unwrap().lines().next()?.to_owned())
        });
        desktop.xdotool("windowfocus --sync WINDOW");
        desktop
    }

    /// Runs xdotool, with `WINDOW` standing for the viewer's.
    pub fn xdotool(&self, arguments: &str) -> String {
        let output = succeed(&mut self.command("xdotool", arguments));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn drag(&self, button: u32, [from_x, from_y]: [u32; 2], [to_x, to_y]: [u32; 2]) {
        let (middle_x, middle_y) = (from_x.midpoint(to_x), from_y.midpoint(to_y));
        self.xdotool(&format!(
            "mousemove {from_x} {from_y} sleep 0.2 mousedown {button} sleep 0.2 mousemove {middle_x} {middle_y} \
             sleep 0.2 mousemove {to_x} {to_y} sleep 0.2 mouseup {button}"
        ));
    }

    pub fn click(&self, [x, y]: [u32; 2]) {
        self.xdotool(&format!("mousemove {x} {y} sleep 0.2 click 1"));
    }

    pub fn drop_file(&self, file: &Path) {
        drop_file(&self.display, self.window.parse().unwrap(), file);
    }

    pub fn screenshot(&self) -> RgbaImage {
        let output = succeed(&mut self.command("import", "-silent -window WINDOW png24:-"));
        image::load_from_memory(&output.stdout).unwrap().into_rgba8()
    }

    pub fn wait_for_title(&mut self, part: &str) {
        self.wait_for(part, |desktop| {
            desktop.xdotool("getwindowname WINDOW").contains(part).then_some(())
        });
    }

    pub fn wait_for_picture(
        &mut self,
        what: &str,
        is_right: impl Fn(&RgbaImage) -> bool,
    ) -> RgbaImage {
        self.wait_for(what, |desktop| Some(desktop.screenshot()).filter(&is_right))
    }

    pub fn wait_for<T>(&mut self, what: &str, mut check: impl FnMut(&mut Self) -> Option<T>) -> T {
        poll(what, || {
            assert_eq!(self.viewer.0.try_wait().unwrap(), None, "the viewer ended before {what}");
            check(self)
        })
    }

    /// Presses Q, and expects a clean exit.
    pub fn quit(mut self) {
        self.xdotool("key q");
        assert!(self.viewer.0.wait().unwrap().success());
    }

    fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments.replace("WINDOW", &self.window).split_whitespace())
            .env("DISPLAY", &self.display);
        command
    }
}
