//! Runs a test again inside a private PID namespace, once for each kind of user and ownership.
//!
//! There fleet can see and signal only what the test starts, and all of it ends with the test.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use super::{World, until};

const NOBODY: u32 = 65534;
const INSIDE: &str = "FLEET_TEST_INSIDE";
const PLATFORM: &str = "FLEET_PLATFORM";
/// The tests of what only Linux does, one a line, with the reasons.
const LINUX_ONLY: &str = include_str!("linux-only.txt");
const SKIPPED: &str = "SKIPPED";
const MEASURED: &str = "MEASURED";

#[derive(Clone, Copy, Debug, PartialEq)]
enum User {
    /// Whoever runs the tests.
    Caller,
    /// An ordinary user, if the caller is root.
    Nobody,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Cgroups {
    On,
    Off,
}

/// With cgroups and without, as root and not.
pub fn everywhere(test: impl FnOnce(&World)) {
    isolate(&[User::Caller, User::Nobody], &[Cgroups::On, Cgroups::Off], test);
}

/// As root and not, for what does not depend on how jobs are owned.
pub fn isolated(test: impl FnOnce(&World)) {
    isolate(&[User::Caller, User::Nobody], &[Cgroups::Off], test);
}

/// For tests that need a second user.
pub fn as_root(test: impl FnOnce(&World)) {
    if is_root() { isolate(&[User::Caller], &[Cgroups::On, Cgroups::Off], test) } else { skip("it needs root") }
}

/// Says that something was not tested. In CI that is a failure.
pub fn skip(why: &str) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    assert!(std::env::var_os("CI").is_none(), "{test} may not be skipped in CI: {why}");
    say(&format!("{SKIPPED} {test}: {why}"));
}

/// Reports a figure from inside the namespace.
pub fn measured(what: &str) {
    say(&format!("\n{MEASURED} {what}"));
}

/// Not `eprintln!`, which the harness hides for a test that passes.
fn say(line: &str) {
    std::io::stderr().write_all(format!("{line}\n").as_bytes()).unwrap();
}

pub(super) fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// The system that fleet imitates for this whole run.
pub(super) fn imitated() -> Option<String> {
    std::env::var(PLATFORM).ok()
}

fn unshare() -> Vec<&'static str> {
    let user = if is_root() { &[][..] } else { &["--user", "--map-current-user"] };
    [&["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"], user].concat()
}

fn isolate(users: &[User], cgroups: &[Cgroups], test: impl FnOnce(&World)) {
    static POSSIBLE: LazyLock<bool> = LazyLock::new(|| {
        Command::new("env").args(unshare()).arg("true").output().is_ok_and(|output| output.status.success())
    });
    if let Ok(inside) = std::env::var(INSIDE) {
        return test(&World::inside(std::env::current_dir().unwrap(), inside == "On"));
    }
    if !*POSSIBLE {
        return skip("this user may not make a PID namespace");
    }
    let name = std::thread::current().name().unwrap().to_owned();
    if imitated().is_some() && LINUX_ONLY.lines().any(|test| test == name) {
        return;
    }
    let (users, cgroups) = if imitated().is_some() { (&users[..1], &[Cgroups::Off][..]) } else { (users, cgroups) };
    let start = |user, cgroups| std::thread::Builder::new().name(name.clone()).spawn(move || run_inside(user, cgroups));
    let users = users.iter().filter(|&&user| user == User::Caller || is_root());
    let runs: Vec<_> = users.flat_map(|&user| cgroups.iter().map(move |&it| start(user, it).unwrap())).collect();
    let outcomes: Vec<_> = runs.into_iter().map(|run| run.join()).collect();
    // The run that failed has said why, and that should be the last thing in the output.
    if let Some(panic) = outcomes.into_iter().find_map(Result::err) {
        std::panic::resume_unwind(panic);
    }
}

