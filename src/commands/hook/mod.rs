//! `fleet hook claude`: a Claude Code hook.
//!
//! To that program, exit 2 means "block this call", and on a stop it means "keep going". So this
//! always exits 0, whatever goes wrong, and says what it has to say in JSON.

mod pairing;
mod protocol;
mod subagents;

use std::panic::AssertUnwindSafe;

use self::protocol::{Event, Input, Reply};
use self::subagents::Refusal;
use super::Context;
use crate::check::admission::{self, Fate};
use crate::control::helpers;
use crate::ingest::usage::{Agent, Session};
use crate::model::{Answer, Means, Moment, Reading};
use crate::output;
use crate::store::{Job, StateDir, Tie};
use crate::sys::clock;

const HELP: &str = "\
Examples:
  fleet hook claude --settings       Print the JSON for Claude Code's settings.json
  fleet run --max-cost 20 -- claude -p --settings \"$(fleet hook claude --settings)\" 'fix the build'

Exit status:
  0  always: Claude Code reads any other code as an instruction";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// The agent that is calling
    agent: Caller,
    /// Print the settings that install this hook
    #[arg(long)]
    settings: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Caller {
    /// Claude Code
    Claude,
}

pub fn run(Args { agent: Caller::Claude, settings }: Args, cx: &Context) {
    if settings {
        return output::emit_value(&protocol::settings());
    }
    let reply =
        std::panic::catch_unwind(AssertUnwindSafe(|| respond(cx))).unwrap_or_else(|_| Ok(Reply::warning("it crashed")));
    reply.unwrap_or_else(|cause| Reply::warning(&cause.to_string())).print();
}

/// Answers a hook whose command line is wrong.
pub fn reject(why: &str) {
    Reply::warning(why).print();
}

fn respond(cx: &Context) -> Reading<Reply> {
    let input = Input::read();
    let Some((dir, job)) = cx.own_job()? else { return Ok(Reply::Proceed) };
    let input = input?;
    let mut lineage: Vec<Job> = job.ancestors().into_iter().chain([job]).collect();
    // Neither of these may keep a ceiling from being checked.
    let beaten = lineage.iter().try_for_each(|job| dir.beat(&job.id, clock::now()));
    let tied = tie(&dir, &mut lineage, &input);

    if matches!(input.event, Event::PreToolUse | Event::UserPromptSubmit) {
        let is_frozen = |job: &Job| admission::fate_of(job, &dir) == Ok(Fate::Freeze);
        clock::poll_until(Moment::NEVER, || !lineage.iter().any(is_frozen));
        lineage.iter_mut().for_each(|job| _ = job.catch_up());
        if let Some(overrun) = helpers::overrun(&dir, &mut lineage)? {
            cx.journal().record(
                "hook",
                Answer::No,
                lineage.last().map(Job::name),
                format!("stopped the agent: {overrun}"),
            );
            return Ok(Reply::Halt(input.event, format!("fleet: {overrun}")));
        }
    }
    if let Some(Refusal { cause, may_wait }) = subagents::track(&dir, &mut lineage, &input)? {
        cx.journal().record("hook", Answer::No, lineage.last().map(Job::name), format!("refused a sub-agent: {cause}"));
        let or_wait = if may_wait { ", or wait for a running sub-agent to finish" } else { "" };
        return Ok(Reply::Deny(format!("fleet: {cause}. Do this work yourself{or_wait}.")));
    }
    beaten.and(tied).map(|()| Reply::Proceed)
}

/// Ties the session to the job, once.
fn tie(dir: &StateDir, lineage: &mut [Job], input: &Input) -> Reading<()> {
    let (Some(job), Some(id)) = (lineage.last_mut(), input.session()) else { return Ok(()) };
    let session = Session { agent: Agent::Claude, id: id.to_owned() };
    if job.history.sessions.iter().any(|known| known.session == session && known.means == Means::Hook) {
        return Ok(());
    }
    dir.claim(job, Tie { session, means: Means::Hook, log: input.transcript_path.clone() })
}
