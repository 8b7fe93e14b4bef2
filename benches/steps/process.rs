//! What one featmill command costs.

use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::Instant;

/// Of `ru_maxrss`.
const MEMORY_UNIT: f64 = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };

pub struct Cost {
    pub seconds: f64,
    /// At its peak.
    pub megabytes: f64,
    /// Of its output.
    pub columns: usize,
}

/// Fails with what the command said.
pub fn time(command: &mut Command, cpu: bool) -> Result<Cost, String> {
    let (mut errors, started) = (tempfile::tempfile().unwrap(), Instant::now());
    command.arg("--quiet").stdout(Stdio::piped()).stderr(errors.try_clone().unwrap());
    let mut child = command.spawn().map_err(|error| error.to_string())?;
    let summary = std::io::read_to_string(child.stdout.take().unwrap()).unwrap();
    let mut status = 0;
    // SAFETY: `rusage` is plain numbers, and the child is ours and has not been waited for.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        assert!(libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) > 0);
        usage
    };
    let wall = started.elapsed().as_secs_f64();
    if status != 0 {
        let mut said = String::new();
        errors.rewind().and_then(|()| errors.read_to_string(&mut said)).unwrap();
        return Err(said);
    }
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let summary: serde_json::Value = serde_json::from_str(&summary).unwrap();
    Ok(Cost {
        seconds: if cpu { seconds(usage.ru_utime) + seconds(usage.ru_stime) } else { wall },
        megabytes: usage.ru_maxrss as f64 * MEMORY_UNIT / 1e6,
        columns: summary["columns"].as_u64().unwrap() as usize,
    })
}
