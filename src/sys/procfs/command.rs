//! What a process was started as. These reads can hang, so callers put a deadline on them.

use super::Reader;
use crate::model::Pid;
use crate::sys::table::{CommandLine, Unread};

impl Reader {
    pub(super) fn read_command_line(&self, pid: Pid) -> Result<CommandLine, Unread> {
        let argv: Vec<String> = self.record(format_args!("{pid}/cmdline"), |bytes| {
            Some(String::from_utf8_lossy(bytes).split_terminator('\0').map(str::to_owned).collect())
        })?;
        let exe = match self.link(format_args!("{pid}/exe")) {
            Ok(path) => Some(path.into_os_string().into_string().unwrap_or_else(|raw| raw.to_string_lossy().into())),
            Err(Unread::Gone | Unread::Denied) => None,
            Err(unread) => return Err(unread),
        };
        // The kernel adds this once an upgrade has replaced the file.
        let exe = exe.map(|exe| exe.strip_suffix(" (deleted)").map(str::to_owned).unwrap_or(exe));
        Ok(CommandLine { argv, exe })
    }
}
