//! What a process inherits besides its arguments and environment: limits, umask and niceness.
#![allow(unsafe_code)]

const LIMITS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conditions {
    /// Soft and hard, by resource number.
    pub limits: [(u64, u64); LIMITS],
    pub umask: u32,
    pub niceness: i32,
}

impl Conditions {
    /// Whether a process under `own` could give its child these. Only privilege raises either.
    pub fn are_within(&self, own: &Self) -> bool {
        self.niceness >= own.niceness && self.limits.iter().zip(own.limits).all(|(wanted, own)| wanted.1 <= own.1)
    }
}

#[cfg(target_os = "linux")]
impl Conditions {
    pub(super) fn of(pid: crate::model::Pid, umask: u32) -> std::io::Result<Self> {
        let mut limits = [(0, 0); LIMITS];
        for (resource, limit) in limits.iter_mut().enumerate() {
            let mut found = libc::rlimit64 { rlim_cur: 0, rlim_max: 0 };
            // SAFETY: with no new limit, the call only fills in `found`.
            if unsafe { libc::prlimit64(pid.raw(), resource as _, std::ptr::null(), &mut found) } != 0 {
                return Err(std::io::Error::last_os_error());
            }
            *limit = (found.rlim_cur, found.rlim_max);
        }
        Ok(Self { limits, umask, niceness: rustix::process::getpriority_process(Some(super::to_kernel(pid)))? })
    }

    /// Puts the caller under them. It is safe between a fork and an `exec`.
    pub(super) fn adopt(&self) -> bool {
        // SAFETY: each is a plain system call on numbers.
        unsafe {
            libc::umask(self.umask);
            libc::setpriority(libc::PRIO_PROCESS, 0, self.niceness) == 0
                && self.limits.iter().enumerate().all(|(resource, &(rlim_cur, rlim_max))| {
                    libc::prlimit64(0, resource as _, &libc::rlimit64 { rlim_cur, rlim_max }, std::ptr::null_mut()) == 0
                })
        }
    }
}

#[cfg(target_os = "macos")]
impl Conditions {
    /// None can be read here, and so none is ever asked for.
    pub(super) fn adopt(&self) -> bool {
        false
    }
}
