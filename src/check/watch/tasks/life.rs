//! Whether one task is under way, from its beginnings and ends in any order.

use std::cmp::Ordering;

use jiff::Timestamp;

use crate::ingest::records::Position;
use crate::model::Answer;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edge {
    Begin,
    End,
}

/// How a whole log's lines go in time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    Forward,
    Any,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Mark {
    time: Timestamp,
    position: Position,
}

/// A task's beginnings, or its ends.
#[derive(Clone, Copy, Default)]
struct Series {
    latest: Option<Mark>,
    count: u32,
}

impl Series {
    fn join(self, other: Self) -> Self {
        Self { latest: self.latest.max(other.latest), count: self.count.saturating_add(other.count) }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Life {
    begins: Series,
    ends: Series,
    /// Whether its records have been seen out of order, so that their lines say nothing.
    is_shuffled: bool,
}

impl Life {
    pub fn at(edge: Edge, time: Timestamp, position: Position) -> Self {
        let one = Series { latest: Some(Mark { time, position }), count: 1 };
        match edge {
            Edge::Begin => Self { begins: one, ..Self::default() },
            Edge::End => Self { ends: one, ..Self::default() },
        }
    }

    pub fn join(self, other: Self) -> Self {
        let is_crossed = |(one, other): (Mark, Mark)| {
            one.time != other.time && one.position.follows(other.position) == Some(one.time < other.time)
        };
        Self {
            begins: self.begins.join(other.begins),
            ends: self.ends.join(other.ends),
            is_shuffled: self.is_shuffled
                || other.is_shuffled
                || self.begins.latest.zip(other.begins.latest).is_some_and(is_crossed),
        }
    }

    pub fn has_begun(&self) -> bool {
        self.begins.count > 0
    }

    pub fn ended(&self) -> Option<Timestamp> {
        self.ends.latest.map(|end| end.time)
    }

    pub fn has_spare_ends(&self) -> bool {
        self.has_begun() && self.ends.count > self.begins.count
    }

    /// Its latest beginning, unless that has certainly ended.
    pub fn open_since(&self, order: Order) -> Option<Timestamp> {
        self.begins.latest.filter(|_| self.is_open(order) != Answer::No).map(|begin| begin.time)
    }

    /// A beginning and an end at one time are a brief task, or a failure and its retry. The order of their lines
    /// and the number of each say which.
    pub fn is_open(&self, order: Order) -> Answer {
        let (Some(begin), Some(end)) = (self.begins.latest, self.ends.latest) else { return self.has_begun().into() };
        let is_written_last = begin.position.follows(end.position).filter(|_| !self.is_shuffled);
        match (begin.time.cmp(&end.time), is_written_last, self.begins.count > self.ends.count) {
            (Ordering::Greater, ..) | (Ordering::Equal, Some(true), true) => Answer::Yes,
            (Ordering::Equal, None, true) => Answer::Unknown,
            (Ordering::Equal, Some(true), false) if self.begins.count > 1 || order == Order::Forward => Answer::Unknown,
            (Ordering::Equal | Ordering::Less, ..) => Answer::No,
        }
    }
}
