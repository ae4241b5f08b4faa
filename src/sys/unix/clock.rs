//! Two clocks that start at boot and are the same for every process.

use std::time::Duration;

cfg_select! {
    target_os = "linux" => {
        use rustix::time::{ClockId, clock_gettime};

        const AWAKE: ClockId = ClockId::Monotonic;
        const SINCE_BOOT: ClockId = ClockId::Boottime;
    }
    _ => {
        type ClockId = libc::clockid_t;

        const AWAKE: ClockId = libc::CLOCK_UPTIME_RAW;
        const SINCE_BOOT: ClockId = libc::CLOCK_MONOTONIC_RAW;

        #[allow(unsafe_code)]
        fn clock_gettime(clock: ClockId) -> libc::timespec {
            let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
            // SAFETY: the call only fills in `time`.
            unsafe { libc::clock_gettime(clock, &mut time) };
            time
        }
    }
}

fn read(clock: ClockId) -> Duration {
    let time = clock_gettime(clock);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

pub fn awake() -> Duration {
    read(AWAKE)
}

pub fn since_boot() -> Duration {
    read(SINCE_BOOT)
}
