//! Processes that are none of fleet's business, and that keep every signal sent to them.

use super::scenes::{is_at_rest, pending_signals};
use crate::support::*;

pub struct Bystanders(Vec<u64>);

impl Bystanders {
    /// Two or more for each of `pids`, one of them with that very pid if it is free.
    pub fn on(w: &World, pids: &[u64]) -> Self {
        w.write("bystanders.py", include_str!("../../workloads/bystanders.py"));
        let mut command = w.command("python3 -IS bystanders.py");
        let output = command.args(pids.iter().map(u64::to_string)).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Self(String::from_utf8_lossy(&output.stdout).lines().map(|pid| pid.parse().unwrap()).collect())
    }

    pub fn has(&self, pid: u64) -> bool {
        self.0.contains(&pid)
    }

    #[track_caller]
    pub fn assert_untouched(&self) {
        for &pid in &self.0 {
            let (signals, state) = (pending_signals(pid), state(pid));
            assert!(signals == 0 && !is_at_rest(pid), "bystander {pid} is {state:?}, with signals {signals:b}");
        }
    }
}

impl Drop for Bystanders {
    fn drop(&mut self) {
        self.0.iter().for_each(|&pid| nudge(pid, Signal::KILL));
    }
}
