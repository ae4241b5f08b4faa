//! What Windows is asked directly about a process.

use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::PathBuf;
use std::{ptr, slice};

use windows_sys::Wdk::System::SystemInformation::{NtQuerySystemInformation, SystemTimeOfDayInformation};
use windows_sys::Wdk::System::Threading::{
    NtQueryInformationProcess, ProcessBasicInformation, ProcessCommandLineInformation,
};
use windows_sys::Win32::Foundation::{ERROR_INVALID_PARAMETER, FILETIME, LocalFree, UNICODE_STRING};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{GetProcessTimes, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION};
use windows_sys::Win32::UI::Shell::CommandLineToArgvW;

use super::{check, owned, users};
use crate::model::{Bytes, Pid, Reading, Realm};
use crate::sys::table::{State, Traits, Unread, Vitals};

/// From 1601, where Windows counts from, to 1970.
const EPOCH_MICROS: u64 = 11_644_473_600_000_000;
const STILL_ACTIVE: u32 = 259;

/// The time of the boot, less every correction that setting the clock has made to it since.
pub fn realm() -> Result<Realm, Unread> {
    // `SYSTEM_TIMEOFDAY_INFORMATION`.
    let mut times = [0u64; 6];
    // SAFETY: the buffer is as long as is said.
    let status = unsafe {
        let length = size_of_val(&times) as u32;
        NtQuerySystemInformation(SystemTimeOfDayInformation, times.as_mut_ptr().cast(), length, ptr::null_mut())
    };
    let [boot, _, _, _, corrections, _] = times;
    if status < 0 { Err(Unread::Garbled) } else { Ok(Realm { boot: boot.wrapping_sub(corrections), namespace: 0 }) }
}

pub fn shows_everyone() -> Reading<()> {
    Ok(())
}

fn open(pid: Pid) -> Result<OwnedHandle, Unread> {
    // Windows ignores the lowest two bits, and would answer for a neighbour.
    if pid.raw() % 4 != 0 {
        return Err(Unread::Gone);
    }
    // SAFETY: the call takes numbers, and returns null or a new handle.
    match unsafe { owned(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, pid.raw().cast_unsigned())) } {
        Err(error) if error.raw_os_error() == Some(ERROR_INVALID_PARAMETER.cast_signed()) => Err(Unread::Gone),
        opened => Ok(opened?),
    }
}

struct Life {
    /// In microseconds since 1970.
    birth: u64,
    has_ended: bool,
    creator: Option<Pid>,
}

fn life(process: &OwnedHandle) -> Result<Life, Unread> {
    // `PROCESS_BASIC_INFORMATION`: six words, of which the first starts with the exit status.
    let (mut basics, handle) = ([0usize; 6], process.as_raw_handle());
    let [mut born, mut ended, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: the handle is open, and each buffer is as long as the call needs.
    let status = unsafe {
        check(GetProcessTimes(handle, &mut born, &mut ended, &mut kernel, &mut user))?;
        let length = size_of_val(&basics) as u32;
        NtQueryInformationProcess(handle, ProcessBasicInformation, basics.as_mut_ptr().cast(), length, ptr::null_mut())
    };
    let birth = (u64::from(born.dwHighDateTime) << 32 | u64::from(born.dwLowDateTime)) / 10;
    let [exit_status, .., creator] = basics;
    let (has_ended, creator) = (exit_status as u32 != STILL_ACTIVE, Pid::new(creator as i32));
    if status < 0 {
        Err(Unread::Denied)
    } else {
        Ok(Life { birth: birth.saturating_sub(EPOCH_MICROS), has_ended, creator })
    }
}

pub(in crate::sys) fn vitals(pid: Pid) -> Result<Vitals, Unread> {
    let process = open(pid)?;
    let Life { birth, has_ended, creator } = life(&process)?;
    // An orphan goes on naming its creator, whose pid may since have gone to a stranger.
    let is_there = |&pid: &Pid| open(pid).and_then(|it| life(&it)).is_ok_and(|it| !it.has_ended && it.birth <= birth);
    Ok(Vitals {
        ticks: birth,
        parent: creator.filter(is_there),
        group: None,
        session: None,
        owner: users::owner(process.as_raw_handle())?,
        state: if has_ended { State::Zombie } else { State::Running },
        children_cpu: None,
        role: None,
        name: 0,
        traits: Traits::default(),
    })
}

/// sysinfo gives up on a process whose memory it may not read, such as an elevated one of the caller's own.
pub fn exact_arguments(pid: Pid, listed: Vec<String>) -> Vec<String> {
    if listed.is_empty() { arguments(pid).unwrap_or_default() } else { listed }
}

fn arguments(pid: Pid) -> Option<Vec<String>> {
    // A `UNICODE_STRING`, then at most 64 KiB of text, and zeros to end that.
    let (process, mut buffer, mut count) = (open(pid).ok()?, vec![0u64; 8200], 0);
    // SAFETY: the buffer is aligned and longer than is said. Each word that the shell returns ends
    // with a zero, and is copied before the list is freed.
    unsafe {
        let (handle, class, room) = (process.as_raw_handle(), ProcessCommandLineInformation, 8 * 8199);
        let status = NtQueryInformationProcess(handle, class, buffer.as_mut_ptr().cast(), room, ptr::null_mut());
        // An empty line would be read as fleet's own path.
        let line = Some(*buffer.as_ptr().cast::<UNICODE_STRING>()).filter(|line| status >= 0 && line.Length > 0)?;
        let list = ptr::NonNull::new(CommandLineToArgvW(line.Buffer, &mut count))?.as_ptr();
        let text = |&word: &*mut u16| {
            String::from_utf16_lossy(slice::from_raw_parts(word, (0..).take_while(|&at| *word.add(at) != 0).count()))
        };
        let words = slice::from_raw_parts(list, count as usize).iter().map(text).collect();
        LocalFree(list.cast());
        Some(words)
    }
}

/// Its private committed memory, which Task Manager calls its commit size.
pub fn footprint(pid: Pid) -> Result<Bytes, Unread> {
    let (process, mut counters) = (open(pid)?, PROCESS_MEMORY_COUNTERS::default());
    // SAFETY: the handle is open, and the buffer is as long as is said.
    check(unsafe { K32GetProcessMemoryInfo(process.as_raw_handle(), &mut counters, size_of_val(&counters) as u32) })?;
    Ok(Bytes(counters.PagefileUsage as u64))
}

pub fn files_being_written(_: Pid) -> Result<Vec<PathBuf>, Unread> {
    Err(Unread::Unsupported)
}
