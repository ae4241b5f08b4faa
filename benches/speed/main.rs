//! `cargo bench [-- SECTION...]`: fleet against its peers, and at every size.
//!
//! It runs in a private PID namespace with a scratch home, and sees only what it starts.

mod floor;
mod logs;
mod peers;
mod site;
mod width;

use std::process::{Command, ExitCode};

use site::Site;

const INSIDE: &str = "FLEET_BENCH_INSIDE";
type Section = fn(&Site);
const SECTIONS: [(&str, Section); 8] = [
    ("processes", peers::processes),
    ("logs", peers::logs),
    ("footprint", peers::footprint),
    ("machine", width::machine),
    ("jobs", width::jobs),
    ("history", width::history),
    ("shapes", width::shapes),
    ("large-logs", width::large_logs),
];

fn main() -> ExitCode {
    if let Ok(files) = std::env::var(floor::FILES) {
        floor::read_table(&files);
        return ExitCode::SUCCESS;
    }
    if std::env::var_os(floor::JOB).is_some() {
        floor::run_job().expect("the scratch home can be written");
        return ExitCode::SUCCESS;
    }
    let (flags, wanted): (Vec<String>, Vec<String>) = std::env::args().skip(1).partition(|word| word.starts_with('-'));
    if let Some(unknown) = wanted.iter().find(|word| SECTIONS.iter().all(|(name, _)| name != word)) {
        eprintln!("there is no section {unknown}; there are: {}", SECTIONS.map(|(name, _)| name).join(", "));
        return ExitCode::from(2);
    }
    if std::env::var_os(INSIDE).is_some() {
        for (name, section) in
            SECTIONS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name))
        {
            println!("\n## {name}");
            section(&Site::new());
        }
    } else if flags.iter().any(|flag| flag == "--bench") {
        let scratch = tempfile::tempdir().expect("a scratch directory");
        let user = if rustix::process::geteuid().is_root() { &[][..] } else { &["--user", "--map-current-user"] };
        let mut inside = Command::new("unshare");
        inside.args(["--pid", "--fork", "--mount-proc", "--kill-child"]).args(user);
        // This shell is init, and collects orphans.
        inside
            .args(["sh", "-c", r#""$@"; exit $?"#, "init"])
            .arg(std::env::current_exe().expect("a path"))
            .args(wanted);
        inside
            .env_clear()
            .env(INSIDE, "")
            .env("TMPDIR", scratch.path())
            .envs(std::env::var_os("PATH").map(|it| ("PATH", it)));
        return u8::from(!inside.status().expect("unshare runs").success()).into();
    }
    ExitCode::SUCCESS
}
