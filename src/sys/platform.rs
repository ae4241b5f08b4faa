//! Which system this is, and what it can do. The layers above ask here, and have no `cfg` of their own.

use std::fmt::{self, Display};
use std::sync::LazyLock;

use crate::model::{Blind, Reading};

const SWITCH: &str = "FLEET_PLATFORM";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    Linux,
    MacOs,
    Windows,
}

impl Platform {
    const HOST: Self = cfg_select! {
        target_os = "linux" => { Self::Linux }
        target_os = "macos" => { Self::MacOs }
        windows => { Self::Windows }
    };

    /// This system, or the one that `FLEET_PLATFORM` has Linux imitate.
    pub(super) fn chosen() -> &'static Reading<Self> {
        static CHOSEN: LazyLock<Reading<Platform>> = LazyLock::new(|| {
            let word = std::env::var_os(SWITCH).filter(|_| Platform::HOST == Platform::Linux).unwrap_or_default();
            match word.to_string_lossy().trim() {
                "" | "linux" => Ok(Platform::HOST),
                "macos" => Ok(Platform::MacOs),
                "windows" => Ok(Platform::Windows),
                other => Err(Blind::new(SWITCH, format!("{other:?} is not `linux`, `macos` or `windows`"))),
            }
        });
        &CHOSEN
    }

    pub fn get() -> Self {
        *Self::chosen().as_ref().unwrap_or(&Self::HOST)
    }

    /// Whether processes can be frozen, and asked to end.
    pub fn has_signals(self) -> bool {
        self != Self::Windows
    }

    /// Succeeds if there are signals, without which `what` cannot be done.
    pub fn require_signals(self, what: impl Display) -> Reading<()> {
        let why = || format!("it needs signals, and {self} has none");
        if self.has_signals() { Ok(()) } else { Err(Blind::new(what, why())) }
    }

    /// Whether a supervisor can have its job's orphans made its own children.
    pub fn has_subreaper(self) -> bool {
        self == Self::Linux
    }

    /// Whether a directory can be renamed while a file in it is open.
    pub fn moves_busy_directories(self) -> bool {
        self != Self::Windows
    }

    /// Whether `\` parts a path, and letter case makes no difference to a program's name.
    pub fn spells_as_windows(self) -> bool {
        self == Self::Windows
    }
}

impl Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Linux => "Linux",
            Self::MacOs => "macOS",
            Self::Windows => "Windows",
        })
    }
}
