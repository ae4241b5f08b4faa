//! A scratch home, and ways to run fleet and workloads in it with a cleared environment.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use assert_cmd::assert::{Assert, OutputAssertExt};
use serde_json::Value;
use tempfile::TempDir;

use super::{is_alive, isolation, number, signal, skip, until};

pub(super) const PATH: &str = "/usr/bin:/bin:/usr/sbin:/sbin:/usr/local/bin";
const WORKLOADS: [(&str, &str); 7] = [
    ("bin/claude", include_str!("../../workloads/agent.py")),
    ("bin/codex", include_str!("../../workloads/agent.py")),
    ("bin/gemini", include_str!("../../workloads/agent.py")),
    ("worker.py", include_str!("../../workloads/worker.py")),
    ("burn.py", include_str!("../../workloads/burn.py")),
    ("hopper.py", include_str!("../../workloads/hopper.py")),
    ("retitle.py", include_str!("../../workloads/retitle.py")),
];

pub struct World {
    pub home: PathBuf,
    pub cgroups: bool,
    bin: PathBuf,
    /// The system that fleet is to imitate, if any.
    platform: Mutex<Option<String>>,
    /// Set where there is no private namespace, so that fleet never reads the real process table.
    table: Option<PathBuf>,
    _scratch: Option<TempDir>,
}

impl World {
    pub(super) fn inside(home: PathBuf, cgroups: bool) -> Self {
        let world = Self {
            bin: home.with_file_name("bin"),
            home,
            cgroups,
            platform: Mutex::new(isolation::imitated()),
            table: None,
            _scratch: None,
        };
        WORKLOADS.iter().for_each(|(name, text)| world.write(name, text));
        world
    }

    /// A world with no namespace, whose process table is a made-up one with only init in it.
    pub fn fake() -> (Self, super::FakeProc) {
        let scratch = TempDir::new().unwrap();
        let home = scratch.path().canonicalize().unwrap();
        let bin = Path::new(env!("CARGO_BIN_EXE_fleet")).parent().unwrap().to_owned();
        let table = super::FakeProc::new(home.join("proc"));
        (
            Self {
                table: Some(home.join("proc")),
                home,
                cgroups: false,
                bin,
                platform: Mutex::default(),
                _scratch: Some(scratch),
            },
            table,
        )
    }

