//! What a pause means for a job that is running, and for one that wants to start.

use crate::model::{OnPause, Reading};
use crate::store::{Job, Mode, StateDir, Switches};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// There is no pause.
    Run,
    Freeze,
    Finish,
    Exempt,
}

pub fn fate(on_pause: OnPause, pause: Option<Mode>) -> Fate {
    match (pause, on_pause) {
        (None, _) => Fate::Run,
        (_, OnPause::Ignore) => Fate::Exempt,
        (Some(Mode::Drain), _) | (_, OnPause::Finish) => Fate::Finish,
        (Some(Mode::Freeze), OnPause::Freeze) => Fate::Freeze,
    }
}

/// During a pause, only an exempt job starts, or a helper that a finishing job needs.
pub fn may_start(own: Fate, parent: Option<Fate>) -> bool {
    matches!((own, parent), (Fate::Run | Fate::Exempt, _) | (Fate::Finish, Some(Fate::Finish)))
}

/// The fate of a job under the switches as they are now. One whose record is damaged has no exemption.
pub fn fate_of(job: &Job, dir: &StateDir) -> Reading<Fate> {
    fate_under(job, &dir.switches(job.name()))
}

/// The same, for a caller that asks again and again.
pub fn fate_under(job: &Job, switches: &Switches) -> Reading<Fate> {
    let on_pause = job.record.as_ref().map_or(OnPause::Freeze, |record| record.on_pause);
    Ok(fate(on_pause, switches.read()?.map(|pause| pause.mode)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drain_admits_helpers_but_not_what_an_exempt_scheduler_starts() {
        let drained = fate(OnPause::Freeze, Some(Mode::Drain));
        assert!(may_start(drained, Some(drained)));
        assert!(!may_start(drained, None));
        assert!(!may_start(drained, Some(fate(OnPause::Ignore, Some(Mode::Drain)))));
    }

    #[test]
    fn a_freeze_admits_only_the_exempt() {
        let under_freeze = |on_pause| may_start(fate(on_pause, Some(Mode::Freeze)), None);
        assert_eq!([OnPause::Freeze, OnPause::Finish, OnPause::Ignore].map(under_freeze), [false, false, true]);
    }
}
