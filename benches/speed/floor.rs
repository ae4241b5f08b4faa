//! The least that a command can cost: its system calls, and nothing else.

use std::fs::{self, File};
use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustix::fs::{AtFlags, Mode, OFlags};

/// Names the entries to read for each process, and makes the benchmark do only that.
pub const FILES: &str = "FLEET_BENCH_FLOOR";

/// Makes it do only what a job leaves on disk, and run `true`.
pub const JOB: &str = "FLEET_BENCH_FLOOR_JOB";

/// It has no cgroup and no slot, and reads nothing.
pub fn run_job() -> io::Result<()> {
    let journal = || File::options().append(true).create(true).open("floor.jsonl")?.write_all(&[b'\n'; 500]);
    fs::create_dir(".floor")?;
    let mut events = File::create(".floor/events")?;
    events.write_all(&[b'\n'; 50])?;
    fs::write(".floor/record", [b'\n'; 1000])?;
    fs::rename(".floor", "floor")?;
    let mut child = std::process::Command::new("/usr/bin/true").spawn()?;
    journal()?;
    child.wait()?;
    journal()?;
    fs::write(".floor.json", [b'\n'; 650])?;
    fs::rename(".floor.json", "floor.json")?;
    fs::remove_dir_all("floor")
}

/// On every core.
pub fn read_table(files: &str) {
    let root = File::open("/proc").unwrap();
    let names = fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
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
