//! Progress on a terminal's stderr, for whatever takes more than a second.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);
const UNMEASURED: &str = "{spinner} Working {elapsed}";
const MEASURED: &str = "{spinner} {bar:30} {percent}% {elapsed}";

static BAR: OnceLock<ProgressBar> = OnceLock::new();
static PART: Mutex<(usize, usize)> = Mutex::new((0, 1));

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}

/// Starts the clock. It takes a thread, so a command that forks must not call it.
pub fn begin() {
    if io::stderr().is_terminal() {
        let bar = BAR.get_or_init(|| ProgressBar::hidden().with_style(style(UNMEASURED)));
        bar.set_length(100);
        thread::spawn(|| {
            thread::sleep(PATIENCE);
            if !bar.is_finished() {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                bar.enable_steady_tick(TICK);
            }
        });
    }
}

/// Shows a bar while work of a known size is under way, and the spinner again once it is done.
pub fn advance(done: usize, total: usize) {
    if let Some(bar) = BAR.get() {
        let (part, parts) = *PART.lock().unwrap_or_else(PoisonError::into_inner);
        let share = (part as f64 + done as f64 / total.max(1) as f64) / parts as f64;
        let percent = (share * 100.0).ceil() as u64;
        if bar.position() != percent {
            bar.set_style(style(if percent < 100 { MEASURED } else { UNMEASURED }));
            bar.set_position(percent);
        }
    }
}

/// Says that what `advance` reports from now on is one of so many equal parts of the work.
pub fn begin_part(part: usize, parts: usize) {
    *PART.lock().unwrap_or_else(PoisonError::into_inner) = (part, parts);
    advance(0, 1);
}

/// Clears the line, before anything is printed.
pub fn end() {
    BAR.get().inspect(|bar| bar.finish_and_clear());
}

/// For long output: the work goes on as it is written, so the line stays if the output goes to a file.
pub fn end_unless_redirected() {
    if !std::fs::metadata("/proc/self/fd/1").is_ok_and(|output| output.is_file()) {
        end();
    }
}
