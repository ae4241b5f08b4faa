//! Sharing work that is sure to end between the caller and a few more threads.

use std::sync::Mutex;
use std::thread;

pub const POISON: &str = "a panic in one thread ends them all";

/// Runs `work` once on each of `threads` threads, or as many as can be had. The caller's is one.
pub fn each<T: Send>(threads: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    if threads > 1 {
        super::resident::expect_threads();
    }
    thread::scope(|scope| {
        let others: Vec<_> =
            (1..threads).filter_map(|_| thread::Builder::new().spawn_scoped(scope, &work).ok()).collect();
        [work()].into_iter().chain(others.into_iter().map(|other| other.join().expect(POISON))).collect()
    })
}

/// Applies `work` to every item, and keeps their order. A thread earns its start with `worth` items.
pub fn map<I: Send, T: Send>(items: Vec<I>, worth: usize, work: impl Fn(I) -> T + Sync) -> Vec<T> {
    let threads = super::bounded::threads_for(items.len(), worth);
    if threads == 1 {
        return items.into_iter().map(work).collect();
    }
    let mut results: Vec<Option<T>> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.into_iter().zip(&mut results));
    let next = || queue.lock().expect(POISON).next();
    each(threads, || std::iter::from_fn(next).for_each(|(item, result)| *result = Some(work(item))));
    drop(queue);
    results.into_iter().flatten().collect()
}

/// Does two things at once.
pub fn both<A, B: Send>(first: impl FnOnce() -> A, second: impl Fn() -> B + Sync) -> (A, B) {
    super::resident::expect_threads();
    thread::scope(|scope| {
        let other = thread::Builder::new().spawn_scoped(scope, &second);
        (first(), other.map_or_else(|_| second(), |other| other.join().expect(POISON)))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn results_keep_the_order_of_their_items() {
        let doubled: Vec<u32> = (0..5000).map(|n| n * 2).collect();
        assert_eq!(super::map((0..5000).collect(), 1, |n: u32| n * 2), doubled);
    }
}
