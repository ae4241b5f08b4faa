//! That a drill is under way, and how the last ones came out.
//!
//! A drill may have only a read-only view, and may be killed. So it shows how far it has got by
//! marks on the state directory, which need no write and vanish with it.

use std::fs::File;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Note, StateDir, file};
use crate::model::{Answer, Blind, Reading, Span, Uid};
use crate::sys::platform::Platform;
use crate::sys::{clock, lock, machine};

const UNDER_WAY: u64 = 0;
/// Its pause is made by a named action, and so cannot be told from a real one.
const INDIRECT: u64 = 1;
const LIFTING: u64 = 2;
/// Plus a number for the caller's uid and the answer. It is apart from the others, which would merge with it.
const CONCLUDED: u64 = 4;
const ANSWERS: [Answer; 3] = [Answer::Yes, Answer::No, Answer::Unknown];
/// More than a drill takes to see its jobs thaw, and less than it gives a named action.
const CONCLUDING: Span = Span::secs(7);
/// More than a drill takes even if both its named actions hang.
const LONGEST: Span = Span::secs(30);

/// How the switch was moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Route {
    Direct,
    Fallback,
}

impl Route {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Direct => "directly",
            Self::Fallback => "by fallback",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DrillResult {
    pub time: Timestamp,
    pub ok: Answer,
    pub by: String,
    pub route: Route,
}

impl Note for DrillResult {
    const KIND: &str = "drills";
}

pub struct DrillMarks(File);

impl DrillMarks {
    /// From here on, any pause may be the drill's.
    pub fn go_indirect(&self) {
        _ = lock::mark(&self.0, INDIRECT);
    }

    /// From here on, a real pause must be made again once the drill has ended.
    pub fn begin_lifting(&self) {
        _ = lock::mark(&self.0, LIFTING);
    }

    /// Shows the answer to the `fleet resume` that lifted the pause, which can write it down.
    pub fn conclude(&self, answer: Answer) {
        let answer = ANSWERS.iter().take_while(|&&other| other != answer).count() as u64;
        _ = lock::mark(&self.0, CONCLUDED + u64::from(machine::own_uid().0) * ANSWERS.len() as u64 + answer);
    }
}

impl StateDir {
    pub fn begin_drill(&self) -> Reading<DrillMarks> {
        let begin = |directory: File| {
            lock::mark(&directory, UNDER_WAY)?;
            Ok((lock::find_mark(&directory, UNDER_WAY)?, directory))
        };
        _ = self.create();
        match File::open(self.path()).and_then(begin).map_err(|error| Blind::io("lock", self.path(), error))? {
            (None, directory) => Ok(DrillMarks(directory)),
            (Some(_), _) => Err(Blind::new(self.path().display(), "another drill is under way")),
        }
    }

    fn mark_from(&self, first: u64) -> Reading<Option<u64>> {
        if !Platform::get().has_signals() {
            return Ok(None);
        }
        let found = file::present(File::open(self.path()).and_then(|directory| lock::find_mark(&directory, first)));
        found.map(Option::flatten).map_err(|error| Blind::io("look for a drill in", self.path(), error))
    }

    /// Whether a drill is under way whose pause does not say that it is one.
    pub fn is_drilling(&self) -> Reading<bool> {
        self.mark_from(INDIRECT).map(|mark| mark.is_some())
    }

    pub fn is_drill_lifting(&self) -> Reading<bool> {
        self.mark_from(LIFTING).map(|mark| mark.is_some())
    }

    /// Waits for the drill under way to conclude, and records that, since it may have only a read-only view.
    pub fn witness_drill(&self) -> Reading<()> {
        let mut mark = None;
        clock::poll_until(clock::now() + CONCLUDING, || {
            mark = self.mark_from(CONCLUDED).ok().flatten().map(|mark| mark - CONCLUDED);
            mark.is_some() || self.is_drilling() == Ok(false)
        });
        let (Some(mark), answers) = (mark, ANSWERS.len() as u64) else { return Ok(()) };
        let (ok, by) = (ANSWERS[(mark % answers) as usize], machine::user_name(Uid((mark / answers) as u32)));
        self.save_drill(&DrillResult { time: clock::wall(), ok, by, route: Route::Fallback })
    }

    /// Returns once no pause can be a drill's. That of one that was killed or frozen runs out by itself.
    pub fn await_drill(&self) {
        let is_left = || self.switch(None).read().is_ok_and(|pause| pause.is_some_and(|it| it.is_a_drill()));
        clock::poll_until(clock::now() + LONGEST, || self.is_drilling() != Ok(true) && !is_left());
    }

    pub fn save_drill(&self, result: &DrillResult) -> Reading<()> {
        self.notes().set("last", result)?;
        if result.ok == Answer::Yes { self.notes().set("passed", result) } else { Ok(()) }
    }

    pub fn last_drill(&self) -> Reading<Option<DrillResult>> {
        self.notes().get("last")
    }

    pub fn last_passed_drill(&self) -> Reading<Option<DrillResult>> {
        self.notes().get("passed")
    }
}
