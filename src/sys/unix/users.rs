//! Users' names and homes.

use std::path::PathBuf;

use crate::model::Uid;

#[derive(Clone)]
struct User {
    uid: Uid,
    name: String,
    home: PathBuf,
}

#[derive(Clone, Copy)]
enum Key<'a> {
    Uid(Uid),
    Name(&'a str),
}

/// The local users only: asking a directory server could hang the stop button.
#[cfg(target_os = "linux")]
fn find(key: Key) -> Option<User> {
    static USERS: std::sync::LazyLock<Vec<User>> = std::sync::LazyLock::new(|| {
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
    let is_it = |user: &&User| match key {
        Key::Uid(uid) => user.uid == uid,
        Key::Name(name) => user.name == name,
    };
    USERS.iter().find(is_it).cloned()
}

/// People are not in `/etc/passwd` here, but only in the directory.
#[cfg(target_os = "macos")]
#[allow(unsafe_code)]
fn find(key: Key) -> Option<User> {
    use std::ffi::{CStr, CString};
    let (mut strings, mut found) = ([0; 4096], std::ptr::null_mut());
    // SAFETY: zero is valid for the entry. Once it is found, its strings lie in the buffer and end with zeros.
    unsafe {
        let (mut entry, room): (libc::passwd, _) = (std::mem::zeroed(), strings.len());
        match key {
            Key::Uid(uid) => libc::getpwuid_r(uid.0, &mut entry, strings.as_mut_ptr(), room, &mut found),
            Key::Name(name) => {
                libc::getpwnam_r(CString::new(name).ok()?.as_ptr(), &mut entry, strings.as_mut_ptr(), room, &mut found)
            }
        };
        let (entry, text) = (found.as_ref()?, |string| CStr::from_ptr(string).to_string_lossy().into_owned());
        Some(User { uid: Uid(entry.pw_uid), name: text(entry.pw_name), home: text(entry.pw_dir).into() })
    }
}

pub fn own_uid() -> Uid {
    Uid(rustix::process::geteuid().as_raw())
}

pub fn name_of(uid: Uid) -> Option<String> {
    find(Key::Uid(uid)).map(|user| user.name)
}

pub fn uid_of(name: &str) -> Option<Uid> {
    find(Key::Name(name)).map(|user| user.uid)
}

pub fn home_of(name: &str) -> Option<PathBuf> {
    find(Key::Name(name)).map(|user| user.home)
}
