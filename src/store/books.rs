//! A job's accounts: what its agents' logs said, what its helpers declared, and whose sessions are whose.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Event, Job, Note, Sightings, StateDir, Tie, file, key_for};
use crate::ingest::usage::{Ledger, Session};
use crate::model::{Blind, Count, Dollars, JobId, Means, Part, Reading, Tokens};
use crate::sys::files;

const BOOKS: &str = "books.json";
const DECLARED: &str = "spend.jsonl";

/// Whoever meters a job saves these, and takes in what others have saved.
#[derive(Default, Serialize, Deserialize)]
pub struct Books {
    pub ledger: Ledger,
    /// Gaps that outlast their causes.
    pub gaps: Vec<Blind>,
    /// Sessions that an outsider has taken over, and when.
    released: Vec<(Session, Timestamp)>,
    #[serde(default)]
    pub sightings: Sightings,
    /// Sessions that have been seen to be an outsider's.
    #[serde(default)]
    pub foreign: BTreeSet<Session>,
    /// Sessions that a member and an outsider could each have begun.
    #[serde(default)]
    pub contested: Vec<(Session, Blind)>,
    /// How much of the file of declarations has been seen. It is never shorter unless it has been cut.
    #[serde(default)]
    pub declared_bytes: u64,
    /// Which saved copy was last read or written.
    #[serde(skip)]
    version: Option<(u64, i64)>,
}

impl Books {
    fn saved_version(job: &Job) -> Option<(u64, i64)> {
        job.path()
            .join(BOOKS)
            .symlink_metadata()
            .ok()
            .map(|file| (files::identity(&file), files::modified_nanos(&file)))
    }

    /// Says whether there was a copy that had not been seen.
    pub fn absorb_saved(&mut self, job: &Job) -> Reading<bool> {
        let version = Self::saved_version(job);
        if self.version == version {
            return Ok(false);
        }
        let saved = match file::read::<Self>(&job.path().join(BOOKS)).map_err(|cause| cause.fix(job.repair())) {
            Err(cause) if cause.may_pass => return Err(cause),
            // The logs can be read again, but what was counted from any that are gone cannot.
            Err(cause) => Some(Self { gaps: vec![cause], ..Self::default() }),
            Ok(saved) => saved,
        };
        self.version = version;
        let Some(saved) = saved else { return Ok(false) };
        self.ledger.absorb(saved.ledger);
        self.declared_bytes = self.declared_bytes.max(saved.declared_bytes);
        self.sightings.absorb(saved.sightings);
        self.foreign.extend(saved.foreign);
        saved.contested.into_iter().for_each(|(session, gap)| _ = self.contest(&session, gap));
        let gaps: Vec<Blind> = saved.gaps.into_iter().filter(|gap| !self.gaps.contains(gap)).collect();
        let released: Vec<_> =
            saved.released.into_iter().filter(|(session, _)| self.released(session).is_none()).collect();
        self.gaps.extend(gaps);
        self.released.extend(released);
        Ok(true)
    }

    pub fn save(&mut self, job: &Job) -> Reading<()> {
        file::replace(&job.path().join(BOOKS), self)?;
        self.version = Self::saved_version(job);
        Ok(())
    }

    pub fn released(&self, session: &Session) -> Option<Timestamp> {
        self.released.iter().find(|(released, _)| released == session).map(|&(_, at)| at)
    }

    /// Says whether that is news.
    pub fn release(&mut self, session: &Session, at: Timestamp) -> bool {
        let is_news = self.released(session).is_none();
        self.released.extend(is_news.then(|| (session.clone(), at)));
        is_news
    }

    /// Whether a session that was taken to be the job's has turned out never to have been.
    pub fn was_mistaken(&self, session: &Session) -> bool {
        self.released(session) == Some(Timestamp::UNIX_EPOCH)
    }

    pub fn is_contested(&self, session: &Session) -> bool {
        self.contested.iter().any(|(contested, _)| contested == session)
    }

    /// Says whether that is news.
    pub fn contest(&mut self, session: &Session, gap: Blind) -> bool {
        let is_news = !self.is_contested(session);
        self.contested.extend(is_news.then(|| (session.clone(), gap)));
        is_news
    }
}

/// One call of `fleet spend`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Declaration {
    pub helper: String,
    pub model: Option<String>,
    pub tokens: Option<Count>,
    pub cost_usd: Option<Dollars>,
}

/// The running sum of a job's declarations.
#[derive(Default)]
pub struct Declared {
    offset: u64,
    sums: BTreeMap<(String, Option<String>), Part>,
    /// The helpers that have declared tokens without a cost.
    unpriced: BTreeSet<String>,
    damage: Option<Blind>,
}

