//! Asking a living supervisor to recycle its job.

use super::supervisor::UNHEARD;
use super::{pool, send};
use crate::model::{Allowance, Blind, Moment, Pid, Rating, Reading, Span};
use crate::store::{Event, Job, RecycleRequest};
use crate::sys::clock;

/// How long past its grace a job is given to be killed and started again.
const KILLING: Span = Span::secs(15);

pub enum Outcome {
    Done(Pid),
    /// The old processes are gone, and the new ones are waiting for a pause to end.
    PutOff,
    /// Nothing was stopped.
    Refused(Blind),
    /// The old processes are gone, and there are no new ones.
    Down(Blind),
}

/// Fails if no answer comes.
pub fn ask(mut job: Job, by: &str, grace: Allowance<Span>, rating: Rating, dry_run: bool) -> Reading<Outcome> {
    let at = clock::now();
    if let Err(cause) = job.note(Event::Recycle(RecycleRequest { at, by: by.to_owned(), grace, rating, dry_run })) {
        return Ok(Outcome::Refused(cause));
    }
    _ = send(job.id.supervisor, pool::NUDGE);
    let (mut is_listed, mut is_put_off) = (true, false);
    // With no end to its grace, it stays so for as long as the pause lasts.
    let is_stuck = |job: &Job| grace.most().is_none() && job.history.freeze.is_some();
    clock::poll_until(grace.most().map_or(Moment::NEVER, |grace| at + grace + KILLING), || {
        is_listed = job.catch_up();
        let progress = job.history.recycles.iter().rfind(|(request, _)| *request == at);
        is_put_off = progress.is_some() && job.reload().is_some_and(|job| job.is_waiting());
        !is_listed
            || is_put_off
            || progress
                .map_or(clock::now() - at > UNHEARD + Span::secs(1), |(_, outcome)| outcome.is_some() || is_stuck(&job))
    });
    let about = |why| {
        Blind::new(format_args!("job {}", job.name()), why).fix(format!("fleet log --job {}", job.name().quoted()))
    };
    match job.history.recycles.iter().rfind(|(request, _)| *request == at) {
        Some((_, Some(Ok(pid)))) => Ok(Outcome::Done(*pid)),
        Some((_, Some(Err(cause)))) if job.history.recycles.contains(&(at, None)) => Ok(Outcome::Down(cause.clone())),
        Some((_, Some(Err(cause)))) => Ok(Outcome::Refused(cause.clone())),
        _ if is_put_off => Ok(Outcome::PutOff),
        _ if !is_listed => Ok(Outcome::Down(about("it ended instead"))),
        Some(_) if is_stuck(&job) => {
            Err(about("a pause froze it while it was stopping, and it is replaced after that"))
        }
        Some(_) => Err(about("its old processes are not gone yet")),
        None => Ok(Outcome::Refused(about("its supervisor did not answer, and nothing was stopped"))),
    }
}
