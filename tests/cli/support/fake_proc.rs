//! A made-up `/proc`, for states that real processes cannot be put in on demand.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

pub struct FakeProc {
    pub root: PathBuf,
}

impl FakeProc {
    pub(super) fn new(root: PathBuf) -> Self {
        let table = Self { root };
        table.write("sys/kernel/random/boot_id", "00000000-0000-0001-0000-000000000000\n");
        table.write("self/mountinfo", "1 0 0:1 / /proc rw - proc proc rw\n");
        fs::create_dir(table.root.join("self/ns")).unwrap();
        symlink("pid:[1]", table.root.join("self/ns/pid")).unwrap();
        table.add(1, 0, "init");
        table
    }

    pub fn write(&self, file: &str, content: &str) {
        let path = self.root.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Adds a sleeping process that holds 1 MiB.
    pub fn add(&self, pid: u32, parent: u32, line: &str) {
        let zeros = "0 ".repeat(13);
        let stat =
            format!("{pid} (x) S {parent} {pid} {pid} 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 {pid} 0 256 {zeros}17 0\n");
        self.write(&format!("{pid}/stat"), &stat);
        self.write(&format!("{pid}/cmdline"), &(shlex::split(line).unwrap().join("\0") + "\0"));
        self.memory(pid, 1, 0);
    }

    /// Sets a process's own memory and swap, in MiB.
    pub fn memory(&self, pid: u32, resident: u64, swap: u64) {
        let (resident, swap) = (resident << 10, swap << 10);
        let status =
            format!("State:\tS\nVmSize:\t1 kB\nRssAnon:\t{resident} kB\nRssShmem:\t0 kB\nVmSwap:\t{swap} kB\n");
        self.write(&format!("{pid}/status"), &status);
        let rollup = format!("Pss: {resident} kB\nPss_Anon: {resident} kB\nPss_Shmem: 0 kB\nSwapPss: {swap} kB\n");
        self.write(&format!("{pid}/smaps_rollup"), &rollup);
    }

    /// Makes any read of a file hang.
    pub fn jam(&self, file: &str) {
        fs::remove_file(self.root.join(file)).unwrap();
        rustix::fs::mkfifoat(rustix::fs::CWD, self.root.join(file), 0o600.into()).unwrap();
    }
}
