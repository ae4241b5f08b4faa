//! The clocks, and waiting by them.

use std::time::Duration;

use jiff::Timestamp;

use super::os::clock::{awake, since_boot};
use crate::model::{Moment, Pid, Span};

pub fn now() -> Moment {
    Moment(awake().as_nanos() as u64)
}

/// The time of day in whole seconds, which is the form of RFC 3339 that jq can read.
pub fn wall() -> Timestamp {
    ago(Span::secs(0))
}

pub fn ago(span: Span) -> Timestamp {
    whole_seconds(Timestamp::now().checked_sub(span.0).unwrap_or(Timestamp::MIN))
}

pub fn whole_seconds(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}

/// The time since boot, suspend included.
pub fn uptime() -> Span {
    Span(since_boot())
}

/// How long the machine has been suspended since it booted.
pub fn slept() -> Span {
    uptime() - Span(awake())
}

/// The CPU time that a process has used, to the nanosecond and in one system call.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn cpu_of(pid: Pid) -> Option<Span> {
    if super::platform::Platform::get() != super::platform::Platform::Linux {
        return None;
    }
    // SAFETY: both structures are plain numbers, which the calls only fill in.
    unsafe {
        // glibc's `clock_getcpuclockid` makes a second system call to arrive at this number.
        let (clock, mut time) = (!pid.raw() << 3 | 2, std::mem::zeroed::<libc::timespec>());
        (libc::clock_gettime(clock, &mut time) == 0)
            .then(|| Span(Duration::new(time.tv_sec as u64, time.tv_nsec as u32)))
    }
}

#[cfg(not(target_os = "linux"))]
pub fn cpu_of(_: Pid) -> Option<Span> {
    None
}

#[cfg(target_os = "linux")]
pub fn ticks(ticks: u64) -> Span {
    let per_second = rustix::param::clock_ticks_per_second();
    Span(Duration::new(ticks / per_second, (ticks % per_second * 1_000_000_000 / per_second) as u32))
}

/// Calls `done` until it says yes or `deadline` passes: at once and often at first, then less often.
pub fn poll_until(deadline: Moment, mut done: impl FnMut() -> bool) -> bool {
    let began = now();
    loop {
        // The clock is read first, so that the last look is always taken after the deadline.
        let at = now();
        if done() {
            return true;
        }
        if at >= deadline {
            return false;
        }
        std::thread::sleep(poll_gap(at - began).min(deadline - at).0);
    }
}

/// How long to sleep before looking again at something awaited for `waited` already.
pub fn poll_gap(waited: Span) -> Span {
    Span((waited.0 / 8).clamp(Duration::from_micros(100), Duration::from_millis(100)))
}
