//! `--beat-on-output`: noticing that a job has written something.
//!
//! Others may write to the same file, so the job appends through an opening of its own, whose position only it moves.
//! A terminal is left to the job, and shows a write in its modification time. For anything else the job writes to a
//! pipe of fleet's, and fleet passes that on.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, PipeReader, Read, Seek, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::SystemTime;

use crate::model::{Moment, words};
use crate::store::Job;
use crate::sys::{clock, files};

/// The job's two output streams, made ready before it starts.
pub(super) struct Tap {
    streams: [Option<File>; 2],
    watch: Watch,
}

#[derive(Default)]
pub(super) struct Watch {
    files: Vec<File>,
    terminals: Vec<File>,
    relays: Vec<JoinHandle<io::Result<()>>>,
    relayed: Arc<AtomicU64>,
    last: (u64, Vec<SystemTime>),
}

impl Tap {
    /// A stream that is not given is the supervisor's own.
    pub(super) fn new([out, err]: [Option<&File>; 2]) -> io::Result<Self> {
        let streams = [
            out.map_or_else(|| files::duplicate(io::stdout()), File::try_clone)?,
            err.map_or_else(|| files::duplicate(io::stderr()), File::try_clone)?,
        ];
        let shared = files::is_same(&streams[0], &streams[1])?;
        let mut tap = Self { streams: [None, None], watch: Watch::default() };
        for (index, stream) in streams.into_iter().enumerate() {
            tap.streams[index] = match &tap.streams[0] {
                // One stream for both keeps their lines in order.
                Some(first) if shared => Some(first.try_clone()?),
                _ => tap.watch.add(stream)?,
            };
        }
        tap.watch.last = tap.watch.state()?;
        Ok(tap)
    }

    pub(super) fn streams(&self) -> [Option<&File>; 2] {
        self.streams.each_ref().map(Option::as_ref)
    }

    pub(super) fn watch(self) -> Watch {
        self.watch
    }
}

fn relay(mut from: PipeReader, to: File, relayed: &AtomicU64) -> io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    while let length @ 1.. = from.read(&mut buffer)? {
        relayed.fetch_add(1, Relaxed);
        match Patient(&to).write_all(&buffer[..length]) {
            // The job hears of this as it would have, when its own pipe breaks.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => break,
            written => written?,
        }
    }
    Ok(())
}

/// Waits for room in a stream that someone has made non-blocking.
struct Patient<'a>(&'a File);

impl Write for Patient<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut written = Ok(0);
        clock::poll_until(Moment::NEVER, || {
            written = self.0.write(bytes);
            !written.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
        });
        written
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Watch {
    /// What the job should write to in place of `stream`, if anything.
    fn add(&mut self, stream: File) -> io::Result<Option<File>> {
        if stream.is_terminal() {
            self.terminals.push(stream);
            Ok(None)
        } else if let Some(own) = files::reopen_to_append(&stream) {
            self.files.push(own.try_clone()?);
            Ok(Some(own))
        } else {
            let ((reader, writer), relayed) = (io::pipe()?, self.relayed.clone());
            self.relays.push(thread::Builder::new().spawn(move || relay(reader, stream, &relayed))?);
            Ok(Some(files::from_pipe(writer)))
        }
    }

    fn state(&self) -> io::Result<(u64, Vec<SystemTime>)> {
        let written = self.files.iter().map(|mut file| file.stream_position()).sum::<io::Result<u64>>()?;
        let modified = self.terminals.iter().map(|terminal| terminal.metadata()?.modified());
        Ok((written + self.relayed.load(Relaxed), modified.collect::<io::Result<_>>()?))
    }

    pub(super) fn check(&mut self, job: &Job) {
        // A look that failed is no heartbeat.
        let Ok(state) = self.state() else { return };
        if state != self.last && job.beat(clock::now()).is_ok() {
            self.last = state;
            // Its output is theirs too, though it no longer goes through their opening of the file.
            let listens = |it: &&Job| it.record.as_ref().is_ok_and(|it| it.conduct.is_some_and(|it| it.beat_on_output));
            job.ancestors().iter().filter(listens).for_each(|outer| _ = outer.beat(clock::now()));
        }
    }

    /// Takes on what is still being passed on for the processes that were replaced.
    pub(super) fn succeed(mut self, earlier: Option<Self>) -> Self {
        self.relays.extend(earlier.into_iter().flat_map(|earlier| earlier.relays));
        self
    }

    pub(super) fn is_drained(&self) -> bool {
        self.relays.iter().all(JoinHandle::is_finished)
    }

    /// Waits until all of it has been passed on, and says why some could not be.
    pub(super) fn drain(self) -> Option<String> {
        let failure = self.relays.into_iter().filter_map(|relay| relay.join().ok()?.err()).last()?;
        Some(format!("some of its output was LOST: {}", words::cause(&failure)))
    }
}