    /// What fleet should say a job is owned by.
    pub fn ownership(&self) -> &'static str {
        match (self.platform.lock().unwrap().is_some(), self.cgroups) {
            (true, _) => "tracking",
            (false, true) => "cgroup",
            (false, false) => "subreaper",
        }
    }

    /// Has fleet do from here on as it does on `macos` or `windows`.
    pub fn imitate(&self, platform: &str) {
        *self.platform.lock().unwrap() = Some(platform.to_owned());
    }

    pub fn is_root(&self) -> bool {
        isolation::is_root()
    }

    /// Whether the programs are installed. If not, the test is noted as skipped.
    pub fn has(&self, programs: &str) -> bool {
        let missing =
            programs.split(' ').find(|program| !PATH.split(':').any(|dir| Path::new(dir).join(program).exists()));
        missing.inspect(|program| skip(&format!("{program} is not installed"))).is_none()
    }

    pub fn state(&self, inside: &str) -> PathBuf {
        self.home.join(".local/state/fleet").join(inside)
    }

    /// The directory of the one job called `name`.
    pub fn job_dir(&self, name: &str) -> PathBuf {
        let mut jobs = fs::read_dir(self.state("jobs")).unwrap().map(|entry| entry.unwrap());
        jobs.find(|job| job.file_name().to_string_lossy().starts_with(&format!("{name}@"))).unwrap().path()
    }

    /// The cgroups that jobs have at this moment.
    pub fn job_cgroups(&self) -> Vec<PathBuf> {
        let own = isolation::own_cgroup().filter(|_| self.cgroups);
        let below = own.iter().flat_map(|own| fs::read_dir(own).unwrap()).map(|entry| entry.unwrap().path());
        below.filter(|path| path.is_dir()).collect()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.home.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// A file's text, or nothing while it does not exist.
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&fs::read(self.home.join(name)).unwrap_or_default()).into_owned()
    }

    /// A file's text, once it has some.
    #[track_caller]
    pub fn await_file(&self, name: &str) -> String {
        until(&format!("{name} is written"), || !self.read(name).is_empty());
        self.read(name)
    }

    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(&self.home).stdin(Stdio::null()).env_clear();
        command
            .env("PATH", format!("{}:{}/bin:{PATH}", self.bin.display(), self.home.display()))
            .env("HOME", &self.home);
        command
            .env("FLEET_SYSLOG", self.home.join("syslog"))
            .envs(self.table.iter().map(|table| ("FLEET_PROC", table)));
        command.envs(self.platform.lock().unwrap().iter().map(|platform| ("FLEET_PLATFORM", platform)));
        command.envs((!self.cgroups).then_some(("FLEET_CGROUP", "off")));
        command
    }

    pub fn shell(&self, script: &str) -> Command {
        let mut command = self.command("bash -c");
        command.arg(script);
        command
    }

    pub fn sh(&self, script: &str) -> Assert {
        self.shell(script).assert()
    }

    /// Starts a command in the background.
    pub fn spawn(&self, line: &str) -> Child {
        self.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    /// Starts a command that nothing will wait for, and returns its pid.
    pub fn background(&self, line: &str) -> u64 {
        let mut child = self.spawn(line);
        let pid = child.id();
        std::thread::spawn(move || child.wait());
        pid.into()
    }

    pub fn fleet(&self, arguments: &str) -> Assert {
        self.command(&format!("fleet {arguments}")).assert()
    }

    /// Runs fleet with `--json`, and checks the exit code and the rules that every report follows.
    #[track_caller]
    pub fn json(&self, arguments: &str, code: i32) -> Value {
        let report: Value =
            serde_json::from_slice(&self.fleet(&format!("--json {arguments}")).code(code).get_output().stdout).unwrap();
        assert_eq!(report["schema"], 1);
        match code {
            0 | 1 => assert_eq!(report["ok"], code == 0, "{report}"),
            3 => assert!(
                report["ok"].is_null() && report["verdict"] == "unknown" && report["blind"][0].is_object(),
                "{report}"
            ),
            _ => assert_ne!(report["ok"], true),
        }
        report
    }

    /// The first report that exits with `code`.
    #[track_caller]
    pub fn eventually(&self, arguments: &str, code: i32) -> Value {
        let mut stdout = Vec::new();
        until(&format!("`fleet {arguments}` exits {code}"), || {
            let output = self.command(&format!("fleet --json {arguments}")).output().unwrap();
            stdout = output.stdout;
            output.status.code() == Some(code)
        });
        serde_json::from_slice(&stdout).unwrap()
    }

    /// Starts a detached job running a shell script, and returns its supervisor's pid.
    #[track_caller]
    pub fn job(&self, name_and_flags: &str, script: &str) -> u64 {
        let started = self
            .json(&format!("run --detach --name {name_and_flags} -- bash -c {}", shlex::try_quote(script).unwrap()), 0);
        assert_eq!(started["ownership"], self.ownership());
        number(&started["supervisor_pid"])
    }

    /// Kills a supervisor, which makes its job lost.
    pub fn kill_supervisor(&self, pid: u64) {
        signal(pid, "KILL");
        until("the supervisor is dead", || !is_alive(pid));
    }

    /// The pid of `worker.py NAME`, once it is at work.
    #[track_caller]
    pub fn worker(&self, name: &str) -> u64 {
        self.await_file(&format!("{name}.ticks"));
        self.read(format!("{name}.pid")).parse().unwrap()
    }

    fn ticks(&self, worker: &str) -> usize {
        self.read(format!("{worker}.ticks")).len()
    }

    #[track_caller]
    pub fn assert_moving(&self, workers: &str) {
        for worker in workers.split(' ') {
            let before = self.ticks(worker);
            until(&format!("{worker} makes progress"), || self.ticks(worker) > before);
        }
    }

    /// Whether the workers stand still for as long as a free one takes to make twenty ticks.
    pub fn are_still(&self, workers: &str) -> bool {
        let ticks = || workers.split(' ').map(|worker| self.ticks(worker)).collect::<Vec<_>>();
        let before = ticks();
        self.let_a_worker_tick(20);
        ticks() == before
    }

    /// Lets at least `ticks` hundredths of a second of real work go by.
    pub fn let_a_worker_tick(&self, ticks: usize) {
        let (mut yardstick, start) = (self.spawn("python3 worker.py yardstick"), self.ticks("yardstick"));
        until("a free worker makes progress", || self.ticks("yardstick") >= start + ticks);
        yardstick.kill().and_then(|()| yardstick.wait()).unwrap();
    }

    /// The journal, as `action job: detail` lines.
    pub fn journal(&self) -> String {
        let line = |entry: &Value| ["action", "job", "detail"].map(|key| entry[key].as_str().unwrap_or("-").to_owned());
        let log = self.json("log", 0);
        log["entries"]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .map(|[action, job, detail]| format!("{action} {job}: {detail}\n"))
            .collect()
    }
}
