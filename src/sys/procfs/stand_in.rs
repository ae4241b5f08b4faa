//! What Linux answers in the other kernels' place while it imitates them: no more than they would.

use std::path::PathBuf;
use std::sync::LazyLock;

use super::Reader;
use crate::model::{Bytes, Pid, Reading, Realm};
use crate::sys::platform::Platform;
use crate::sys::table::{Source, Stat, Traits, Unread, Vitals, is_closed};

static READER: LazyLock<Reading<Reader>> = LazyLock::new(Reader::new);

fn reader() -> Result<&'static Reader, Unread> {
    READER.as_ref().map_err(|_| Unread::Garbled)
}

pub fn realm() -> Result<Realm, Unread> {
    Ok(reader()?.realm())
}

pub fn shows_everyone() -> Reading<()> {
    READER.as_ref().map_err(Clone::clone)?.shows_everyone()
}

pub(in crate::sys) fn vitals(pid: Pid) -> Result<Vitals, Unread> {
    let Stat { id, parent, group, session, state, children_cpu, role, name, traits, .. } = reader()?.stat(pid)?;
    let (owner, traits) = (reader()?.owner(pid)?, Traits { is_with_tracer: false, ..traits });
    let vitals = Vitals { ticks: id.ticks, parent, group, session, owner, state, children_cpu, role, name, traits };
    match Platform::get() {
        Platform::Windows if is_closed(owner) => Err(Unread::Denied),
        Platform::Windows => Ok(Vitals { group: None, session: None, children_cpu: None, role: None, ..vitals }),
        Platform::Linux | Platform::MacOs => Ok(vitals),
    }
}

pub fn exact_arguments(pid: Pid, listed: Vec<String>) -> Vec<String> {
    if reader().and_then(|reader| reader.owner(pid)).is_ok_and(is_closed) { Vec::new() } else { listed }
}

pub fn footprint(pid: Pid) -> Result<Bytes, Unread> {
    Ok(reader()?.shares(reader()?.stat(pid)?.voice)?.own)
}

pub fn files_being_written(pid: Pid) -> Result<Vec<PathBuf>, Unread> {
    reader()?.files_being_written(pid)
}
