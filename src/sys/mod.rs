//! The operating system. All `unsafe` code and all knowledge of Linux live here.

pub mod bounded;
pub mod cgroup;
pub mod children;
pub mod clock;
pub mod conditions;
pub mod detach;
pub mod lock;
pub mod machine;
pub mod notify;
pub mod parallel;
pub mod pidfd;
pub mod probe;
pub mod procfs;
pub mod resident;
pub mod role;
pub mod signals;
pub mod spawn;
pub mod syslog;
pub mod table;
pub mod terminal;

use crate::model::Pid;

fn to_kernel(pid: Pid) -> rustix::process::Pid {
    rustix::process::Pid::from_raw(pid.raw()).expect("a Pid is positive")
}

fn from_kernel(pid: rustix::process::Pid) -> Pid {
    Pid::new(pid.as_raw_pid()).expect("the kernel's pids are positive")
}

pub fn own_pid() -> Pid {
    from_kernel(rustix::process::getpid())
}

/// Where this program is, for commands that are to run it later.
pub fn own_path() -> String {
    std::env::current_exe()
        .map_or_else(|_| "fleet".to_owned(), |path| path.to_string_lossy().trim_end_matches(" (deleted)").to_owned())
}

pub fn is_executable(path: &std::path::Path) -> bool {
    path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}

pub fn is_pipe(path: &std::path::Path) -> bool {
    path.metadata().is_ok_and(|file| std::os::unix::fs::FileTypeExt::is_fifo(&file.file_type()))
}
