//! A job that answers whenever it is not frozen, and ends with the drill however that ends.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

use crate::commands::Context;
use crate::model::Span;
use crate::store::StateDir;
use crate::sys::{self, clock, detach, terminal};

pub const PATIENCE: Span = Span::secs(3);

pub struct Canary(Child);

impl Canary {
    /// Gives none where a job cannot be started.
    pub fn start(dir: &StateDir, cx: &Context) -> Option<Self> {
        let mut command = Command::new(sys::own_path());
        command.arg("--dir").arg(dir.path()).envs(cx.config().ok()?.path.iter().map(|path| ("FLEET_CONFIG", path)));
        detach::in_own_group(&mut command).args(["run", "--name", "fleet-drill", "--wait", "none", "--", "/bin/cat"]);
        let mut canary = Self(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?);
        canary.call();
        canary.answers_within(PATIENCE).then_some(canary)
    }

    pub fn call(&mut self) {
        _ = self.0.stdin.as_mut().map(|input| input.write_all(b"?"));
    }

    pub fn answers_within(&mut self, patience: Span) -> bool {
        let output = self.0.stdout.as_mut().filter(|output| terminal::awaits_reading(output, patience));
        output.is_some_and(|output| output.read(&mut [0]).is_ok_and(|read| read == 1))
    }
}

impl Drop for Canary {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        clock::poll_until(clock::now() + Span::secs(1), || !matches!(self.0.try_wait(), Ok(None)));
    }
}
