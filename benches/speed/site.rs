//! A scratch home in which commands are run and timed.

use std::cell::RefCell;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;

/// A copy, as `cargo install` makes. The file that the linker has just written starts more slowly.
static FLEET: LazyLock<PathBuf> = LazyLock::new(|| {
    let path = std::env::temp_dir().join("fleet");
    std::fs::copy(env!("CARGO_BIN_EXE_fleet"), &path).unwrap();
    path
});

pub struct Site {
    home: tempfile::TempDir,
    started: RefCell<Vec<Child>>,
}

pub fn until(what: &str, mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Found beforehand, so that no command pays for a search of PATH.
pub fn find(program: &str) -> Option<PathBuf> {
    match program {
        "fleet" => return Some(FLEET.clone()),
        "floor" => return std::env::current_exe().ok(),
        _ => {}
    }
    let places = std::env::var_os("PATH")?;
    let places = ["/usr/bin".into()].into_iter().chain(std::env::split_paths(&places));
    places.map(|place: PathBuf| place.join(program)).find(|path| path.is_file())
}

impl Site {
    pub fn new() -> Self {
        Self { home: tempfile::tempdir().unwrap(), started: RefCell::default() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// A command line, after any `KEY=VALUE` and `<FILE`.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let (settings, words) = words.split_at(words.iter().position(|it| !it.contains(['=', '<'])).unwrap());
        let mut command = Command::new(find(&words[0]).unwrap_or_else(|| panic!("{} is needed", words[0])));
        command.args(&words[1..]).current_dir(&self.home).env_clear().env("HOME", self.home.path());
        command.env("PATH", format!("/usr/bin:/bin:{}", FLEET.parent().unwrap().display()));
        command.env("FLEET_SYSLOG", self.path("syslog")).envs(settings.iter().filter_map(|it| it.split_once('=')));
        let input = settings.iter().find_map(|it| it.strip_prefix('<'));
        command.stdin(input.map_or(Stdio::null(), |name| std::fs::File::open(self.path(name)).unwrap().into()));
        command.stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    pub fn start(&self, line: &str) -> u32 {
        let child = self.command(line).spawn().unwrap();
        let pid = child.id();
        self.started.borrow_mut().push(child);
        pid
    }

    pub fn populate(&self, count: usize) {
        for pid in Vec::from_iter((0..count).map(|n| self.start(&format!("sleep {}", 10_000 + n)))) {
            until("it sleeps", || std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap().contains(") S "));
        }
    }

    pub fn job(&self, flags: &str, command: &str) -> Value {
        let started = self.json(&format!("fleet run --json --detach {flags} -- {command}"));
        assert_eq!(started["ok"], true, "{started}");
        started
    }

    pub fn output(&self, line: &str) -> String {
        String::from_utf8_lossy(&self.command(line).stdout(Stdio::piped()).output().unwrap().stdout).into_owned()
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.output(line)).unwrap_or_else(|error| panic!("{line}: {error}"))
    }

    /// In milliseconds. Anything but a yes or a no would time the wrong thing.
    pub fn once(&self, line: &str) -> f64 {
        let (mut command, began) = (self.command(line), Instant::now());
        let status = command.status().unwrap();
        let time = began.elapsed().as_secs_f64() * 1e3;
        assert!(matches!(status.code(), Some(0 | 1)), "{line}: {status}\n{}", self.output(line));
        time
    }

    /// The median of each line, run in turn. `prepare` comes before each round, and is not timed.
    pub fn time(&self, lines: &[&str], seconds: f64, prepare: impl Fn()) -> Vec<f64> {
        let (mut times, began) = (vec![Vec::new(); lines.len()], Instant::now());
        while times[0].len() < 3 || times[0].len() < 500 && began.elapsed().as_secs_f64() < seconds {
            prepare();
            lines.iter().zip(&mut times).for_each(|(line, times)| times.push(self.once(line)));
        }
        times.into_iter().map(median).collect()
    }

    /// Peak resident memory, as GNU time reports it.
    pub fn peak(&self, line: &str) -> String {
        let measured = find("time").and_then(|_| {
            self.command(&format!(
                "time -q -f %M -o peak {}",
                line.replacen("fleet ", &format!("{} ", FLEET.display()), 1)
            ))
            .status()
            .ok()?;
            std::fs::read_to_string(self.path("peak")).ok()?.trim().parse::<f64>().ok()
        });
        measured.map_or("?".to_owned(), |kilobytes| format!("{:.1}", kilobytes / 1024.0))
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        _ = self.command("fleet stop --jobs --grace none").status();
        let mut started = self.started.take();
        started.iter_mut().for_each(|child| _ = child.kill());
        started.iter_mut().for_each(|child| _ = child.wait());
    }
}
