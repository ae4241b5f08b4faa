//! What macOS's kernel is asked directly. The numbers are those of `<sys/proc_info.h>`.
#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::mem::zeroed;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;
use std::{io, ptr};

use super::role::Role;
use super::table::{State, Traits, Unread, Vitals};
use crate::model::{Bytes, Pid, Reading, Realm, Span, Uid, hash};

const PROC_PIDLISTTHREADS: c_int = 6;
const PROC_PIDFDVNODEPATHINFO: c_int = 2;
const PROC_FLAG_INEXIT: u32 = 4;
const PROC_FLAG_EXEC: u32 = 0x4000;
const FWRITE: u32 = 2;

/// `struct vnode_fdinfowithpath`.
#[repr(C)]
struct OpenFile {
    flags: u32,
    rest_of_proc_fileinfo: [u32; 5],
    vnode: libc::vnode_info_path,
}

/// A type that is plain numbers, for which zero and whatever the kernel writes are valid.
trait Plain {}
impl Plain for u64 {}
impl Plain for OpenFile {}
impl Plain for libc::proc_bsdshortinfo {}
impl Plain for libc::proc_threadinfo {}
impl Plain for libc::rusage_info_v1 {}

/// Has `call` fill in a `T`. libproc's calls return the length that they wrote, and zero for failure.
fn filled<T: Plain>(call: impl FnOnce(*mut libc::c_void, c_int) -> c_int) -> Result<T, Unread> {
    // SAFETY: zero is valid for a `Plain`.
    let mut value: T = unsafe { zeroed() };
    match call((&raw mut value).cast(), size_of::<T>() as c_int) {
        ..=0 => Err(io::Error::last_os_error().into()),
        length if length as usize == size_of::<T>() => Ok(value),
        _ => Err(Unread::Garbled),
    }
}

fn about<T: Plain>(pid: Pid, flavor: c_int, argument: u64) -> Result<T, Unread> {
    // SAFETY: the buffer is as long as is said.
    filled(|buffer, length| unsafe { libc::proc_pidinfo(pid.raw(), flavor, argument, buffer, length) })
}

fn sysctl(name: &mut [c_int], most: usize) -> Result<Vec<u8>, Unread> {
    let (mut bytes, mut length) = (vec![0u8; most], most);
    // SAFETY: both buffers are as long as is said.
    let failed = unsafe {
        libc::sysctl(name.as_mut_ptr(), name.len() as _, bytes.as_mut_ptr().cast(), &mut length, ptr::null_mut(), 0)
    };
    bytes.truncate(length);
    if failed == 0 { Ok(bytes) } else { Err(io::Error::last_os_error().into()) }
}

fn bytes_of(text: &[c_char]) -> Vec<u8> {
    text.iter().take_while(|&&byte| byte != 0).map(|&byte| byte as u8).collect()
}

pub fn realm() -> Result<Realm, Unread> {
    const NAME: &CStr = c"kern.bootsessionuuid";
    let (mut uuid, mut length) = ([0u8; 64], 64);
    // SAFETY: the buffer is as long as is said.
    match unsafe { libc::sysctlbyname(NAME.as_ptr(), uuid.as_mut_ptr().cast(), &mut length, ptr::null_mut(), 0) } {
        0 => Ok(Realm { boot: hash([uuid]), namespace: 0 }),
        _ => Err(io::Error::last_os_error().into()),
    }
}

/// Only a sandbox keeps launchd from view.
pub fn shows_everyone() -> Reading<()> {
    vitals(Pid::INIT).map(drop).map_err(|unread| unread.of("other users' processes"))
}

/// When a process began, in microseconds since 1970. It is noted at the fork, and never changes.
fn birth(pid: Pid) -> Result<u64, Unread> {
    // A `kinfo_proc`, which anyone may read, starts with that as a `timeval`. There is none for a free pid.
    let record = sysctl(&mut [libc::CTL_KERN, libc::KERN_PROC, libc::KERN_PROC_PID, pid.raw()], 1024)?;
    let (seconds, rest) = record.split_first_chunk().ok_or(Unread::Gone)?;
    let micros = rest.first_chunk().ok_or(Unread::Garbled)?;
    Ok(u64::from_ne_bytes(*seconds) * 1_000_000 + u64::from(u32::from_ne_bytes(*micros)))
}

/// The oldest thread, which only the process's owner may look at.
fn main_thread(pid: Pid) -> Result<libc::proc_threadinfo, Unread> {
    about(pid, libc::PROC_PIDTHREADINFO, about(pid, PROC_PIDLISTTHREADS, 0)?)
}

