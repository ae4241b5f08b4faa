//! How much memory restarting a set of processes would give back.

use super::Census;
use crate::model::{Answer, Blind, Bounds, Bytes, Limit, Quantity, Span};
use crate::sys::bounded;
use crate::sys::table::{ProcessTable, Shares, Stat, Unread};

/// Reading a process's shares takes seconds once it holds hundreds of gigabytes.
const PATIENCE: Span = Span::secs(10);

#[derive(Clone, Copy)]
pub enum Precision {
    Exact,
    /// Only as exact as it takes to compare with this limit. Exact reads stall their targets.
    Against(Limit<Bytes>),
}

/// One member's part.
#[derive(Clone, Copy)]
pub struct Share {
    pub stat: Stat,
    pub bytes: Bounds<Bytes>,
    pub detail: Option<Shares>,
}

impl Share {
    /// From figures that are cheap to read, unless the process has ended.
    fn at_most(table: &ProcessTable, stat: Stat) -> Option<Self> {
        match table.memory_bound(stat.voice) {
            Err(Unread::Gone) => None,
            bound => Some(Self { stat, bytes: bound.map_or(Bounds::UNKNOWN, Bounds::at_most), detail: None }),
        }
    }
}

pub struct Footprint {
    pub total: Bounds<Bytes>,
    /// Largest first.
    pub shares: Vec<Share>,
    pub gaps: Vec<Blind>,
}

impl Footprint {
    pub fn measure(census: &Census, precision: Precision) -> Self {
        Self::measure_all(&[(census, precision)]).remove(0)
    }

    /// The exact reads of all are made together, since they need threads.
    pub fn measure_all(subjects: &[(&Census, Precision)]) -> Vec<Self> {
        let table = match ProcessTable::get() {
            Ok(table) => table,
            Err(blind) => return subjects.iter().map(|(census, _)| Self::unread(census, &blind)).collect(),
        };
        let enough = |&(census, precision): &(&Census, Precision)| {
            let Precision::Against(limit) = precision else { return None };
            let shares = census.members.iter().filter_map(|member| Share::at_most(table, member.stat));
            Some(Self::of(census, shares.collect(), Vec::new())).filter(|it| it.total.within(limit) == Answer::Yes)
        };
        let rough: Vec<Option<Self>> = subjects.iter().map(enough).collect();

        let unsettled = subjects.iter().zip(&rough).filter(|(_, rough)| rough.is_none());
        let stats: Vec<Stat> = unsettled.flat_map(|((census, _), _)| &census.members).map(|it| it.stat).collect();
        let threads =
            bounded::threads_for(stats.iter().filter_map(|stat| Some(stat.rss?.0 >> 20)).sum::<u64>() as usize, 16);
        let mut results = bounded::map(stats, threads, PATIENCE, |stat| table.shares(stat.voice)).map(Vec::into_iter);
        let mut exact = |census| match &mut results {
            Ok(results) => Self::exact(table, census, results.map(|result| result.unwrap_or(Err(Unread::Late)))),
            Err(blind) => Self::unread(census, blind),
        };
        subjects.iter().zip(rough).map(|((census, _), rough)| rough.unwrap_or_else(|| exact(census))).collect()
    }

    fn of(census: &Census, mut shares: Vec<Share>, gaps: Vec<Blind>) -> Self {
        shares.sort_by_key(|share| std::cmp::Reverse(share.bytes.high.or(share.stat.rss)));
        let unlisted = Bounds::counted(Bytes::ZERO, census.gaps.is_empty());
        let total = shares.iter().map(|share| share.bytes).sum::<Bounds<Bytes>>() + unlisted;
        Self { total, shares, gaps: [census.gaps.clone(), gaps].concat() }
    }

    fn unread(census: &Census, cause: &Blind) -> Self {
        Self { total: Bounds::UNKNOWN, ..Self::of(census, Vec::new(), vec![cause.clone()]) }
    }

    /// Takes one of `results` for each member.
    fn exact(table: &ProcessTable, census: &Census, results: impl Iterator<Item = Result<Shares, Unread>>) -> Self {
        let (mut shares, mut gaps) = (Vec::new(), Vec::new());
        for (stat, result) in census.members.iter().map(|member| member.stat).zip(results) {
            match result {
                Ok(detail) => shares.push(Share { stat, bytes: Bounds::exactly(detail.own), detail: Some(detail) }),
                Err(Unread::Gone) => {}
                Err(unread) => {
                    let share = Share::at_most(table, stat);
                    gaps.extend(share.and(unread.gap(stat.id.pid)));
                    shares.extend(share);
                }
            }
        }
        Self::of(census, shares, gaps)
    }

    /// The sum of one exact figure over all members, if every member has it.
    pub fn total_of(&self, figure: impl Fn(Shares) -> Option<Bytes>) -> Option<Bytes> {
        self.total.high?;
        self.shares.iter().try_fold(Bytes::ZERO, |sum, share| Some(sum + figure(share.detail?)?))
    }

    pub fn rss(&self) -> Option<Bytes> {
        self.total.high?;
        self.shares.iter().try_fold(Bytes::ZERO, |sum, share| Some(sum + share.stat.rss?))
    }
}
