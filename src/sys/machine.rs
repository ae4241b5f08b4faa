//! Facts about the machine as a whole: its users and its memory.

use std::path::PathBuf;
use std::sync::LazyLock;

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::model::{Bytes, Uid};

struct User {
    uid: Uid,
    name: String,
    home: PathBuf,
}

/// The local users only: asking a directory server could hang the stop button.
static USERS: LazyLock<Vec<User>> = LazyLock::new(|| {
    let user = |line: &str| {
        let mut fields = line.split(':');
        Some(User {
            name: fields.next()?.to_owned(),
            uid: Uid(fields.nth(1)?.parse().ok()?),
            home: fields.nth(2)?.into(),
        })
    };
    String::from_utf8_lossy(&std::fs::read("/etc/passwd").unwrap_or_default()).lines().filter_map(user).collect()
});

pub fn own_uid() -> Uid {
    Uid(rustix::process::geteuid().as_raw())
}

/// A user's name, or the number where the machine has no name for it.
pub fn user_name(uid: Uid) -> String {
    USERS.iter().find(|user| user.uid == uid).map_or_else(|| uid.0.to_string(), |user| user.name.clone())
}

pub fn find_user(name_or_number: &str) -> Option<Uid> {
    let named = || USERS.iter().find(|user| user.name == name_or_number).map(|user| user.uid);
    name_or_number.parse().ok().map(Uid).or_else(named)
}

pub fn home_of(name: &str) -> Option<PathBuf> {
    USERS.iter().find(|user| user.name == name).map(|user| user.home.clone())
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
