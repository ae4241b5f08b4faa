//! The state directory. `docs/state.md` describes its files.
//!
//! Nothing here waits for a lock: files are replaced by rename or appended to, so a frozen writer
//! blocks nobody.

mod books;
mod config;
mod dir;
mod drill;
mod enclosing;
mod file;
mod fuse;
mod history;
mod job;
mod journal;
mod notes;
mod output;
mod pause;
mod pool;
mod record;
mod registry;
mod runs;
mod sightings;
mod stage;
mod switch;

pub use books::{Books, Declaration, Declared};
pub use config::{Config, Section};
pub use dir::{Origin, StateDir};
pub use drill::{DrillMarks, DrillResult, Route};
pub use enclosing::{Enclosing, MARKER};
pub use fuse::{Fuse, NameLock, Stamp};
pub use history::{Driver, Event, Helper, History, RecycleRequest, StopRequest, Tie};
pub use job::{Job, Registration};
pub use journal::{Cursor, Decision, Entry, Journal};
pub use notes::{Note, Notes, key_for};
pub use pause::{Drilled, Mode, Pause};
pub use pool::{Grip, Holder, Pool, Slot, Stage, SubAgent, Terms, Ticket, is_shim_directory};
pub use record::{Phase, Record};
pub use runs::{Ending, Run, Totals};
pub use sightings::{Sighting, Sightings};
pub use switch::{Switch, Switches, Unwritten};
