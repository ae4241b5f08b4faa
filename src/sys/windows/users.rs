//! Users, each known by the last number of its security identifier.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::PathBuf;
use std::ptr;
use std::sync::LazyLock;

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::Security::{
    GetSidSubAuthority, GetSidSubAuthorityCount, GetTokenInformation, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::{check, owned};
use crate::model::Uid;

pub(super) fn owner(process: HANDLE) -> io::Result<Uid> {
    // A `TOKEN_USER` and the identifier that it points to, which has at most 68 bytes.
    let (mut token, mut buffer, mut length) = (ptr::null_mut(), [0u64; 16], 0);
    // SAFETY: the buffer is aligned and as long as is said, and is read only once it has been filled in.
    unsafe {
        check(OpenProcessToken(process, TOKEN_QUERY, &mut token))?;
        let (token, room) = (owned(token)?, size_of_val(&buffer) as u32);
        check(GetTokenInformation(token.as_raw_handle(), TokenUser, buffer.as_mut_ptr().cast(), room, &mut length))?;
        let sid = (*buffer.as_ptr().cast::<TOKEN_USER>()).User.Sid;
        let last = (*GetSidSubAuthorityCount(sid)).checked_sub(1).ok_or(io::ErrorKind::InvalidData)?;
        Ok(Uid(*GetSidSubAuthority(sid, last.into())))
    }
}

pub fn own_uid() -> Uid {
    // SAFETY: the call only returns a constant.
    static OWN: LazyLock<Uid> = LazyLock::new(|| owner(unsafe { GetCurrentProcess() }).unwrap_or(Uid(u32::MAX)));
    *OWN
}

/// The names that need no asking: a domain controller could hang the stop button.
fn known() -> impl Iterator<Item = (Uid, String)> {
    let services = [(18, "SYSTEM"), (19, "LOCAL SERVICE"), (20, "NETWORK SERVICE")];
    let own = std::env::var("USERNAME").ok().map(|name| (own_uid(), name));
    services.into_iter().map(|(number, name)| (Uid(number), name.to_owned())).chain(own)
}

pub fn name_of(uid: Uid) -> Option<String> {
    known().find(|(it, _)| *it == uid).map(|(_, name)| name)
}

pub fn uid_of(name: &str) -> Option<Uid> {
    known().find(|(_, it)| it.eq_ignore_ascii_case(name)).map(|(uid, _)| uid)
}

pub fn home_of(_: &str) -> Option<PathBuf> {
    None
}
