//! What a job has spent: which agents' sessions are its own, and what their logs say.

mod attribution;
mod discovery;
mod inference;
mod outsiders;
mod subject;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use jiff::Timestamp;

use self::attribution::{birth, lacks_log};
use self::subject::Subject;
use super::Census;
use crate::ingest::usage::{Agent, Charge, Header, Homes, Ledger, Log, Prices, Session, Shelf};
use crate::model::{Blind, Gaps, Means, ProcessId, Reading, Spend};
use crate::store::{Books, Declared, Job, StateDir, Tie};
use crate::sys::clock;

/// Of each kind. One is enough to make the total a bound.
const MOST_GAPS: usize = 20;

/// What is known of a run from its start.
struct Terms {
    /// In whole seconds.
    started: Timestamp,
    started_exactly: Timestamp,
    prices: Option<PathBuf>,
    expects_agents: bool,
}

impl Terms {
    /// A time in whole seconds may have been rounded down.
    fn is_during(&self, time: Timestamp) -> bool {
        time >= self.started_exactly || time == self.started
    }
}

pub struct Accountant {
    /// Absent for a tree.
    dir: Option<StateDir>,
    books: Books,
    /// The last total of the logs, until they or the claims change.
    logged: Option<Spend>,
    prices: Option<Reading<Prices>>,
    declared: Declared,
    terms: Terms,
    homes: Homes,
    /// The directories that the job is known to work in.
    places: BTreeSet<PathBuf>,
    claims: BTreeMap<Session, Means>,
    /// Sessions whose owners may yet come to light.
    doubts: BTreeMap<Session, Blind>,
    shelf: Shelf,
    /// Logs written during the run that are not known to be the job's.
    unclaimed: HashMap<PathBuf, (Agent, Header)>,
    /// Sessions whose logs have been searched for high and low.
    sought: BTreeSet<Session>,
    /// Members whose environments have been read.
    inspected: HashSet<ProcessId>,
    gaps: Vec<Blind>,
    unsaved: bool,
    has_news: bool,
}

impl Accountant {
    pub fn open(dir: &StateDir, job: &Job) -> Reading<Self> {
        let record = job.record.clone()?;
        let terms = Terms {
            started: record.started,
            started_exactly: record.started_exactly,
            prices: record.prices.map(PathBuf::from),
            expects_agents: record.ceilings.limits_spend() || Agent::named(&record.program).is_some(),
        };
        let places = record.cwd.iter().map(PathBuf::from).collect();
        Ok(Self { dir: Some(dir.clone()), homes: record.agent_homes, places, ..Self::new(terms) })
    }

    /// What processes that are in no job have spent since the first of them started.
    pub fn of_tree(census: &Census, prices: Option<PathBuf>) -> Spend {
        let Some(born) = census.members.iter().map(|member| birth(&member.stat)).min() else { return Spend::default() };
        let terms = Terms { started: clock::whole_seconds(born), started_exactly: born, prices, expects_agents: false };
        let (mut accountant, mut subject) = (Self::new(terms), Subject::Tree(census));
        accountant.count(&mut subject, Some(census))
    }

    fn new(terms: Terms) -> Self {
        Self {
            dir: None,
            books: Books::default(),
            logged: None,
            prices: None,
            declared: Declared::default(),
            terms,
            homes: Homes::default(),
            places: BTreeSet::new(),
            claims: BTreeMap::new(),
            doubts: BTreeMap::new(),
            shelf: Shelf::default(),
            unclaimed: HashMap::new(),
            sought: BTreeSet::new(),
            inspected: HashSet::new(),
            gaps: Vec::new(),
            unsaved: false,
            has_news: false,
        }
    }

    /// Whether the job is known to spend, or is expected to.
    #[inline]
    pub fn is_busy(&self) -> bool {
        self.terms.expects_agents
            || !self.claims.is_empty()
            || self.books.sightings.iter().next().is_some()
            || !self.declared.is_empty()
    }

    /// The directories in which an agent's start shows first.
    pub fn doorsteps(&self) -> impl Iterator<Item = PathBuf> {
        self.homes.of(Agent::Claude).map(|home| home.join("sessions"))
    }

    /// A helper may live for only a moment, so this is all that is done at the first sign of one.
    pub fn glimpse(&mut self, job: &mut Job, census: impl FnOnce() -> Option<Census>) {
        let Some(dir) = self.dir.clone() else { return };
        let mut subject = Subject::Job(&dir, job);
        self.take_pid_files(&mut subject);
        if let Some(census) = self.is_busy().then(census).flatten() {
            self.inspect_members(&mut subject, &census);
        }
    }

