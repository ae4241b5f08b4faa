//! What a job has used so far.

use super::Census;
use crate::model::{Blind, Bounds, Count, Gaps, Method, Moment, Span, Spend};
use crate::store::{Helper, Job, Totals};
use crate::sys::clock;
use crate::sys::platform::Platform;
use crate::sys::table::ProcessTable;

impl Job {
    /// The time from `since` until now, less pauses and suspends.
    pub fn active_since(&self, since: Moment, gaps: &mut Vec<Blind>) -> Bounds<Span> {
        if ProcessTable::get().is_ok_and(|table| table.realm().boot != self.id.supervisor.realm.boot) {
            gaps.push(Blind::new(
                format_args!("job {}", self.name()),
                "it was started in another boot or on another machine",
            ));
            return Bounds::UNKNOWN;
        }
        let now = clock::now();
        gaps.keep(self.timeline())
            .map_or(Bounds::at_most(now - since), |timeline| Bounds::exactly(timeline.active(since..now)))
    }

    pub fn totals(&self, census: &Census, spend: Spend, gaps: &mut Vec<Blind>) -> Totals {
        let wall = match gaps.keep(self.record.clone()).map(|record| self.active_since(record.began, gaps)) {
            // Nobody saw when its last process ended.
            Some(Bounds { high: Some(high), .. }) if self.is_lost() && census.members.is_empty() => {
                Bounds::at_most(high)
            }
            wall => wall.unwrap_or(Bounds::UNKNOWN),
        };
        let (helpers, bypasses) = (self.helpers(&spend), self.history.bypasses.len() as u64);
        Totals { wall, cpu: census.cpu, processes: census.count(), helpers, spend, bypasses }
    }

    /// Nested jobs and sub-agents so far. Sub-agents that no hook saw are known from their logs.
    pub fn helpers(&self, spend: &Spend) -> Bounds<Count> {
        // Any beyond the ceiling are about to be withdrawn.
        let most = self
            .record
            .as_ref()
            .ok()
            .and_then(|record| record.ceilings.helpers.most())
            .map_or(usize::MAX, |most| most.0 as usize);
        let admitted = || self.history.helpers.iter().take(most);
        let hooked = admitted().filter(|(_, kind)| *kind == Helper::SubAgent).count() as u64;
        Bounds::counted(
            Count(admitted().count() as u64 + spend.subagents.saturating_sub(hooked)),
            self.history_gap.is_none(),
        )
    }
}

impl Census {
    /// Why the CPU total is only a lower bound.
    pub fn cpu_gap(&self) -> Option<Blind> {
        use Method;
        let why = match self.method {
            _ if self.cpu.high.is_some() || !self.gaps.is_empty() => return None,
            Method::Marker | Method::Lock => "its supervisor is gone, and with it the count for ended processes",
            _ if Platform::get() != Platform::Linux => {
                return Some(Blind::new("its CPU time", "this system does not count every ended process"));
            }
            _ => "the time of some ended process was lost, as it is when a parent ignores SIGCHLD",
        };
        Some(Blind::new("its CPU time", why).fix("run it as a job where a cgroup is writable"))
    }
}
