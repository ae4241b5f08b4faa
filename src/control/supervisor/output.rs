//! `--beat-on-output`: noticing that a job has written something.
//!
//! A file or a terminal shows that in its modification time, and is left to the job. A pipe or a
//! socket does not, so the job writes to a pipe of fleet's, and fleet passes it on.

use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::SystemTime;

use crate::store::Job;
use crate::sys::{clock, files};

/// The job's two output streams, made ready before it starts.
pub(super) struct Tap {
    pipes: [Option<File>; 2],
    watch: Watch,
}

#[derive(Default)]
pub(super) struct Watch {
    direct: Vec<File>,
    relays: Vec<JoinHandle<()>>,
    relayed: Arc<AtomicU64>,
    last: (u64, Vec<Option<SystemTime>>),
}

impl Tap {
    pub(super) fn new() -> io::Result<Self> {
        let streams = [files::duplicate(io::stdout())?, files::duplicate(io::stderr())?];
        let shared = files::is_same(&streams[0], &streams[1])?;
        let mut tap = Self { pipes: [None, None], watch: Watch::default() };
        for (index, stream) in streams.into_iter().enumerate() {
            tap.pipes[index] = match &tap.pipes[0] {
                // One pipe for both keeps their lines in order.
                Some(first) if shared => Some(first.try_clone()?),
                _ if !files::dates_its_writes(&stream)? => {
                    let ((reader, writer), relayed) = (io::pipe()?, tap.watch.relayed.clone());
                    tap.watch.relays.push(thread::Builder::new().spawn(move || relay(reader, stream, &relayed))?);
                    Some(files::from_pipe(writer))
                }
                _ => {
                    tap.watch.direct.push(stream);
                    None
                }
            };
        }
        tap.watch.last = tap.watch.state();
        Ok(tap)
    }

    pub(super) fn streams(&self) -> [Option<&File>; 2] {
        self.pipes.each_ref().map(Option::as_ref)
    }

    pub(super) fn watch(self) -> Watch {
        self.watch
    }
}

fn relay(mut from: PipeReader, mut to: File, relayed: &AtomicU64) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        relayed.fetch_add(1, Relaxed);
        if to.write_all(&buffer[..length]).is_err() {
            return;
        }
    }
}

impl Watch {
    fn state(&self) -> (u64, Vec<Option<SystemTime>>) {
        let modified = |file: &File| file.metadata().and_then(|it| it.modified()).ok();
        (self.relayed.load(Relaxed), self.direct.iter().map(modified).collect())
    }

    pub(super) fn check(&mut self, job: &Job) {
        let state = self.state();
        if state != self.last && job.beat(clock::now()).is_ok() {
            self.last = state;
        }
    }

    /// Waits until what the job wrote has been passed on, as the job itself would have had to.
    pub(super) fn drain(self) {
        self.relays.into_iter().for_each(|relay| _ = relay.join());
    }
}
