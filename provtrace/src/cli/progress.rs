//! Progress on a terminal's stderr, for whatever takes more than a second.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

static BAR: OnceLock<ProgressBar> = OnceLock::new();

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}

/// Starts the clock. It takes a thread, so a command that forks must not call it.
pub fn begin() {
    if io::stderr().is_terminal() {
        let bar = BAR.get_or_init(|| ProgressBar::hidden().with_style(style("{spinner} Working {elapsed}")));
        thread::spawn(|| {
            thread::sleep(PATIENCE);
            if !bar.is_finished() {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                bar.enable_steady_tick(TICK);
            }
        });
    }
}

/// Turns the spinner into a bar, for work whose size is known.
pub fn advance(done: usize, total: usize) {
    if let Some(bar) = BAR.get() {
        if bar.length().is_none() {
            bar.set_style(style("{spinner} {bar:30} {percent}% {elapsed}"));
        }
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    }
}

/// Clears the line, before anything is printed.
pub fn end() {
    BAR.get().inspect(|bar| bar.finish_and_clear());
}