    /// Looks for new sessions and new lines. With no census, the members are taken to be as they were.
    pub fn update(&mut self, job: &mut Job, census: Option<&Census>) -> Spend {
        let Some(dir) = self.dir.clone() else { return Spend::default() };
        self.gaps.clear();
        self.absorb_saved(job);
        for Tie { session, means, log } in job.history.sessions.iter().cloned() {
            if let Some(path) = log.map(PathBuf::from).filter(|path| !self.books.ledger.has(path) && path.is_file()) {
                let own = Log::new(session.agent, &path).session();
                own.into_iter().for_each(|own| _ = self.accept(own, means));
                self.ledger().add(session.agent, &path);
            }
            self.accept(session, means);
        }
        self.take_declarations(job);
        self.count(&mut Subject::Job(&dir, job), census)
    }

    fn take_declarations(&mut self, job: &Job) {
        let read = self.declared.catch_up(job, self.books.declared_bytes);
        match self.declared.damage().cloned() {
            Some(damage) => self.remember(damage),
            None => self.gaps.extend(read.err()),
        }
        if self.declared.bytes_read() > self.books.declared_bytes {
            (self.books.declared_bytes, self.unsaved) = (self.declared.bytes_read(), true);
        }
    }

    fn count(&mut self, subject: &mut Subject, census: Option<&Census>) -> Spend {
        // Members first, since their environments say where the pid files are.
        if let Some(census) = census {
            self.inspect_members(subject, census);
        }
        self.take_pid_files(subject);
        self.discover(subject);
        self.pair_claimed();
        if self.books.ledger.catch_up(Timestamp::MIN) {
            (self.logged, self.unsaved) = (None, true);
        }

        let mut spend = match self.logged.take() {
            _ if self.books.ledger.logs().next().is_none() => Spend::default(),
            logged => logged.unwrap_or_else(|| self.total()),
        };
        self.logged = Some(spend.clone());
        spend.parts.extend(self.declared.parts());
        spend.unpriced.extend(self.declared.unpriced());
        spend.gaps.extend(self.unlogged_agents().into_iter().map(lacks_log));
        spend.gaps.dedup();
        spend.gaps.extend(self.unowned_sessions().into_iter().take(MOST_GAPS));
        spend.gaps.extend(self.books.gaps.iter().chain(&self.gaps).cloned().chain(self.shelf.gaps.drain(..)));
        spend.sort();
        spend
    }

    /// Keeps what has been counted, for when the logs are gone.
    pub fn save(&mut self, job: &Job) -> Reading<()> {
        self.has_news = false;
        if !self.unsaved {
            return Ok(());
        }
        // A saved copy that has not been read may hold what nothing else does.
        if self.books.absorb_saved(job)? {
            self.logged = None;
        }
        self.unsaved = false;
        self.books.save(job)
    }

    /// Whether something unsaved was seen that no other reader could find out later.
    pub fn has_news(&self) -> bool {
        self.has_news
    }

    fn note_news(&mut self) {
        (self.has_news, self.unsaved) = (true, true);
    }

    fn absorb_saved(&mut self, job: &Job) {
        if self.gaps.keep(self.books.absorb_saved(job)) == Some(true) {
            self.logged = None;
        }
    }

    fn total(&mut self) -> Spend {
        let prices = self.prices.take().unwrap_or_else(|| Prices::load(self.terms.prices.as_deref()));
        let charge = |log: &Log| {
            let (session, means) = self.claim_on(log.agent, &log.header)?;
            Some(Charge {
                means,
                during: self.terms.started_exactly..self.books.released(&session).unwrap_or(Timestamp::MAX),
            })
        };
        let spend = match &prices {
            Ok(prices) => self.books.ledger.total(prices, charge),
            Err(cause) => {
                let mut spend = self.books.ledger.total(&Prices::none(), charge);
                spend.unpriced = vec![cause.clone()];
                spend
            }
        };
        self.prices = Some(prices);
        spend
    }

    /// The claim that a log falls under. A Codex sub-agent may name only the thread that spawned it.
    fn claim_on(&self, agent: Agent, header: &Header) -> Option<(Session, Means)> {
        let spawner = |id: &&str| {
            let mut logs = self.books.ledger.logs().map(|(_, log)| &log.header);
            logs.find(|it| it.subagent.is_some() && it.thread.as_deref() == Some(id))?.session.as_deref()
        };
        let ids = header
            .thread
            .as_deref()
            .into_iter()
            .chain(std::iter::successors(header.session.as_deref(), spawner).take(64));
        ids.map(|id| Session { agent, id: id.to_owned() })
            .find_map(|session| self.claims.get(&session).map(|&means| (session, means)))
    }

    fn accept(&mut self, session: Session, means: Means) -> bool {
        let is_news = self.claims.get(&session).is_none_or(|&known| means < known);
        if is_news {
            self.claims.insert(session, means);
            self.logged = None;
        }
        is_news
    }

    fn ledger(&mut self) -> &mut Ledger {
        (self.logged, self.unsaved) = (None, true);
        &mut self.books.ledger
    }

    /// Records a gap that stays after its cause has gone.
    fn remember(&mut self, gap: Blind) {
        if !self.books.gaps.contains(&gap) && self.books.gaps.len() < MOST_GAPS {
            self.books.gaps.push(gap);
            self.note_news();
        }
    }
}