pub(super) fn vitals(pid: Pid) -> Result<Vitals, Unread> {
    const EVEN_A_ZOMBIE: u64 = 1;
    let ticks = birth(pid)?;
    let info: libc::proc_bsdshortinfo = about(pid, libc::PROC_PIDT_SHORTBSDINFO, EVEN_A_ZOMBIE)?;
    let thread = main_thread(pid).ok();
    Ok(Vitals {
        ticks,
        parent: Pid::new(info.pbsi_ppid.cast_signed()),
        group: Pid::new(info.pbsi_pgid.cast_signed()),
        // SAFETY: the call only returns a number.
        session: Pid::new(unsafe { libc::getsid(pid.raw()) }),
        owner: Uid(info.pbsi_uid),
        // A process counts as running until it is stopped. Only its threads sleep.
        state: match (info.pbsi_status, thread.as_ref().map(|thread| thread.pth_run_state)) {
            (libc::SZOMB, _) => State::Zombie,
            (libc::SSTOP, _) => State::Stopped,
            (_, Some(libc::TH_STATE_WAITING)) => State::Sleeping,
            (_, Some(libc::TH_STATE_UNINTERRUPTIBLE)) => State::Blocked,
            _ => State::Running,
        },
        children_cpu: children_cpu(pid),
        role: thread.and_then(|thread| Role::of(&bytes_of(&thread.pth_name))),
        name: hash([bytes_of(&info.pbsi_comm)]),
        traits: Traits {
            is_exiting: info.pbsi_flags & PROC_FLAG_INEXIT != 0,
            is_fork: info.pbsi_flags & PROC_FLAG_EXEC == 0,
            ..Traits::default()
        },
    })
}

/// sysinfo skips each empty argument, and takes a variable of the environment in its place.
pub fn exact_arguments(pid: Pid, listed: Vec<String>) -> Vec<String> {
    if !listed.last().is_some_and(|last| last.contains('=')) {
        return listed;
    }
    // A count, the executable's path, padding, and the arguments.
    let read = || {
        let record = sysctl(&mut [libc::CTL_KERN, libc::KERN_PROCARGS2, pid.raw()], 1 << 20).ok()?;
        let (count, strings) = record.split_first_chunk()?;
        let words = strings.split(|&byte| byte == 0).skip(1).skip_while(|word| word.is_empty());
        Some(words.take(u32::from_ne_bytes(*count) as usize).map(|word| String::from_utf8_lossy(word).into()).collect())
    };
    read().unwrap_or_default()
}

/// The figure that Activity Monitor shows as Memory. What is compressed or swapped out counts.
pub fn footprint(pid: Pid) -> Result<Bytes, Unread> {
    Ok(Bytes(usage(pid)?.ri_phys_footprint))
}

fn usage(pid: Pid) -> Result<libc::rusage_info_v1, Unread> {
    filled(|buffer, length| {
        // SAFETY: the buffer is the structure that the flavor names.
        if unsafe { libc::proc_pid_rusage(pid.raw(), libc::RUSAGE_INFO_V1, buffer.cast()) } == 0 { length } else { 0 }
    })
}

/// It is counted in the processor's ticks, which are nanoseconds only on Intel.
fn children_cpu(pid: Pid) -> Option<Span> {
    unsafe extern "C" {
        fn mach_timebase_info(nanos_and_ticks: *mut [u32; 2]) -> c_int;
    }
    let (usage, mut ratio) = (usage(pid).ok()?, [0; 2]);
    // SAFETY: the call only fills in the two numbers.
    unsafe { mach_timebase_info(&mut ratio) };
    let ticks = usage.ri_child_user_time.checked_add(usage.ri_child_system_time)?;
    Some(Span(Duration::from_nanos(ticks.checked_mul(ratio[0].into())?.checked_div(ratio[1].into())?)))
}

pub fn files_being_written(pid: Pid) -> Result<Vec<PathBuf>, Unread> {
    // Each is a `proc_fdinfo`: a number and a type.
    let mut open = vec![[0i32; 2]; 4096];
    let room = size_of_val(&open[..]) as c_int;
    // SAFETY: the buffer is as long as is said.
    match unsafe { libc::proc_pidinfo(pid.raw(), libc::PROC_PIDLISTFDS, 0, open.as_mut_ptr().cast(), room) } {
        ..=0 => return Err(io::Error::last_os_error().into()),
        length => open.truncate(length as usize / size_of::<[i32; 2]>()),
    }
    let describe = |&[fd, _]: &[i32; 2]| {
        // SAFETY: the buffer is as long as is said.
        filled::<OpenFile>(|buffer, length| unsafe {
            libc::proc_pidfdinfo(pid.raw(), fd, PROC_PIDFDVNODEPATHINFO, buffer, length)
        })
    };
    let files = open.iter().filter(|[_, kind]| *kind == libc::PROX_FDTYPE_VNODE).flat_map(describe);
    let path = |file: OpenFile| OsStr::from_bytes(&bytes_of(file.vnode.vip_path.as_flattened())).into();
    Ok(files.filter(|file| file.flags & FWRITE != 0).map(path).collect())
}

pub fn name_thread(name: &CStr) {
    // SAFETY: the name ends with a zero.
    unsafe { libc::pthread_setname_np(name.as_ptr()) };
}
