//! Moving the switch: directly, or by a named action where the write is refused.

use crate::commands::Context;
use crate::commands::units;
use crate::model::{Blind, JobName, Span};
use crate::output::mask;
use crate::store::{Pause, Route, StateDir, Switch, Unwritten};
use crate::sys::clock;
use crate::sys::probe::{self, Outcome};

/// Set for a named action, so that one which runs fleet cannot fall back on itself.
pub const IS_FALLBACK: &str = "FLEET_IS_FALLBACK";
const PATIENCE: Span = Span::secs(10);
/// For an action that only asks someone else to do it.
const AFTERMATH: Span = Span::secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Pause,
    Resume,
}

impl Action {
    pub fn word(self) -> &'static str {
        match self {
            Self::Pause => "pause",
            Self::Resume => "resume",
        }
    }

    /// The config's command for it, or else the one that starts its unit, if that is installed.
    pub fn usual_fallback(self, dir: &StateDir, cx: &Context) -> Option<String> {
        let settings = cx.config().and_then(|config| config.permit_action()).and(cx.settings()).ok();
        let configured = settings.and_then(|it| match self {
            Self::Pause => it.pause_fallback.clone(),
            Self::Resume => it.resume_fallback.clone(),
        });
        configured.or_else(|| units::starter(self, dir))
    }
}

pub struct Button<'a> {
    pub dir: &'a StateDir,
    /// The one name that it is for. The usual fallbacks are for the whole fleet, and are then not used.
    pub job: Option<&'a JobName>,
    pub fallback: Option<&'a str>,
    pub cx: &'a Context,
}

/// How a press went. Whether it worked is for the file to say.
pub struct Press {
    action: Action,
    pub unwritten: Option<Unwritten>,
    /// How the named action ended, if one was run.
    fallback: Option<String>,
}

impl Button<'_> {
    pub fn switch(&self) -> Switch {
        self.dir.switch(self.job)
    }

    pub fn pause(&self, wanted: &Pause) -> Press {
        let switch = self.switch();
        self.fall_back(Action::Pause, switch.set(wanted), || switch.short_of(wanted).is_empty())
    }

    pub fn resume(&self) -> Press {
        let switch = self.switch();
        self.fall_back(Action::Resume, switch.clear(), || !matches!(switch.read(), Ok(Some(_))))
    }

    fn fall_back(&self, action: Action, written: Result<(), Unwritten>, is_done: impl Fn() -> bool) -> Press {
        let is_called_for =
            matches!(written, Err(Unwritten::Refused(_))) && std::env::var_os(IS_FALLBACK).is_none() && !is_done();
        let usual = || self.job.is_none().then(|| action.usual_fallback(self.dir, self.cx)).flatten();
        let run = |script: String| {
            let ran = probe::run_and_listen(&format!("export {IS_FALLBACK}=1\n{script}"), PATIENCE);
            clock::poll_until(clock::now() + AFTERMATH, &is_done);
            let said =
                ran.iter().filter(|(_, said)| !said.is_empty()).map(|(_, said)| format!(" ({})", mask::text(said)));
            let said: String = said.collect();
            Outcome::describe(&ran.map(|(outcome, _)| outcome), PATIENCE) + &said
        };
        let script = is_called_for.then(|| self.fallback.map(str::to_owned).or_else(usual)).flatten();
        Press { action, unwritten: written.err(), fallback: script.map(run) }
    }
}

impl Press {
    pub fn route(&self) -> Route {
        if self.fallback.is_some() { Route::Fallback } else { Route::Direct }
    }

    /// Why it changed nothing, given that it did not.
    pub fn failure(&self, switch: &Switch) -> Vec<Blind> {
        let action = self.action.word();
        match (self.unwritten.clone(), &self.fallback) {
            (None, _) => vec![Blind::new(switch.path().display(), "it was changed back at once")],
            (Some(Unwritten::Failed(cause)), _) => {
                vec![cause.fix(format!("put that right and {action} again; `fleet stop --jobs` needs no write"))]
            }
            (Some(Unwritten::Refused(cause)), None) => vec![cause.fix(format!(
                "run `fleet {action}` from where that can be written; for next time, see `fleet units --help` or set {action}-fallback"
            ))],
            (Some(Unwritten::Refused(cause)), Some(ended)) => vec![
                cause,
                Blind::new("the fallback", format!("it {ended}, and the switch did not move"))
                    .fix(format!("run `fleet {action}` from where that can be written, then mend the fallback")),
            ],
        }
    }

    /// What is worth knowing about one that worked.
    pub fn remark(&self) -> Option<String> {
        let cause = self.unwritten.clone()?.cause();
        Some(match self.route() {
            Route::Fallback => format!("done by the fallback, since fleet {cause}"),
            Route::Direct => format!("the switch is as asked, but fleet {cause}"),
        })
    }
}
