//! What a job has spent: which agents' sessions are its own, and what their logs say.

mod attribution;
mod discovery;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use self::attribution::LiveAgent;
use super::Census;
use crate::ingest::usage::{Agent, Charge, Header, Homes, Ledger, Log, Prices, Session, Shelf};
use crate::model::{Blind, Gaps, Means, Reading, Spend};
use crate::store::{Books, Declared, Job, Record, StateDir, Tie};

pub struct Accountant {
    dir: StateDir,
    books: Books,
    /// The last total of the logs, until they or the claims change.
    logged: Option<Spend>,
    prices: Option<Reading<Prices>>,
    declared: Declared,
    record: Record,
    homes: Homes,
    /// The directories that the job is known to work in.
    places: BTreeSet<PathBuf>,
    claims: BTreeMap<Session, Means>,
    /// Sessions that have been seen to be an outsider's.
    foreign: BTreeSet<Session>,
    shelf: Shelf,
    /// Logs written during the run that are not known to be the job's.
    unclaimed: HashMap<PathBuf, (Agent, Header)>,
    /// Sessions whose logs have been searched for high and low.
    sought: BTreeSet<Session>,
    agents: Vec<LiveAgent>,
    gaps: Vec<Blind>,
    unsaved: bool,
}

impl Accountant {
    pub fn open(dir: &StateDir, job: &Job) -> Reading<Self> {
        let record = job.record.clone()?;
        Ok(Self {
            dir: dir.clone(),
            books: Books::default(),
            logged: None,
            prices: None,
            declared: Declared::default(),
            homes: record.agent_homes.clone(),
            places: record.cwd.iter().map(PathBuf::from).collect(),
            record,
            claims: BTreeMap::new(),
            foreign: BTreeSet::new(),
            shelf: Shelf::default(),
            unclaimed: HashMap::new(),
            sought: BTreeSet::new(),
            agents: Vec::new(),
            gaps: Vec::new(),
            unsaved: false,
        })
    }

    /// Whether the job is known to use agents, or is expected to.
    pub fn is_busy(&self) -> bool {
        !self.claims.is_empty() || !self.agents.is_empty() || self.record.ceilings.limits_spend()
    }

    /// The directories in which an agent's start shows first.
    pub fn doorsteps(&self) -> impl Iterator<Item = PathBuf> {
        self.homes.of(Agent::Claude).map(|home| home.join("sessions"))
    }

    /// Looks for new sessions and new lines. With no census, the members are taken to be as they were.
    pub fn update(&mut self, job: &mut Job, census: Option<&Census>) -> Spend {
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
        self.read_pid_files(job);
        if let Some(census) = census {
            self.inspect_members(job, census);
        }
        self.discover(job);
        if self.books.ledger.catch_up(Timestamp::MIN) {
            (self.logged, self.unsaved) = (None, true);
        }

        let mut spend = match self.logged.take() {
            _ if self.books.ledger.logs().next().is_none() => Spend::default(),
            logged => logged.unwrap_or_else(|| self.total()),
        };
        self.logged = Some(spend.clone());
        spend.gaps.extend(self.declared.catch_up(job).err());
        spend.parts.extend(self.declared.parts());
        spend.unpriced.extend(self.declared.unpriced());
        spend.gaps.extend(self.unlogged_agents());
        spend.gaps.extend(self.books.gaps.iter().chain(&self.gaps).cloned().chain(self.shelf.gaps.drain(..)));
        spend.sort();
        spend
    }

    /// Keeps what has been counted, for when the logs are gone.
    pub fn save(&mut self, job: &Job) -> Reading<()> {
        if std::mem::take(&mut self.unsaved) { self.books.save(job) } else { Ok(()) }
    }

    fn absorb_saved(&mut self, job: &Job) {
        if self.gaps.keep(self.books.absorb_saved(job)) == Some(true) {
            self.logged = None;
        }
    }

    fn total(&mut self) -> Spend {
        let prices = self.prices.take().unwrap_or_else(|| Prices::load(self.record.prices.as_deref().map(Path::new)));
        let charge = |log: &Log| {
            let (session, means) = self.claim_on(log.agent, &log.header)?;
            Some(Charge {
                means,
                during: self.record.started_exactly..self.books.released(&session).unwrap_or(Timestamp::MAX),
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
        if !self.books.gaps.contains(&gap) && self.books.gaps.len() < 20 {
            self.books.gaps.push(gap);
            self.unsaved = true;
        }
    }
}
