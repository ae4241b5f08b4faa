//! `fleet drill`: press the stop button for real, before anyone needs it.

mod canary;

use std::sync::atomic::{AtomicBool, Ordering};

use jiff::Timestamp;
use serde::Serialize;

use self::canary::Canary;
use super::Context;
use super::shared::{Button, JobRow, describe_pause, no_twin};
use crate::check::admission::Fate;
use crate::control;
use crate::control::settle::{self, Settled, Standing};
use crate::model::{Answer, Blind, Gaps, Moment, Reading, Report, Span, Verdict, words};
use crate::output::{self, Table};
use crate::store::{DrillMarks, DrillResult, Drilled, Origin, Pause, Route, StateDir};
use crate::sys::clock;
use crate::sys::platform::Platform;
use crate::sys::signals::{Inbox, Signal};

const HELP: &str = "\
Examples:
  fleet drill      Run it from where the button is: the same user, the same sandbox
  fleet drill --fallback 'ssh host fleet pause' --resume-fallback 'ssh host fleet resume'

Exit status:
  0  passed: the gate closed, the jobs froze, and everything was put back
  1  failed
  2  the command line is wrong
  3  could not tell, or the fleet is paused already";

/// When its pause lifts itself, should the drill be killed.
const LONGEST: Span = Span::millis(4500);
/// How long the canary must stay silent.
const HUSH: Span = Span::millis(100);
/// For a named action that only asks someone else to resume.
const WITNESSING: Span = Span::secs(1);

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// As for `fleet pause`
    #[arg(long, value_name = "COMMAND")]
    fallback: Option<String>,
    /// As --fallback is for `fleet resume`
    #[arg(long, value_name = "COMMAND")]
    resume_fallback: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Body {
    by: Option<String>,
    route: Option<Route>,
    canary: bool,
    paused_seconds: Option<Span>,
    jobs: Vec<JobRow>,
}

impl output::Body for Body {
    fn tables(&self) -> Vec<Table> {
        vec![JobRow::table(&self.jobs)]
    }
}

/// What the drill has found out so far.
#[derive(Default)]
struct Findings {
    /// The worst effect, which leads the report.
    effect: Option<String>,
    causes: Vec<Blind>,
    gaps: Vec<Blind>,
    notes: Vec<String>,
    /// Whether the named action has recorded the answer.
    is_witnessed: bool,
}

impl Findings {
    fn answer(&self) -> Answer {
        Answer::from(self.effect.is_none()).unless_any(&self.gaps)
    }

    fn see_thaw(&mut self, dir: &StateDir, canary: Option<Canary>) {
        self.settle(dir, |job| job.standing == Standing::Frozen && job.fate != Fate::Freeze, "did not thaw");
        let is_open = dir.switch(None).read() == Ok(None);
        if is_open && canary.is_some_and(|mut canary| !canary.answers_within(canary::PATIENCE)) {
            self.fail("the canary did not thaw", []);
        }
    }

    fn fail(&mut self, effect: impl ToString, causes: impl IntoIterator<Item = Blind>) {
        self.effect = Some(effect.to_string());
        self.causes.extend(causes);
    }

    /// Brings the jobs into line with the switch. Those that are `wrong` fail the drill with `effect`.
    fn settle(&mut self, dir: &StateDir, wrong: fn(&Settled) -> bool, effect: &str) -> Vec<Settled> {
        let jobs = self.gaps.keep(settle::settle(dir, None)).unwrap_or_default();
        let unknown = jobs.iter().filter(|job| job.standing == Standing::Unknown);
        self.gaps.extend(unknown.flat_map(|job| job.obstacles.clone()));
        if jobs.iter().any(wrong) {
            let wrong = || jobs.iter().filter(|job| wrong(job));
            let names = words::list(wrong().map(|job| &job.name));
            self.fail(format!("{names} {effect}"), wrong().flat_map(|job| job.obstacles.clone()));
        }
        jobs
    }
}

pub fn run(args: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    if let Err(cause) = Platform::get().require_signals("a drill") {
        let fix = "try `fleet pause`, `fleet gate` and `fleet resume` by hand";
        return Ok(Report::bare(Verdict::Refused, "nothing was paused").because(cause.fix(fix)));
    }
    let dir = match cx.dir_to_act_on() {
        Ok(dir) => dir,
        Err(cause) => {
            return Ok(Report::bare(Verdict::Failed, "the stop button does not work from here").because(cause));
        }
    };
    let (mut findings, mut body) = (Findings::default(), Body::default());
    if let Err(cause) = drill(&args, dir, &mut findings, &mut body, cx) {
        return Ok(Report::bare(Verdict::Unknown, "whether the stop button works, as no drill was run").blind([cause]));
    }
    let (ok, by) = (findings.answer(), cx.journal().author().to_owned());
    let Findings { effect, causes, gaps, mut notes, is_witnessed } = findings;
    let route = body.route.unwrap_or(Route::Direct);
    let frozen = body.jobs.iter().filter(|job| job.state == Standing::Frozen).count();
    let summary = match ok {
        Answer::Yes => format!("the gate closed and {} froze", words::count(frozen, "job")),
        _ => effect.unwrap_or_else(|| "whether the stop button works".to_owned()),
    };
    notes.push(format!("pressed by {by}, {}", route.describe()));

    let result = DrillResult { time: clock::wall(), ok, by: by.clone(), route };
    if let Some(cause) = dir.save_drill(&result).err().filter(|_| !is_witnessed) {
        notes.push(format!("`fleet status` will not show this drill: {cause}"));
    }
    let report = Report::new(ok.verdict(Verdict::Passed, Verdict::Failed), summary, Body { by: Some(by), ..body });
    Ok(causes.into_iter().fold(report, Report::because).notes(notes).blind(gaps))
}

