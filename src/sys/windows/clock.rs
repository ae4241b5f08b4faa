//! Two clocks that start at boot and are the same for every process.

use std::time::Duration;

use windows_sys::Win32::System::WindowsProgramming::{QueryInterruptTimePrecise, QueryUnbiasedInterruptTimePrecise};

fn read(clock: unsafe extern "system" fn(*mut u64)) -> Duration {
    let mut tenths_of_micros = 0;
    // SAFETY: either call only fills in the number.
    unsafe { clock(&mut tenths_of_micros) };
    Duration::from_nanos(tenths_of_micros * 100)
}

pub fn awake() -> Duration {
    read(QueryUnbiasedInterruptTimePrecise)
}

pub fn since_boot() -> Duration {
    read(QueryInterruptTimePrecise)
}
