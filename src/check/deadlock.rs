//! Pools in which every holder is waiting, through a descendant, for a slot that none will give up.

use crate::model::{JobId, PoolName};

/// A job that holds a slot, or waits for one.
pub struct Party {
    pub pool: PoolName,
    /// The jobs around it, and then itself.
    pub lineage: Vec<JobId>,
}

impl Party {
    fn is_under(&self, holder: &Self) -> bool {
        holder.lineage.last().is_some_and(|job| self.lineage.contains(job))
    }
}

/// The waiters to refuse so that work can go on: those under one innermost holder, the latest to start.
/// `full` are the pools that have no free slot and do not lend.
pub fn victims<'a>(full: &[PoolName], holders: &[Party], waiters: &'a [Party]) -> Vec<&'a Party> {
    let mut stuck: Vec<&PoolName> = full.iter().collect();
    let blockers = |holder: &Party, stuck: &[&PoolName]| -> Vec<&'a Party> {
        waiters.iter().filter(|waiter| stuck.contains(&&waiter.pool) && waiter.is_under(holder)).collect()
    };
    while let Some(free) = stuck
        .iter()
        .position(|&pool| holders.iter().any(|holder| holder.pool == *pool && blockers(holder, &stuck).is_empty()))
    {
        stuck.remove(free);
    }
    let blocked = holders.iter().filter(|holder| stuck.contains(&&holder.pool));
    let victim = blocked.max_by_key(|holder| (holder.lineage.len(), holder.lineage.last()));
    victim.map(|holder| blockers(holder, &stuck)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `a:1/2` is job 2, inside job 1, in pool `a`.
    fn refused(full: &str, holders: &str, waiters: &str) -> Vec<usize> {
        let party = |text: &str| {
            let (pool, lineage) = text.split_once(':').unwrap();
            Party {
                pool: pool.parse().unwrap(),
                lineage: lineage.split('/').map(|n| format!("j@0-0-{n}-{n}").parse().unwrap()).collect(),
            }
        };
        let [holders, waiters] = [holders, waiters].map(|list| list.split(' ').map(party).collect::<Vec<_>>());
        let full: Vec<PoolName> = full.split(' ').map(|name| name.parse().unwrap()).collect();
        victims(&full, &holders, &waiters)
            .iter()
            .map(|&victim| waiters.iter().position(|it| std::ptr::eq(it, victim)).unwrap())
            .collect()
    }

    #[test]
    fn one_holder_with_nothing_waiting_under_it_is_enough() {
        assert_eq!(refused("a", "a:1 a:2", "a:1/3 a:4"), [0; 0]);
        assert_eq!(refused("a", "a:1 a:1/2", "a:1/3"), [0; 0]);
    }

    #[test]
    fn only_the_innermost_holders_waiters_are_refused() {
        assert_eq!(refused("a", "a:1 a:2", "a:1/3 a:2/4 a:2/5 a:6"), [1, 2]);
        assert_eq!(refused("a", "a:1 a:1/2", "a:1/3 a:1/2/4"), [1]);
    }

    #[test]
    fn two_pools_can_block_each_other() {
        assert_eq!(refused("a b", "a:1 b:2", "b:1/3 a:2/4"), [1]);
        assert_eq!(refused("a b", "a:1 b:2", "b:1/3"), [0; 0]);
    }
}
