//! `/proc/PID/stat`: identity, parent, state and CPU time, readable by anyone.

use rustix::io::Errno;

use super::{Reader, memory, number};
use crate::model::{Bytes, Pid, ProcessId, Realm};
use crate::sys::clock;
use crate::sys::role::Role;
use crate::sys::table::{Source, Stat, State, Traits, Unread};

impl Stat {
    pub(crate) fn parse(realm: Realm, pid: Pid, line: &[u8]) -> Option<Self> {
        // The name may hold anything, brackets and spaces included, but nothing after it does.
        let (open, close) = (memchr::memchr(b'(', line)?, memchr::memrchr(b')', line)?);
        let mut fields = [&b""[..]; 39];
        for (slot, field) in fields[3..].iter_mut().zip(line.get(close + 2..)?.split(u8::is_ascii_whitespace)) {
            *slot = field;
        }
        // Indexed as proc(5) numbers them.
        let ticks =
            |user: usize| Some(clock::ticks(number::<u64>(fields[user])?.checked_add(number(fields[user + 1])?)?));
        let (flags, exit_signal) = (number::<u32>(fields[9])?.cast_signed(), number::<i32>(fields[38])?);
        Some(Self {
            id: ProcessId { realm, pid, ticks: number(fields[22])? },
            parent: Pid::new(number(fields[4])?),
            group: Pid::new(number(fields[5])?),
            session: Pid::new(number(fields[6])?),
            has_terminal_focus: fields[8] == fields[5] && fields[8] != b"0",
            state: match fields[3] {
                b"R" => State::Running,
                b"D" => State::Blocked,
                b"T" | b"t" => State::Stopped,
                b"Z" | b"X" | b"x" => State::Zombie,
                _ => State::Sleeping,
            },
            cpu: Some(ticks(14)?),
            children_cpu: Some(ticks(16)?),
            rss: Some(Bytes(number::<u64>(fields[24])?.saturating_mul(rustix::param::page_size() as u64))),
            role: Role::of(line.get(open + 1..close)?),
            name: crate::model::hash([line.get(open..close)?]),
            voice: pid,
            // A thread that is not the main one has no exit signal, and no threads of its own.
            threads: if exit_signal == -1 { 0 } else { number(fields[20])? },
            traits: Traits {
                is_kernel_thread: flags & libc::PF_KTHREAD != 0,
                is_exiting: flags & libc::PF_EXITING != 0,
                is_with_tracer: fields[3] == b"t",
                is_fork: flags & libc::PF_FORKNOEXEC != 0,
                discards_children: number::<u64>(fields[33])? & 1 << (libc::SIGCHLD - 1) != 0,
            },
        })
    }
}

impl Reader {
    pub(super) fn read_stat(&self, pid: Pid) -> Result<Stat, Unread> {
        let stat = match self.task(pid) {
            Err(Unread::Gone) if self.is_hidden(pid) => Err(Unread::Denied),
            // `/proc` answers for a thread's id too, and for a process already being collected.
            Ok(stat) if stat.threads == 0 => Err(Unread::Gone),
            stat => stat,
        }?;
        if stat.is_alive() || stat.threads == 1 {
            return Ok(stat);
        }
        // The main thread has exited and others have not: the process lives on in them.
        let mut others = self.numbered(format_args!("{pid}/task"))?.into_iter().filter_map(|id| self.task(id).ok());
        Ok(match others.find(Stat::is_alive) {
            Some(Stat { state, rss, voice, traits, .. }) => Stat { state, rss, voice, traits, ..stat },
            None => Stat { state: State::Running, ..stat },
        })
    }

    /// A `vfork` parent never shows as stopped while its child is, and cannot run either.
    pub(super) fn has_stop_pending(&self, stat: &Stat) -> bool {
        let pending = |text: &[u8]| u64::from_str_radix(str::from_utf8(memory::field(text, "ShdPnd:")?).ok()?, 16).ok();
        stat.threads == 1
            && stat.state != State::Running
            && self
                .record(format_args!("{}/status", stat.id.pid), pending)
                .is_ok_and(|set| set & 1 << (libc::SIGSTOP - 1) != 0)
    }

    fn task(&self, id: Pid) -> Result<Stat, Unread> {
        self.record(format_args!("{id}/stat"), |line| Stat::parse(self.realm, id, line))
    }

    /// Under `hidepid` a process has no entry, yet the kernel still knows it by number.
    fn is_hidden(&self, pid: Pid) -> bool {
        let exists = || rustix::process::getpriority_process(Some(crate::sys::to_kernel(pid))) != Err(Errno::SRCH);
        self.is_own() && exists() && matches!(self.task(pid), Err(Unread::Gone)) && exists()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REST: &str =
        "S 7 8 9 0 -1 4194368 1 0 0 0 150 50 300 100 20 0 3 0 4242 1000 10 1 0 0 0 0 0 0 0 65536 0 0 0 0 17 1";

    fn parse(line: &[u8]) -> Option<Stat> {
        Stat::parse(Realm { boot: 1, namespace: 2 }, Pid::new(42).unwrap(), line)
    }

    #[test]
    fn a_hostile_name_cannot_shift_the_fields() {
        for name in [&b"a) Z 1 (b"[..], b"new\nline", b"\xc3", b""] {
            let stat = parse(&[b"42 (", name, b") ", REST.as_bytes(), b"\n"].concat()).unwrap();
            assert_eq!((stat.state, stat.parent, stat.id.ticks), (State::Sleeping, Pid::new(7), 4242));
            assert_eq!((stat.cpu, stat.children_cpu), (Some(clock::ticks(200)), Some(clock::ticks(400))));
            assert!(stat.is_fork() && stat.discards_children() && !stat.is_kernel_thread());
        }
    }

    #[test]
    fn a_line_cut_short_is_refused() {
        let line = format!("42 (x) {REST}");
        for length in 0..line.len() - "17 1".len() {
            assert!(parse(&line.as_bytes()[..length]).is_none(), "{length}");
        }
    }
}
