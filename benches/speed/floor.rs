//! The least that a pass over the process table can cost: its system calls, on every core, and nothing else.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustix::fs::{AtFlags, Mode, OFlags};

/// Names the entries to read for each process, and makes the benchmark do only that.
pub const FILES: &str = "FLEET_BENCH_FLOOR";

pub fn read_table(files: &str) {
    let root = std::fs::File::open("/proc").unwrap();
    let names = std::fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let (pids, next): (Vec<String>, _) =
        (names.filter(|name| name.parse::<u32>().is_ok()).collect(), AtomicUsize::new(0));
    let work = || {
        let mut buffer = [0; 4096];
        while let Some(pid) = pids.get(next.fetch_add(1, Relaxed)) {
            for file in files.split(',') {
                let path = [pid, "/", file].concat();
                _ = match file {
                    "." => rustix::fs::statat(&root, pid, AtFlags::empty()).map(drop),
                    "exe" => rustix::fs::readlinkat_raw(&root, path, &mut buffer).map(drop),
                    _ => rustix::fs::openat(&root, path, OFlags::empty(), Mode::empty())
                        .and_then(|file| rustix::io::read(file, &mut buffer).map(drop)),
                };
            }
        }
    };
    std::thread::scope(|scope| {
        (0..std::thread::available_parallelism().unwrap().get()).for_each(|_| _ = scope.spawn(work));
    });
}
