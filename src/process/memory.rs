//! How much memory restarting a set of processes would give back.

use super::Census;
use crate::model::{Answer, Blind, Bounds, Bytes, Limit, Quantity, Reading, Span};
use crate::sys::bounded;
use crate::sys::procfs::{Procfs, Shares, Stat, Unread};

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

pub struct Footprint {
    pub total: Bounds<Bytes>,
    /// Largest first.
    pub shares: Vec<Share>,
    pub gaps: Vec<Blind>,
}

impl Footprint {
    pub fn measure(census: &Census, precision: Precision) -> Self {
        let mut footprint = Self { total: Bounds::UNKNOWN, shares: Vec::new(), gaps: census.gaps.clone() };
        match footprint.read(census, precision) {
            Ok(()) => footprint.total = footprint.sum(census),
            Err(blind) => footprint.gaps.push(blind),
        }
        footprint.shares.sort_by_key(|share| std::cmp::Reverse(share.bytes.high.unwrap_or(share.stat.rss)));
        footprint
    }

    fn sum(&self, census: &Census) -> Bounds<Bytes> {
        let unlisted = Bounds::counted(Bytes::ZERO, census.gaps.is_empty());
        self.shares.iter().map(|share| share.bytes).sum::<Bounds<Bytes>>() + unlisted
    }

    fn read(&mut self, census: &Census, precision: Precision) -> Reading<()> {
        let procfs = Procfs::get()?;
        let bounded_share = |stat: Stat| match procfs.memory_bound(stat.voice) {
            Err(Unread::Gone) => None,
            bound => Some(Share { stat, bytes: bound.map_or(Bounds::UNKNOWN, Bounds::at_most), detail: None }),
        };
        let stats: Vec<Stat> = census.members.iter().map(|member| member.stat).collect();
        if let Precision::Against(limit) = precision {
            self.shares = stats.iter().copied().filter_map(bounded_share).collect();
            if self.sum(census).within(limit) == Answer::Yes {
                return Ok(());
            }
            self.shares.clear();
        }

        let resident = stats.iter().map(|stat| stat.rss.0 >> 20).sum::<u64>() as usize;
        let threads = bounded::threads_for(resident, 16);
        let results = bounded::map(stats.clone(), threads, PATIENCE, |stat| procfs.shares(stat.voice))?;
        for (stat, result) in stats.into_iter().zip(results) {
            match result.unwrap_or(Err(Unread::Late)) {
                Ok(shares) => {
                    self.shares.push(Share { stat, bytes: Bounds::exactly(shares.own), detail: Some(shares) })
                }
                Err(Unread::Gone) => {}
                Err(unread) => {
                    let share = bounded_share(stat);
                    self.gaps.extend(share.and(unread.gap(stat.id.pid)));
                    self.shares.extend(share);
                }
            }
        }
        Ok(())
    }

    /// The sum of one exact figure over all members, if every member has it.
    pub fn total_of(&self, figure: impl Fn(Shares) -> Bytes) -> Option<Bytes> {
        self.total.high?;
        self.shares.iter().try_fold(Bytes::ZERO, |sum, share| Some(sum + figure(share.detail?)))
    }

    pub fn rss(&self) -> Option<Bytes> {
        self.total.high.map(|_| self.shares.iter().fold(Bytes::ZERO, |sum, share| sum + share.stat.rss))
    }
}
