//! What Linux and macOS have in common.

mod catch;
pub mod children;
pub mod clock;
pub mod detach;
pub mod files;
pub mod lock;
pub mod probe;
pub mod signals;
pub mod spawn;
pub mod syslog;
pub mod terminal;
pub mod users;

use crate::model::Pid;

pub fn to_kernel(pid: Pid) -> rustix::process::Pid {
    rustix::process::Pid::from_raw(pid.raw()).expect("a Pid is positive")
}

fn from_kernel(pid: rustix::process::Pid) -> Pid {
    Pid::new(pid.as_raw_pid()).expect("the kernel's pids are positive")
}