/// Fails only if nothing was pressed.
fn drill(args: &Args, dir: &StateDir, findings: &mut Findings, body: &mut Body, cx: &Context) -> Reading<()> {
    let button = Button { dir, job: None, fallback: args.fallback.as_deref(), cx };
    let switch = button.switch();
    let is_open = || match switch.read()? {
        Some(pause) => Err(Blind::new("the fleet", describe_pause(&pause)).fix("drill after `fleet resume`")),
        None => Ok(()),
    };
    is_open()?;
    control::stand_clear(cx.enclosing().ok().flatten());
    let is_direct = switch.try_out().is_ok();
    let mut canary = is_direct.then(|| Canary::start(dir, cx)).flatten();
    let marks = dir.begin_drill()?;
    if !is_direct {
        marks.go_indirect();
    }
    is_open()?;
    // These now wait until everything has been put back.
    let interruptions = Inbox::open(&[], &[Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT, Signal::TSTP]);

    let own = Pause {
        by: Some(cx.journal().author().to_owned()),
        until: Timestamp::now().checked_add(LONGEST.0).ok(),
        drill: Some(Drilled::Own),
        ..Pause::plain(clock::wall())
    };
    let press = button.pause(&own);
    let (began, imprint, pressed) = (clock::now(), switch.imprint(), findings.gaps.keep(switch.read()).flatten());
    (body.route, body.canary) = (Some(press.route()), canary.is_some());
    let is_own = |pause: &Pause| match press.route() {
        Route::Direct => pause.is_a_drill(),
        Route::Fallback => pause.drill != Some(Drilled::Overtaken) && !switch.is_layered(),
    };
    if !switch.short_of(&own).is_empty() {
        findings.fail("the stop button does not work from here", press.failure(&switch));
    } else {
        let jobs = findings.settle(dir, |job| job.standing == Standing::Running, "did not freeze");
        let twin = (dir.origin() == Origin::Default).then(|| no_twin(dir).err()).flatten();
        findings.gaps.extend(twin.filter(|_| jobs.len() == usize::from(body.canary)));
        body.jobs = JobRow::all(&jobs);
        canary.iter_mut().for_each(Canary::call);
        if canary.take_if(|canary| canary.answers_within(HUSH)).is_some() {
            findings.fail("the canary went on working", []);
        }
    }
    let Some(pressed) = pressed else { return Ok(()) };
    if interruptions.next(Span::secs(0)).is_some() {
        findings.gaps.push(Blind::new("the drill", "it was interrupted"));
    }

    if press.route() == Route::Direct && switch.clear_if(Pause::is_a_drill) {
        body.paused_seconds = Some(clock::now() - began);
        findings.see_thaw(dir, canary);
        return Ok(());
    }
    // A new file may be given the old one's number, and the same date.
    let is_rewritten = || switch.read().is_ok_and(|now| now.is_some_and(|now| now != pressed));
    let is_moved = || !is_own(&pressed) || switch.imprint() != imprint || is_rewritten();
    // A real pause has to wait for this way of lifting, so the mark is made only where that is needed.
    let was_moved = is_moved();
    if !was_moved {
        marks.begin_lifting();
    }
    if was_moved || is_moved() {
        leave_to_another(dir, findings);
        return Ok(());
    }
    let button = Button { fallback: args.resume_fallback.as_deref(), ..button };
    body.paused_seconds = Some(lift(&button, &marks, canary, findings) - began);
    Ok(())
}

/// Resumes, sees the thaw, and says when the pause ended. The two go on at once, since a named action
/// that is `fleet resume` stays to hear the answer.
fn lift(button: &Button, marks: &DrillMarks, canary: Option<Canary>, findings: &mut Findings) -> Moment {
    let (dir, switch, has_returned, asked) = (button.dir, button.switch(), AtomicBool::new(false), clock::wall());
    let see_it_out = || {
        let mut is_lifted = false;
        clock::poll_until(Moment::NEVER, || {
            let is_last_look = has_returned.load(Ordering::Acquire);
            is_lifted = switch.read() == Ok(None);
            is_lifted || is_last_look
        });
        let lifted = is_lifted.then(clock::now)?;
        findings.see_thaw(dir, canary);
        marks.conclude(findings.answer());
        Some(lifted)
    };
    let (release, lifted) = std::thread::scope(|scope| {
        let (watcher, release) = (std::thread::Builder::new().spawn_scoped(scope, see_it_out), button.resume());
        has_returned.store(true, Ordering::Release);
        (release, watcher.ok().and_then(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
    });
    match (lifted, &release.unwritten) {
        (None, Some(_)) if switch.read() != Ok(None) => {
            findings.fail("the fleet is STILL PAUSED: it cannot be resumed from here", release.failure(&switch));
        }
        (None, _) => findings.see_thaw(dir, None),
        (Some(_), Some(_)) => {
            let is_this_one = |result: DrillResult| result.ok == findings.answer() && result.time >= asked;
            let is_recorded = || dir.last_drill().is_ok_and(|last| last.is_some_and(is_this_one));
            findings.is_witnessed = clock::poll_until(clock::now() + WITNESSING, is_recorded);
        }
        (Some(_), None) => {}
    }
    lifted.unwrap_or_else(clock::now)
}

/// Someone else has moved the switch, and it stays as they meant it.
fn leave_to_another(dir: &StateDir, findings: &mut Findings) {
    _ = settle::settle(dir, None);
    let why = dir.switch(None).read().ok().flatten().map_or("someone else resumed".to_owned(), |pause| {
        format!("someone else paused, and the fleet stays so: {}", describe_pause(&pause))
    });
    findings.gaps.push(Blind::new("during the drill", why));
}
