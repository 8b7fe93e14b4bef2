//! The progress bar.

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use featmill::engine::Progress;
use indicatif::{ProgressBar, ProgressStyle};

const TICK: Duration = Duration::from_millis(80);

/// Runs `work`, with a bar if one is `wanted` and standard error is a terminal.
pub fn showing<T>(progress: &Progress, wanted: bool, work: impl FnOnce() -> T) -> T {
    if !wanted || !std::io::stderr().is_terminal() {
        return work();
    }
    let (running, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let style = ProgressStyle::with_template("{spinner} {msg:9} {wide_bar} {pos}/{len} blocks, {elapsed}");
            let bar = ProgressBar::new(0).with_style(style.expect("the template is valid"));
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                let (done, planned) = progress.blocks();
                bar.set_length(planned.max(done));
                bar.set_position(done);
                bar.set_message(progress.stage());
            }
            bar.finish_and_clear();
        });
        let _running = running;
        work()
    })
}
