//! Reads that may never return. They run on threads that can be left behind.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use crate::model::{Blind, Reading, Span, words};

/// How long no read may finish before the waiting ones get more threads.
const STALL: Duration = Duration::from_millis(20);
const MOST_THREADS: usize = 256;

struct Work<I, T, F> {
    items: Vec<I>,
    results: Vec<Mutex<Option<T>>>,
    read: F,
    claimed: AtomicUsize,
    finished: AtomicUsize,
}

impl<I, T, F: Fn(&I) -> T> Work<I, T, F> {
    /// Takes items until none is left, and says whether it finished the last one.
    fn drain(&self) -> bool {
        let mut last = false;
        loop {
            let index = self.claimed.fetch_add(1, Relaxed);
            let Some(item) = self.items.get(index) else { return last };
            let result = (self.read)(item);
            *self.results[index].lock().expect("nothing panics under this lock") = Some(result);
            last = self.finished.fetch_add(1, Relaxed) + 1 == self.items.len();
        }
    }
}

/// Applies `read` to every item on `threads` threads. Once nothing has finished for `patience`, the
/// items still unread are `None`. A slow machine therefore only takes longer; a stuck read is given up.
pub fn map<I, T, F>(items: Vec<I>, threads: usize, patience: Span, read: F) -> Reading<Vec<Option<T>>>
where
    I: Send + Sync + 'static,
    T: Send + 'static,
    F: Fn(&I) -> T + Send + Sync + 'static,
{
    let total = items.len();
    let results = items.iter().map(|_| Mutex::new(None)).collect();
    let work = Arc::new(Work { items, results, read, claimed: 0.into(), finished: 0.into() });
    let (done, all_done) = mpsc::channel();
    let hire = || {
        let (work, done) = (work.clone(), done.clone());
        thread::Builder::new().stack_size(256 << 10).spawn(move || work.drain() && done.send(()).is_ok()).map(drop)
    };

    if threads > 1 {
        super::resident::expect_threads();
    }
    if total > 0 {
        hire().map_err(|error| Blind::new("cannot start a thread", words::cause(&error)))?;
        let mut hired = 1 + (1..threads.min(total)).take_while(|_| hire().is_ok()).count();
        let (mut finished, mut stalls) = (0, 0);
        let mut progress = Instant::now();
        while all_done.recv_timeout(STALL).is_err() {
            if std::mem::replace(&mut finished, work.finished.load(Relaxed)) != finished {
                (progress, stalls) = (Instant::now(), 0);
                continue;
            }
            // Counting stalls as well as time keeps a freeze of fleet itself from spending the patience.
            stalls += 1;
            if progress.elapsed() >= patience.0 && stalls * STALL >= patience.0 / 2 {
                break;
            }
            let unclaimed = total.saturating_sub(work.claimed.load(Relaxed));
            hired += (0..unclaimed.min(hired).min(MOST_THREADS - hired)).take_while(|_| hire().is_ok()).count();
        }
    }
    Ok(work.results.iter().map(|slot| slot.lock().expect("nothing panics under this lock").take()).collect())
}

/// How many threads are worth starting for `items` reads, when one thread earns its start with `each`.
pub fn threads_for(items: usize, each: usize) -> usize {
    match items / each {
        0 | 1 => 1,
        wanted => wanted.min(8).min(super::machine::processors()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stuck_reads_are_given_up_and_the_rest_are_read() {
        let read = |&n: &u32| {
            if n % 10 == 0 {
                thread::sleep(Duration::MAX);
            }
            n * 2
        };
        let results = map((0..50).collect(), 2, Span::millis(300), read).unwrap();
        assert_eq!(results, (0..50).map(|n| (n % 10 != 0).then_some(n * 2)).collect::<Vec<_>>());
    }
}
