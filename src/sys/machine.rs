//! Facts about the machine as a whole: its users and its memory.

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use super::os::users;
pub use super::os::users::{home_of, own_uid};
use crate::model::{Bytes, Uid};

/// A user's name, or the number where the machine has no name for it.
pub fn user_name(uid: Uid) -> String {
    users::name_of(uid).unwrap_or_else(|| uid.0.to_string())
}

pub fn find_user(name_or_number: &str) -> Option<Uid> {
    name_or_number.parse().ok().map(Uid).or_else(|| users::uid_of(name_or_number))
}

/// How many processors the caller may use.
pub fn processors() -> usize {
    cfg_select! {
        // `std` would read the cgroup's quota too, which takes several files.
        target_os = "linux" => { rustix::thread::sched_getaffinity(None).map_or(1, |cpus| cpus.count() as usize) }
        _ => { std::thread::available_parallelism().map_or(1, usize::from) }
    }
}

pub struct Memory {
    pub total: Bytes,
    pub available: Bytes,
}

pub fn memory() -> Option<Memory> {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted).ok().filter(|system| system.total_memory() > 0)?;
    Some(Memory { total: Bytes(system.total_memory()), available: Bytes(system.available_memory()) })
}
