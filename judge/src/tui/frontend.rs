//! The two ways to show pages and read keys: a terminal screen, and a log on stdout.

use std::io::{self, Read};
use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::app::EventSender;
use super::pager::Pager;
use super::polling_thread::PollingThread;
use super::screen::{self, Screen, TerminalSize};
use super::{Event, KeyCode, Page};

/// The longest time that the keyboard thread takes to stop.
const KEYBOARD_POLL_TIMEOUT: Duration = Duration::from_millis(40);

pub(super) trait Frontend {
    /// If true, no page is shown and no key is handled while a job runs.
    const WAITS_FOR_JOBS: bool;

    fn get_row_count(&self) -> usize;

    /// Shows `page`, unless it is shown already.
    fn show_page(&mut self, page: Page) -> Result<()>;

    /// Makes the next `show_page` write its page even if it is unchanged.
    fn invalidate_page(&mut self);

    fn scroll_page(&mut self, page: Page, key: KeyCode);
}

pub(super) struct ScreenFrontend {
    /// Declared before `screen`, so that it stops reading stdin before raw mode ends.
    _keyboard: PollingThread,
    screen: Screen,
    pager: Pager,
    last_frame: Option<(TerminalSize, Vec<String>)>,
}

impl ScreenFrontend {
    pub(super) fn open<T: Send + 'static>(sender: EventSender<T>) -> Result<Self> {
        let screen = Screen::enter()?;
        let keyboard = PollingThread::spawn(Duration::ZERO, sender, || {
            screen::read_event(KEYBOARD_POLL_TIMEOUT)
        });
        Ok(Self {
            _keyboard: keyboard,
            screen,
            pager: Pager::default(),
            last_frame: None,
        })
    }
}

impl Frontend for ScreenFrontend {
    const WAITS_FOR_JOBS: bool = false;

    fn get_row_count(&self) -> usize {
        screen::get_terminal_size().row_count
    }

    fn show_page(&mut self, page: Page) -> Result<()> {
        let size = screen::get_terminal_size();
        self.pager.set_page(page);
        let rows = self.pager.render_rows(size);
        let frame = Some((size, rows.clone()));
        if frame != self.last_frame {
            self.screen.draw_rows(&rows)?;
            self.last_frame = frame;
        }
        Ok(())
    }

    fn invalidate_page(&mut self) {
        self.last_frame = None;
    }

    fn scroll_page(&mut self, page: Page, key: KeyCode) {
        self.pager.set_page(page);
        self.pager.scroll(key, screen::get_terminal_size());
    }
}

/// Prints each page below the previous one, and treats the letters on stdin as keys.
pub(super) struct LogFrontend {
    last_page: Option<Page>,
}

impl LogFrontend {
    /// The end of stdin does not end the event loop.
    pub(super) fn open<T: Send + 'static>(sender: EventSender<T>) -> Self {
        // Reading the terminal would suspend a background job.
        if !judge_runner::os::is_background_job() {
            thread::spawn(move || send_stdin_keys(&sender));
        }
        Self { last_page: None }
    }
}

fn send_stdin_keys<T>(sender: &EventSender<T>) {
    let bytes = io::stdin().lock().bytes().map_while(Result::ok);
    for letter in bytes.filter(u8::is_ascii_alphabetic) {
        let event = Event::Key(KeyCode::Char(letter.into()));
        if sender.send(Ok(event)).is_err() {
            return;
        }
    }
}

impl Frontend for LogFrontend {
    /// A script that pipes keys then sees the effect of each one.
    const WAITS_FOR_JOBS: bool = true;

    fn get_row_count(&self) -> usize {
        TerminalSize::DEFAULT.row_count
    }

    fn show_page(&mut self, page: Page) -> Result<()> {
        if let Some(last_page) = &self.last_page
            && last_page.body == page.body
            && last_page.footer == page.footer
        {
            return Ok(());
        }
        screen::print(&page.render_unpaged())?;
        self.last_page = Some(page);
        Ok(())
    }

    fn invalidate_page(&mut self) {
        self.last_page = None;
    }

    fn scroll_page(&mut self, _page: Page, _key: KeyCode) {}
}
