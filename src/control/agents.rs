//! Freezing agents that run outside any job, and finding them again to thaw them.

use serde::{Deserialize, Serialize};

use super::freeze::{self, Freezing};
use crate::model::{Blind, ProcessId, Reading, Span};
use crate::process::{Ownership, Unit};
use crate::store::{Note, StateDir};
use crate::sys::clock;
use crate::sys::table::{ProcessTable, State, Unread};

const PATIENCE: Span = Span::secs(2);
/// How long a freeze is watched. A multiplexer continues a stopped pane at once.
const WATCHED: Span = Span::millis(50);

#[derive(Serialize, Deserialize)]
struct Frozen {
    members: Vec<ProcessId>,
    held: Vec<ProcessId>,
}

impl Note for Frozen {
    const KIND: &str = "frozen";
}

/// Notes a tree for `thaw_all`, and says whether it had been already.
fn note(dir: &StateDir, unit: &Unit) -> Reading<bool> {
    let (notes, key) = (dir.notes::<Frozen>(), unit.anchor.to_string());
    let members = unit.census.members.iter().map(|member| member.stat.id).collect();
    // What one that cannot be read left alone is not known, and it may have stopped the rest.
    let earlier = notes.get(&key).map_or(Some(Vec::new()), |earlier| earlier.map(|earlier| earlier.held));
    let was_noted = earlier.is_some();
    notes.set(&key, &Frozen { members, held: earlier.unwrap_or_else(|| freeze::stopped(&unit.census)) })?;
    Ok(was_noted)
}

/// Notes a tree that is about to be ended, in case it is left stopped. Says whether the note is the caller's.
pub(super) fn take_precaution(dir: &StateDir, unit: &Unit) -> bool {
    note(dir, unit) == Ok(false)
}

pub(super) fn forget(dir: &StateDir, unit: &Unit) {
    _ = dir.notes::<Frozen>().remove(&unit.anchor.to_string());
}

/// Freezes a tree. Nothing is stopped that has not first been noted for `thaw_all`.
pub fn freeze(dir: &StateDir, mut unit: Unit) -> Reading<()> {
    note(dir, &unit)?;
    let outcome = bring_to_rest(&mut unit);
    // A resume may have taken the note away before the signals were sent.
    note(dir, &unit)?;
    if dir.switch(None).read() == Ok(None) {
        thaw_all(dir)?;
    }
    outcome
}

fn bring_to_rest(unit: &mut Unit) -> Reading<()> {
    let (mut freezing, mut obstacle, mut still_since) = (Freezing::default(), None, None);
    let frozen = clock::poll_until(clock::now() + PATIENCE, || {
        let progress = freezing.step(&mut unit.ownership);
        obstacle = progress.obstacles.into_iter().chain(progress.census.gaps).next();
        still_since = progress.complete.then(|| still_since.unwrap_or_else(clock::now));
        still_since.is_some_and(|since| clock::now() - since > WATCHED)
    });
    if frozen {
        return Ok(());
    }
    Err(obstacle.unwrap_or_else(|| {
        Blind::new(format_args!("{} (pid {})", unit.name, unit.anchor.pid), "it does not stay stopped")
            .fix("tmux continues a stopped pane; start the agent with `fleet run`")
    }))
}

/// The trees that `freeze` noted, and whose roots are still stopped.
pub fn still_frozen(dir: &StateDir) -> Reading<Vec<ProcessId>> {
    let (notes, table) = (dir.notes::<Frozen>(), ProcessTable::get()?);
    let is_ours = |root: &ProcessId| !matches!(notes.get(&root.to_string()), Ok(Some(it)) if it.held.contains(root));
    let mut frozen = Vec::new();
    for root in notes.keys()?.iter().filter_map(|key| key.parse::<ProcessId>().ok()) {
        match table.recheck(root) {
            Ok(stat) => frozen.extend((stat.state == State::Stopped && is_ours(&root)).then_some(root)),
            Err(Unread::Gone) => {}
            Err(unread) => return Err(unread.of(format_args!("whether pid {} is still frozen", root.pid))),
        }
    }
    Ok(frozen)
}

/// Thaws every tree that `freeze` noted, with an outcome for each that still exists.
pub fn thaw_all(dir: &StateDir) -> Reading<Vec<Reading<()>>> {
    let notes = dir.notes::<Frozen>();
    let mut outcomes = Vec::new();
    for key in notes.keys()? {
        let Ok(root) = key.parse::<ProcessId>() else { continue };
        let what = format!("the agent with pid {}", root.pid);
        let here = ProcessTable::get()?.realm();
        if root.realm.boot == here.boot && root.realm != here {
            outcomes.push(Err(
                Blind::new(what, "it was frozen from another PID namespace").fix("run `fleet resume` there")
            ));
            continue;
        }
        // A damaged note still names the tree's root.
        let Frozen { members, held } =
            notes.get(&key).ok().flatten().unwrap_or(Frozen { members: vec![root], held: Vec::new() });
        let mut owned = Ownership::of_tree(members.clone(), []);
        let refused = freeze::thaw(&mut owned, &held);
        let census = owned.census();
        match refused.into_iter().chain(census.gaps.iter().cloned()).next() {
            Some(obstacle) => outcomes.push(Err(obstacle)),
            None if freeze::unthawed(&census, &held) > 0 => outcomes.push(Err(Blind::new(what, "it is still stopped")
                .fix("if it reads from a terminal, bring it back there with `fg`"))),
            None => {
                notes.remove(&key)?;
                // That may have been the note of a pause made since, without which nothing would thaw it.
                if freeze::unthawed(&owned.census(), &held) > 0 {
                    notes.add(&key, &Frozen { members, held })?;
                }
                outcomes.extend((!census.members.is_empty()).then_some(Ok(())));
            }
        }
    }
    Ok(outcomes)
}
