//! Asking a living supervisor to recycle its job.

use super::supervisor::UNHEARD;
use super::{pool, send};
use crate::model::{Allowance, Blind, Moment, Pid, Rating, Reading, Span};
use crate::store::{Event, Job, RecycleRequest};
use crate::sys::clock;

/// How long past its grace a job is given to be killed and started again.
const KILLING: Span = Span::secs(15);

/// The replacement's pid, or why there is none; unless no answer comes.
pub fn ask(mut job: Job, by: &str, grace: Allowance<Span>, rating: Rating) -> Reading<Result<Pid, Blind>> {
    let at = clock::now();
    if let Err(cause) = job.note(Event::Recycle(RecycleRequest { at, by: by.to_owned(), grace, rating })) {
        return Ok(Err(cause));
    }
    _ = send(job.id.supervisor, pool::NUDGE);
    let mut is_listed = true;
    clock::poll_until(grace.most().map_or(Moment::NEVER, |grace| at + grace + KILLING), || {
        is_listed = job.catch_up();
        let progress = job.history.recycles.iter().rfind(|(request, _)| *request == at);
        !is_listed || progress.map_or(clock::now() - at > UNHEARD + Span::secs(1), |(_, outcome)| outcome.is_some())
    });
    let about = |why| {
        Blind::new(format_args!("job {}", job.name()), why).fix(format!("fleet log --job {}", job.name().quoted()))
    };
    match job.history.recycles.iter().rfind(|(request, _)| *request == at) {
        Some((_, Some(outcome))) => Ok(outcome.clone()),
        _ if !is_listed => Ok(Err(about("it ended instead"))),
        Some(_) => Err(about("its old processes are not gone yet, or a pause is delaying the new ones")),
        None => Ok(Err(about("its supervisor did not answer, and nothing was stopped"))),
    }
}
