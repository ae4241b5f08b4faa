//! How long has the machine been idle? Each look leaves a note for the next.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{Quantity, Reading, Span};
use crate::store::{Note, Stamp, StateDir, key_for};
use crate::sys::table::ProcessTable;
use crate::sys::terminal;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Look {
    at: Stamp,
    /// The whole machine's CPU time since it booted.
    busy: Span,
    quiet: Span,
}

impl Note for Look {
    const KIND: &str = "idle";
}

/// How long CPU use has stayed under half of one core. Work between looks that are far apart may all
/// have been at the end, so it is held against the window alone.
fn cpu_quiet(last: Look, at: Stamp, busy: Span, window: Span) -> Span {
    let passed = last.at.age(at);
    let is_quiet = last.at.boot == at.boot && (busy - last.busy).0 <= passed.min(window).0 / 2;
    if is_quiet { last.quiet + passed } else { Span::ZERO }
}

/// Counting from `from` at the earliest.
pub fn quiet_for(dir: &StateDir, from: Timestamp, window: Span) -> Reading<Span> {
    let (notes, key) = (dir.notes::<Look>(), key_for(&window.to_string()));
    let (at, busy) = (Stamp::now()?, ProcessTable::get()?.busy_time()?);
    let quiet = notes.get(&key)?.map_or(Span::ZERO, |last| cpu_quiet(last, at, busy, window));
    notes.set(&key, &Look { at, busy, quiet })?;
    let disturbed = terminal::last_input()?.map_or(from, |input| input.max(from));
    Ok(quiet.min(Span(at.wall.duration_since(disturbed).try_into().unwrap_or_default())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_gap_cannot_hide_a_busy_end() {
        let stamp = |boot, uptime| Stamp { boot, uptime: Span::secs(uptime), wall: Timestamp::UNIX_EPOCH };
        let last = Look { at: stamp(1, 100), busy: Span::secs(50), quiet: Span::secs(7) };
        let quiet = |at, busy| cpu_quiet(last, at, Span::secs(busy), Span::secs(600)).0.as_secs();
        assert_eq!([quiet(stamp(1, 160), 60), quiet(stamp(1, 160), 90)], [67, 0]);
        assert_eq!([quiet(stamp(1, 30_100), 650), quiet(stamp(2, 160), 50)], [0, 0]);
    }
}
