//! What every command is given. Each part is found only when it is first asked for.

use std::cell::OnceCell;
use std::io::IsTerminal;
use std::path::PathBuf;

use crate::model::{Blind, JobId, JobName, Reading, Report, Span, Verdict};
use crate::output::{self, Style, mask};
use crate::store::{Config, Enclosing, Job, Journal, Origin, StateDir};
use crate::sys::alarm::Alarm;
use crate::sys::machine;

// The config's top-level keys.
#[derive(clap::Args, Default)]
pub struct Settings {
    #[arg(long)]
    pub prices: Option<PathBuf>,
    #[arg(long)]
    pause_file: Option<PathBuf>,
    #[arg(long)]
    pub pause_fallback: Option<String>,
    #[arg(long)]
    pub resume_fallback: Option<String>,
}

pub struct Context {
    pub style: Style,
    dir_flag: Option<PathBuf>,
    config_flag: Option<PathBuf>,
    dir: OnceCell<Reading<StateDir>>,
    config: OnceCell<Reading<(Config, Settings)>>,
    enclosing: OnceCell<Reading<Option<Enclosing>>>,
}

impl Context {
    pub fn new(dir_flag: Option<PathBuf>, config_flag: Option<PathBuf>, style: Style) -> Self {
        Self { style, dir_flag, config_flag, dir: OnceCell::new(), config: OnceCell::new(), enclosing: OnceCell::new() }
    }

    /// The same, having forgotten what it has read.
    pub fn afresh(&self) -> Self {
        Self::new(self.dir_flag.clone(), self.config_flag.clone(), self.style)
    }

    /// The config, whose sections are checked only as they are used.
    pub fn config(&self) -> Reading<&Config> {
        self.configured().map(|(config, _)| config)
    }

    pub fn settings(&self) -> Reading<&Settings> {
        self.configured().map(|(_, settings)| settings)
    }

    fn configured(&self) -> Reading<&(Config, Settings)> {
        let load = || {
            let variable = || std::env::var_os("FLEET_CONFIG").filter(|value| !value.is_empty()).map(PathBuf::from);
            let inherited = || self.own_job().ok().flatten()?.1.record.ok()?.config.map(PathBuf::from);
            let config = Config::load(self.config_flag.clone().or_else(variable).or_else(inherited).as_deref())?;
            // Appending it to the file puts it in the last section, which `gate` would never read.
            if let Some(section) = config.jobs.iter().chain(&config.watches).find(|section| section.has("pause-file")) {
                return Err(Blind::new(
                    "the config",
                    section.error("pause-file", "`pause-file` must come before every section"),
                ));
            }
            let settings = config
                .path
                .as_ref()
                .map(|_| config.top.parse())
                .transpose()
                .map_err(|mistake| Blind::new("the config", mistake))?;
            Ok((config, settings.unwrap_or_default()))
        };
        self.config.get_or_init(load).as_ref().map_err(Clone::clone)
    }

    /// The state directory, for commands that can answer in part without it.
    pub fn maybe_dir(&self) -> &Reading<StateDir> {
        let unknown =
            |cause: Blind| Blind { why: format!("{}, so any pause-file in it is unknown", cause.why), ..cause };
        let pause_file = || self.settings().map(|settings| settings.pause_file.clone()).map_err(unknown);
        self.dir.get_or_init(|| {
            Ok(StateDir::resolve(self.dir_flag.as_deref(), || self.enclosing())?.with_pause_file(pause_file()))
        })
    }

    pub fn dir(&self) -> Reading<&StateDir> {
        self.maybe_dir().as_ref().map_err(Clone::clone)
    }

    /// The state directory, if the caller may act on it.
    pub fn dir_to_act_on(&self) -> Reading<&StateDir> {
        self.dir().and_then(|dir| dir.permit_action().map(|()| dir))
    }

    /// The job that the caller is inside, whichever directory that is registered in.
    pub fn enclosing(&self) -> Reading<Option<&Enclosing>> {
        self.enclosing.get_or_init(Enclosing::find).as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    /// The job that the caller is inside, if it is one of this directory's.
    pub fn parent(&self) -> Reading<Option<Job>> {
        let dir = self.dir()?;
        Ok(self.enclosing()?.and_then(|enclosing| dir.job(&enclosing.id)))
    }

    /// The job that the caller is inside, with the directory that it is registered in.
    pub fn own_job(&self) -> Reading<Option<(StateDir, Job)>> {
        let Some(enclosing) = self.enclosing()? else { return Ok(None) };
        let dir = StateDir::at(&enclosing.dir, Origin::Job)?;
        Ok(dir.job(&enclosing.id).map(|job| (dir, job)))
    }

    /// The same, as the ids of all the jobs around the caller, outermost first.
    pub fn own_lineage(&self) -> Reading<Option<(StateDir, Vec<JobId>)>> {
        let Some(enclosing) = self.enclosing()? else { return Ok(None) };
        let dir = StateDir::at(&enclosing.dir, Origin::Job)?;
        dir.lineage(&enclosing.id).map(|ids| Some((dir, ids)))
    }

    pub fn journal(&self) -> Journal {
        let user = machine::user_name(machine::own_uid());
        let by = match self.enclosing() {
            Ok(Some(job)) => format!("{user} in job {}", job.id.name),
            _ => user,
        };
        Journal::new(self.maybe_dir().clone(), by, output::complain)
    }

    /// Journals what an action came to, unless it never was one.
    pub fn journal_report<B>(&self, action: &str, job: Option<&JobName>, report: &Report<B>) {
        if !matches!(report.verdict, Verdict::Usage | Verdict::DryRun | Verdict::Unneeded) {
            self.journal().record(action, report.verdict.answer(), job, output::digest(report));
        }
    }

    /// Tells a person at a terminal what is being waited for, if what is returned lives for over a second.
    pub fn if_slow(&self, line: impl ToString) -> Option<Alarm> {
        let (line, is_watched) = (line.to_string(), !self.style.quiet && std::io::stderr().is_terminal());
        is_watched.then(|| Alarm::set(Span::millis(1200), move || output::complain(&line))).flatten()
    }

    /// Text from someone's log, as it may be shown.
    pub fn shown_text(&self, text: &str) -> String {
        if self.style.reveal { text.to_owned() } else { mask::text(text).into_owned() }
    }

    /// A command line as it may be shown.
    pub fn shown(&self, mut argv: Vec<String>) -> Vec<String> {
        if !self.style.reveal {
            mask::arguments(&mut argv);
        }
        argv
    }
}
