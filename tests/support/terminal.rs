//! Runs the judge in a pseudo-terminal, and reads the screen through a terminal emulator.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::thread;

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal, ioctl_tiocsctty, kill_process, setsid};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

use super::{wait_for_value, wait_until};

pub(crate) struct Terminal {
    child: Child,
    master: File,
    /// Kept open so that the terminal modes can be read after the judge exits.
    slave: File,
    emulator: Arc<Mutex<vt100::Parser>>,
}

impl Terminal {
    /// Starts `command` in 80 columns and 24 rows.
    pub(crate) fn start(command: Command) -> Self {
        Self::start_with_size(command, 80, 24)
    }

    pub(crate) fn start_with_size(mut command: Command, columns: u16, rows: u16) -> Self {
        let master = File::from(pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
        fcntl_setfd(&master, FdFlags::CLOEXEC).unwrap();
        pty::grantpt(&master).unwrap();
        pty::unlockpt(&master).unwrap();
        let name = pty::ptsname(&master, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = File::from(rustix::fs::open(name, flags, Mode::empty()).unwrap());
        let size = Winsize {
            ws_row: rows,
            ws_col: columns,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        tcsetwinsize(&slave, size).unwrap();

        let clone_slave = || slave.try_clone().unwrap();
        command
            .stdin(clone_slave())
            .stdout(clone_slave())
            .stderr(clone_slave());
        command.env("TERM", "xterm-256color");
        let controlling_terminal = clone_slave();
        // SAFETY: the closure makes only system calls, which are safe between fork and exec.
        unsafe {
            command.pre_exec(move || {
                Ok(setsid().and_then(|_| ioctl_tiocsctty(&controlling_terminal))?)
            });
        }
        let child = command.spawn().unwrap();

        let parser = vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0);
        let emulator = Arc::new(Mutex::new(parser));
        let mut output = master.try_clone().unwrap();
        let shared_emulator = Arc::clone(&emulator);
        thread::spawn(move || {
            let mut bytes = [0; 16_384];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                shared_emulator.lock().unwrap().process(&bytes[..count]);
            }
        });
        Self {
            child,
            master,
            slave,
            emulator,
        }
    }

    /// Types `keys`. An arrow is its escape sequence, such as `"\x1b[A"` for up.
    pub(crate) fn send_keys(&mut self, keys: &str) {
        self.master.write_all(keys.as_bytes()).unwrap();
    }

    pub(crate) fn send_signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub(crate) fn read_screen(&self) -> String {
        let emulator = self.emulator.lock().unwrap();
        let (_, columns) = emulator.screen().size();
        let rows: Vec<String> = emulator.screen().rows(0, columns.get()).collect();
        rows.join("\n")
    }

    /// Returns the first screen that shows `text`.
    #[track_caller]
    pub(crate) fn wait_for_text(&self, text: &str) -> String {
        self.wait_for_screen(text, |screen| screen.contains(text))
    }

    #[track_caller]
    pub(crate) fn wait_for_screen(
        &self,
        description: &str,
        predicate: impl Fn(&str) -> bool,
    ) -> String {
        let mut screen = String::new();
        let is_match = wait_until(|| {
            screen = self.read_screen();
            predicate(&screen)
        });
        assert!(
            is_match,
            "timed out waiting for {description:?} in:\n{screen}"
        );
        screen
    }

    /// Waits for the judge to exit, asserts that it restored the terminal, and returns its exit code.
    #[track_caller]
    pub(crate) fn wait_for_exit(&mut self) -> Option<i32> {
        let status = wait_for_value(|| self.child.try_wait().unwrap());
        let status = status.unwrap_or_else(|| panic!("still running:\n{}", self.read_screen()));
        let modes = tcgetattr(&self.slave).unwrap().local_modes;
        assert!(modes.contains(LocalModes::ECHO | LocalModes::ICANON));
        self.wait_for_screen("the primary screen with a visible cursor", |_| {
            let emulator = self.emulator.lock().unwrap();
            !emulator.screen().alternate_screen() && !emulator.screen().hide_cursor()
        });
        status.code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
