//! One command, tried again and again with a different fault each time.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use super::strace::{self, Answer, Caller, Fault, Site};
use crate::support::*;

/// How many failures of one command are enough to go on with.
const ENOUGH: usize = 4;

/// A command, and what must hold around it. Each step panics if it finds something wrong.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub line: &'a str,
    /// The job that it is called from.
    pub inside: Option<&'a str>,
    pub before: &'a dyn Fn(),
    pub during: Option<&'a dyn Fn(&mut Caller)>,
    /// Whether its answer is true of the world. It is asked at once, before any supervisor has made it so.
    pub is_true: &'a dyn Fn(&Answer) -> bool,
    /// Puts everything back with fleet's own commands, and checks that they could.
    pub after: &'a dyn Fn(),
}

impl<'a> Trial<'a> {
    pub const PLAIN: Self =
        Self { line: "", inside: None, before: &|| (), during: None, is_true: &|_| true, after: &|| () };

    /// Sees it through with no interference.
    pub fn conclude(&self, caller: &mut Caller) {
        self.during.inspect(|during| during(caller));
        let answer = caller.answer();
        assert!((self.is_true)(&answer), "untrue: {:?}\n{}{}", answer.code, answer.stdout, answer.stderr);
    }

    fn attempt(&self, w: &World, fault: Option<Fault>, conduct: impl FnOnce(&mut Caller)) -> Result<(), String> {
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            (self.before)();
            let marker = |name| {
                let (dir, job) = (w.state(""), w.job_dir(name));
                format!("-E FLEET_DIR={} -E FLEET_JOB={}", dir.display(), job.file_name().unwrap().display())
            };
            let line = format!("{} fleet {}", self.inside.map(marker).unwrap_or_default(), self.line);
            let mut caller = Caller::start(w, &line, fault);
            conduct(&mut caller);
            let Answer { code, stderr, .. } = caller.answer();
            let was_killed = code.is_none() && matches!(fault, Some(Fault::Kill(_)));
            assert!(was_killed || code.is_some_and(|code| code != 101), "it crashed, {}: {stderr}", caller.status());
            assert!(!stderr.contains("panicked"), "{stderr}");
        }));
        outcome.and(catch_unwind(AssertUnwindSafe(self.after))).map_err(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            text.unwrap_or_default().to_owned()
        })
    }
}

/// One kind of fault, and how to see a trial through under it.
pub trait Adversary {
    /// What its faults are called, in the plural.
    const FAULTS: &str;

    /// Every fault that the whole campaign tries on `trial` at one site.
    fn faults(&self, trial: &Trial, site: Site, dice: &mut Rng) -> Vec<Fault>;

    fn conduct(&self, _: &World, trial: &Trial, caller: &mut Caller) {
        trial.conclude(caller);
    }

    /// Checks the world once a command has had all its faults.
    fn review(&self, _: &World) {}
}

/// Sets a world up, and hands over each trial that can be made in it.
pub type Scene = fn(&World, &mut dyn FnMut(Trial));

/// Tries one in `stride` of a scene's commands, each with at most `most` faults, chosen by a fixed seed.
pub fn campaign<A: Adversary>(w: &World, adversary: &A, scene: Scene, stride: usize, most: usize) {
    if !w.has("strace") {
        return;
    }
    let (mut dice, mut commands, mut blows, mut failures) = (Rng::with_seed(8), 0, 0, Vec::new());
    let mut nth = A::FAULTS.len();
    scene(w, &mut |trial| {
        nth += 1;
        if !nth.is_multiple_of(stride) {
            return;
        }
        if let Err(why) = trial.attempt(w, None, |caller| trial.conclude(caller)) {
            return failures.push(format!("FAILED fleet {}, with no fault: {why}", trial.line));
        }
        let sites = strace::sites(w).into_iter();
        let mut faults: Vec<Fault> = sites.flat_map(|site| adversary.faults(&trial, site, &mut dice)).collect();
        dice.shuffle(&mut faults);
        commands += usize::from(!faults.is_empty());
        let attempt = |fault: Fault| {
            let outcome = trial.attempt(w, Some(fault), |caller| adversary.conduct(w, &trial, caller));
            let blow = strace::blow(w);
            blows += usize::from(blow.is_some());
            Some(format!("FAILED fleet {}, with {fault} at {blow:?}: {}", trial.line, outcome.err()?))
        };
        failures.extend(faults.into_iter().take(most).filter_map(attempt).take(ENOUGH));
        adversary.review(w);
    });
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    measured(&format!("{blows} {} in {commands} commands: {test}, by {}", A::FAULTS, w.ownership()));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(blows > 0);
}

/// A quick test and a long one for each scene, the long one trying at most this many faults on a command.
macro_rules! campaigns {
    ($adversary:expr, $($scene:ident: $long:expr),+) => {$(
        mod $scene {
            use super::*;
            use crate::faults::{scenes::$scene::scene, trial::campaign};

            #[test]
            fn sampled() {
                crate::support::as_root(|w| campaign(w, &$adversary, scene, 6, 3));
            }

            #[test]
            #[ignore = "it takes minutes"]
            fn at_length() {
                crate::support::as_root(|w| campaign(w, &$adversary, scene, 1, $long));
            }
        }
    )+};
}
pub(super) use campaigns;