impl Declared {
    /// Reads what is new, given that someone has seen `known_bytes` of it.
    pub fn catch_up(&mut self, job: &Job, known_bytes: u64) -> Reading<()> {
        let path = job.path().join(DECLARED);
        let opened = file::options().read(true).open(&path);
        let bytes = file::present(opened.and_then(|file| file::read_on(&file, self.offset)))
            .map_err(|error| Blind::io("read", &path, error).fix(job.repair()))?
            .flatten();
        let damaged = |why| Some(Blind::new(path.display(), why).fix(job.repair()));
        let length = bytes.as_ref().map_or(0, |bytes| self.offset + bytes.len() as u64);
        // The job's events say whether there should be anything here.
        if length < self.offset.max(known_bytes).max(job.history.has_declared.into()) {
            self.damage = damaged(file::CUT);
        }
        let bytes = bytes.unwrap_or_default();
        for line in file::lines(&bytes) {
            self.offset += line.len() as u64;
            match file::decode(line) {
                Ok(declaration) => self.add(declaration),
                Err(why) => self.damage = damaged(why),
            }
        }
        // Each line is written whole, so the start of one is the end of the file cut off.
        let cut = damaged(file::DAMAGED).filter(|_| !bytes.is_empty() && !bytes.ends_with(b"\n"));
        self.damage.clone().or(cut).map_or(Ok(()), Err)
    }

    pub fn is_empty(&self) -> bool {
        self.sums.is_empty()
    }

    pub fn bytes_read(&self) -> u64 {
        self.offset
    }

    /// What later declarations could hide from a reader who comes after them.
    pub fn damage(&self) -> Option<&Blind> {
        self.damage.as_ref()
    }

    fn add(&mut self, Declaration { helper, model, tokens, cost_usd }: Declaration) {
        let empty =
            Part { helper: helper.clone(), model: model.clone(), means: Means::Declared, tokens: None, cost_usd: None };
        if cost_usd.is_none() && tokens.is_some_and(|Count(count)| count > 0) {
            self.unpriced.insert(helper.clone());
        }
        let sum = self.sums.entry((helper, model)).or_insert(empty);
        sum.tokens = sum
            .tokens
            .into_iter()
            .chain(tokens.map(|Count(count)| Tokens::new([0, 0, 0, 0, count])))
            .reduce(|a, b| a + b);
        sum.cost_usd = sum.cost_usd.into_iter().chain(cost_usd).reduce(|a, b| a + b);
    }

    pub fn unpriced(&self) -> impl Iterator<Item = Blind> {
        let gap = |helper| Blind::new(helper, "it declared tokens without their cost");
        self.unpriced.iter().map(move |helper| gap(helper).fix("give `fleet spend` a --cost too, even if it is 0"))
    }

    pub fn parts(&self) -> impl Iterator<Item = Part> {
        self.sums.values().cloned()
    }
}

/// The innermost job that a session has been tied to, for other jobs in the same directory to see.
#[derive(Serialize, Deserialize)]
struct Claim {
    jobs: Vec<JobId>,
}

impl Note for Claim {
    const KIND: &str = "sessions";
}

impl StateDir {
    /// Charges one job, and not those around it.
    pub fn declare(&self, id: &JobId, declaration: &Declaration) -> Reading<()> {
        self.permit_action()?;
        let is_first = file::append(&self.job_path(id).join(DECLARED), true, declaration)?;
        is_first.then(|| self.job(id)).flatten().map_or(Ok(()), |mut job| job.note(Event::Declared))
    }

    /// Ties a session to a job and to every job around it.
    pub fn claim(&self, job: &mut Job, tie: Tie) -> Reading<()> {
        self.permit_action()?;
        let (key, event) = (key_for(&tie.session.id), Event::Session(tie));
        job.ancestors().iter_mut().chain([&mut *job]).try_for_each(|job| job.note(event.clone()))?;
        self.notes().set(&key, &Claim { jobs: job.parents().iter().chain([&job.id]).cloned().collect() })
    }

    /// Whether a session is tied to a job that is neither this one, nor inside it, nor around it.
    pub fn is_claimed_elsewhere(&self, job: &Job, session: &Session) -> bool {
        let is_related =
            |Claim { jobs }: &Claim| jobs.contains(&job.id) || jobs.last().is_some_and(|it| job.parents().contains(it));
        self.notes::<Claim>()
            .get(&key_for(&session.id))
            .is_ok_and(|claim| claim.is_some_and(|claim| !is_related(&claim)))
    }
}
