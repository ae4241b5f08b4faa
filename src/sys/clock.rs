//! The clocks, and waiting by them.

use std::time::Duration;

use jiff::Timestamp;
use rustix::time::{ClockId, clock_gettime};

use crate::model::{Moment, Pid, Span};

fn read(clock: ClockId) -> Duration {
    let time = clock_gettime(clock);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

pub fn now() -> Moment {
    Moment(read(ClockId::Monotonic).as_nanos() as u64)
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

/// The time since boot, suspend included: the clock that start ticks are counted on.
pub fn uptime() -> Span {
    Span(read(ClockId::Boottime))
}

/// How long the machine has been suspended since it booted.
pub fn slept() -> Span {
    uptime() - Span(read(ClockId::Monotonic))
}

/// The CPU time that a process has used, to the nanosecond and in one system call.
#[allow(unsafe_code)]
pub fn cpu_of(pid: Pid) -> Option<Span> {
    // SAFETY: both structures are plain numbers, which the calls only fill in.
    unsafe {
        // glibc's `clock_getcpuclockid` makes a second system call to arrive at this number.
        let (clock, mut time) = (!pid.raw() << 3 | 2, std::mem::zeroed::<libc::timespec>());
        (libc::clock_gettime(clock, &mut time) == 0)
            .then(|| Span(Duration::new(time.tv_sec as u64, time.tv_nsec as u32)))
    }
}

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
