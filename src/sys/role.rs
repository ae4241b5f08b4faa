//! How fleet's processes recognise each other: by the kernel's short name, which anyone can read
//! and which no child keeps past `exec`. On macOS it is the main thread's name. Windows has no need.

use std::ffi::CStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Stays beside a job, and has this role only while that is listed. It is given the chance to record the job's end.
    Supervisor,
    /// Is pausing, resuming or stopping, perhaps its own job. It is never frozen.
    Controller,
}

impl Role {
    fn name(self) -> &'static CStr {
        match self {
            Self::Supervisor => c"fleet:job",
            Self::Controller => c"fleet:control",
        }
    }

    pub fn assume(self) {
        go_by(self.name());
    }

    pub fn resign() {
        go_by(c"fleet");
    }

    #[cfg(unix)]
    pub(super) fn of(short_name: &[u8]) -> Option<Self> {
        [Self::Supervisor, Self::Controller].into_iter().find(|role| role.name().to_bytes() == short_name)
    }
}

fn go_by(name: &CStr) {
    // This fails only for a bad pointer.
    cfg_select! {
        target_os = "linux" => { _ = rustix::thread::set_name(name); }
        target_os = "macos" => { super::kernel::name_thread(name); }
        windows => { _ = name; }
    }
}