fn run_inside(user: User, cgroups: Cgroups) {
    let scratch = tempfile::Builder::new().prefix("fleet-test-").tempdir().unwrap();
    let root = scratch.path().canonicalize().unwrap();
    fs::set_permissions(&root, fs::Permissions::from_mode(0o755)).unwrap();
    let (home, bin) = (root.join("home"), root.join("bin"));
    for directory in [&home, &bin] {
        fs::create_dir(directory).unwrap();
    }
    // The build directory may be closed to an ordinary user.
    for (from, to) in [(env!("CARGO_BIN_EXE_fleet").into(), "fleet"), (std::env::current_exe().unwrap(), "tests")] {
        let copied = || Command::new("cp").arg(&from).arg(bin.join(to)).status().unwrap().success();
        assert!(fs::hard_link(&from, bin.join(to)).is_ok() || copied());
    }
    let cgroup = (cgroups == Cgroups::On).then(|| Cgroup::create(root.file_name().unwrap().as_ref())).flatten();
    if cgroups == Cgroups::On && cgroup.is_none() {
        return skip("its run with cgroups needs a cgroup v2 directory that this user may write");
    }

    let mut command = Command::new("sh");
    let procs = cgroup.as_ref().map_or("/dev/null".into(), |cgroup| cgroup.0.join("cgroup.procs"));
    command.args(["-c", r#"echo $$ >"$0" && exec "$@""#]).arg(&procs);
    // The kernel signals all of an orphaned process group when one test's process ends while another's is stopped.
    // In a group of its own it would outlive a Ctrl-C, so it dies with its parent.
    command.process_group(0).args(["setpriv", "--pdeathsig", "KILL"]).args(unshare());
    // This shell is init, and collects orphans.
    command.args(["sh", "-c", r#""$@"; exit $?"#, "init"]);
    if user == User::Nobody {
        for path in [&home].into_iter().chain(cgroup.iter().flat_map(|cgroup| [&cgroup.0, &procs])) {
            chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        command.args(["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]);
    }
    command.arg(bin.join("tests")).args([
        "--exact",
        std::thread::current().name().unwrap(),
        "--nocapture",
        "--include-ignored",
    ]);
    command.env_clear().envs(std::env::var_os("CI").map(|ci| ("CI", ci))).env("PATH", super::world::PATH);
    command.envs(imitated().map(|platform| (PLATFORM, platform)));
    let output = command.env(INSIDE, format!("{cgroups:?}")).current_dir(&home).stdin(Stdio::null()).output().unwrap();

    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && said.contains("1 passed"), "as {user:?}, cgroups {cgroups:?}:\n{said}");
    said.lines().filter(|line| line.starts_with(SKIPPED) || line.starts_with(MEASURED)).for_each(say);
}

/// A cgroup below the caller's own, removed afterwards with whatever jobs left in it.
struct Cgroup(PathBuf);

pub(super) fn own_cgroup() -> Option<PathBuf> {
    cgroup_of(std::process::id().into())
}

pub fn cgroup_of(pid: u64) -> Option<PathBuf> {
    let mounts = fs::read_to_string("/proc/self/mountinfo").ok()?;
    let mount = mounts.lines().find(|line| line.contains(" - cgroup2 "))?.split(' ').nth(4)?;
    let own = fs::read_to_string(format!("/proc/{pid}/cgroup")).ok()?;
    Some(Path::new(mount).join(own.lines().find_map(|line| line.strip_prefix("0::/"))?))
}

impl Cgroup {
    fn create(name: &Path) -> Option<Self> {
        let path = own_cgroup()?.join(name);
        fs::create_dir(&path).ok().map(|()| Self(path))
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        fn remove(path: &Path) -> bool {
            let below = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
            below.filter(|path| path.is_dir()).all(|path| remove(&path)) && fs::remove_dir(path).is_ok()
        }
        until("the test's cgroup is removed", || remove(&self.0));
    }
}
