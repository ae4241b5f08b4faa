//! The text of the systemd units.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use crate::commands::shared::IS_FALLBACK;
use crate::model::Uid;

pub const HEADER: &str = "# Written by `fleet units`, which replaces it. Put changes in a drop-in: systemctl edit\n";

/// What works under either manager: no mount namespace is needed.
const CONFINED: &str = "\
UMask=0077
NoNewPrivileges=yes
LockPersonality=yes
MemoryDenyWriteExecute=yes
RestrictAddressFamilies=AF_UNIX
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
SystemCallArchitectures=native
SystemCallFilter=@system-service
SystemCallErrorNumber=EPERM
TimeoutStartSec=2min
";

/// /proc and /sys/fs/cgroup stay as they are: fleet must see every job, and freeze it.
const READ_ONLY: &str = "\
ProtectSystem=strict
ProtectHome=read-only
ProtectKernelModules=yes
ProtectKernelLogs=yes
PrivateNetwork=yes
";

const UNCONFINED: &str = "\
# Jobs outlive this unit and inherit its settings, so it neither kills nor confines them.
KillMode=process
OOMPolicy=continue
TasksMax=infinity
TimeoutStartSec=5min
WorkingDirectory=-~
";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manager {
    User,
    /// Running as this user.
    System(Uid),
}

pub struct Site {
    pub manager: Manager,
    pub program: PathBuf,
    pub dir: PathBuf,
    pub config: Option<PathBuf>,
    /// The directories that hold a switch.
    pub writable: Vec<PathBuf>,
    pub search_path: Option<PathBuf>,
}

/// One word, in which nothing means anything to systemd.
pub fn word(text: &Path) -> String {
    let mut word = String::from('"');
    for chunk in text.as_os_str().as_encoded_bytes().utf8_chunks() {
        for c in chunk.valid().chars() {
            _ = match c {
                '"' | '\\' => write!(word, "\\{c}"),
                '%' => word.write_str("%%"),
                c if c.is_ascii_control() => write!(word, "\\x{:02x}", c as u8),
                c => word.write_char(c),
            };
        }
        chunk.invalid().iter().for_each(|byte| _ = write!(word, "\\x{byte:02x}"));
    }
    word + "\""
}

/// Settings that list paths take no `\x` escape.
pub fn is_listable(path: &Path) -> bool {
    path.to_str().is_some_and(|text| !text.contains(|c: char| c.is_ascii_control()))
}

impl Site {
    /// Each file's name and text.
    pub fn units(&self) -> Vec<(String, String)> {
        let confined = self.confinement();
        let named = format!("Environment={IS_FALLBACK}=1\n{confined}");
        let mut free = format!("SuccessExitStatus=1\n{UNCONFINED}");
        let variable =
            |path: &PathBuf| [Path::new("PATH=").as_os_str(), path.as_os_str()].join(Path::new("").as_os_str());
        free.extend(self.search_path.iter().map(|path| format!("Environment={}\n", word(variable(path).as_ref()))));
        let idle = format!("SuccessExitStatus=1\n{named}");
        let services = [
            ("pause", "Pause the fleet", "pause --reason \"through fleet-pause.service\"", &named, None),
            ("resume", "Resume the fleet", "resume", &named, None),
            ("status", "Check the fleet", "status --changes --every 5m", &confined, Some("*:0/5")),
            ("ensure", "Start keep-alive jobs that are not running", "ensure -q", &free, Some("minutely")),
            ("idle", "Lift an --until-idle pause of the fleet", "resume -q --if-idle 10m", &idle, Some("minutely")),
        ];
        let mut units = Vec::new();
        for (name, description, arguments, settings, schedule) in services {
            units.push((format!("fleet-{name}.service"), self.service(description, arguments) + settings));
            units.extend(schedule.map(|schedule| (format!("fleet-{name}.timer"), timer(description, schedule))));
        }
        units
    }

    fn service(&self, description: &str, arguments: &str) -> String {
        let config = self.config.as_ref().map(|path| format!(" --config {}", word(path))).unwrap_or_default();
        let user = if let Manager::System(Uid(uid)) = self.manager { format!("User={uid}\n") } else { String::new() };
        // The colon keeps `$` from being expanded. With no start limit, a sixth tap counts too.
        format!(
            "{HEADER}[Unit]\nDescription={description}\nStartLimitIntervalSec=0\n\n[Service]\nType=oneshot\n{user}ExecStart=:{} --dir {}{config} {arguments}\n",
            word(&self.program),
            word(&self.dir),
        )
    }

    fn confinement(&self) -> String {
        let Manager::System(user) = self.manager else { return CONFINED.to_owned() };
        let listed = |path: &PathBuf| path.ancestors().find(|it| is_listable(it)).map(word);
        let writable = self.writable.iter().filter_map(listed).collect::<Vec<_>>().join(" ");
        let capabilities = if user == Uid::ROOT { "CAP_KILL CAP_SYS_PTRACE CAP_DAC_OVERRIDE" } else { "" };
        format!("{CONFINED}{READ_ONLY}ReadWritePaths={writable}\nCapabilityBoundingSet={capabilities}\n")
    }
}

fn timer(description: &str, schedule: &str) -> String {
    format!(
        "{HEADER}[Unit]\nDescription={description}\n\n[Timer]\nOnCalendar={schedule}\nAccuracySec=5s\n\n[Install]\nWantedBy=timers.target\n"
    )
}
