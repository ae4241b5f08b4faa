//! Which processes belong to a job or a tree. Freezing, killing and accounting all start from the
//! census taken here, so none of them needs to know how ownership was established.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::Path;

use super::scan::is_born_since;
use super::tracking::{Tracker, is_marked};
use crate::model::{Blind, Bounds, Count, Gaps, Method, Pid, ProcessId, Quantity, Reading, Span};
use crate::store::{Job, Phase};
use crate::sys::cgroup::Cgroup;
use crate::sys::platform::Platform;
use crate::sys::table::{PATIENCE, ProcessTable, Stat, State, Unread};
use crate::sys::{bounded, clock};

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub stat: Stat,
    /// False too for a member that has been moved out of its job's cgroup, as `systemd-run` does.
    pub in_cgroup: bool,
}

/// Who belonged at one moment.
#[derive(Clone, Debug)]
pub struct Census {
    pub method: Method,
    /// The living members, parents before their children. The caller is never listed.
    pub members: Vec<Member>,
    pub includes_caller: bool,
    /// CPU time, that of ended members included.
    pub cpu: Bounds<Span>,
    /// Why there may be members that are not listed.
    pub gaps: Vec<Blind>,
}

impl Census {
    pub fn blank(method: Method) -> Self {
        Self { method, members: Vec::new(), includes_caller: false, cpu: Bounds::UNKNOWN, gaps: Vec::new() }
    }

    pub fn pids(&self) -> impl Iterator<Item = Pid> {
        self.members.iter().map(|member| member.stat.id.pid)
    }

    pub fn count(&self) -> Bounds<Count> {
        Bounds::counted(Count::of(&self.members), self.gaps.is_empty())
    }

    /// Whether it found nobody and missed nobody.
    pub fn is_vacant(&self) -> bool {
        self.members.is_empty() && self.gaps.is_empty()
    }
}

/// A job or a tree, followed over time: a process once seen to belong is still known after its
/// parent or its supervisor has died.
#[derive(Clone, Debug)]
pub struct Ownership {
    supervisor: Option<ProcessId>,
    cgroup: Option<Cgroup>,
    /// For a job on a system with no subreaper.
    tracker: Option<Tracker>,
    known: Vec<ProcessId>,
    /// Never members, and nor is anything through them.
    excluded: Vec<ProcessId>,
    /// The supervisor's count of collected CPU time when the job began.
    cpu_before: Span,
    /// CPU time only grows, whatever a later census fails to see.
    cpu_seen: Bounds<Span>,
    /// Whether the job has a cgroup that cannot be reached from here.
    cgroup_hidden: bool,
    /// Whether only its members can say where its cgroup is, since its record cannot.
    cgroup_unknown: bool,
}

impl Ownership {
    pub fn of_job(job: &Job) -> Self {
        let (supervisor, record) = (job.id.supervisor, job.record.as_ref().ok());
        let place = match record {
            Some(record) => record.cgroup.as_deref().map(Path::new).map(Path::to_owned),
            None => ProcessTable::get().ok().and_then(|table| Cgroup::place(table, table.recheck(supervisor).ok()?.id)),
        };
        let cgroup = place.as_ref().and_then(|path| Cgroup::open(path, supervisor));
        let mut ownership = Self { supervisor: Some(supervisor), cpu_seen: Bounds::UNKNOWN, ..Self::of_tree([], []) };
        if let Some(record) = record {
            ownership.known.clone_from(&record.seen);
            ownership.excluded.clone_from(&record.strangers);
            (ownership.cpu_before, ownership.cpu_seen) = (record.cpu_before, record.cpu);
            // A supervisor names its cgroup before it finds out whether it can make one.
            let may_be_unmade = job.is_lost() && record.phase == Phase::Starting;
            ownership.cgroup_hidden = place.is_some() && cgroup.is_none() && !may_be_unmade;
        }
        let is_detached = record.is_some_and(|record| record.output.is_some());
        let tracker = (!Platform::get().has_subreaper()).then(|| Tracker::new(supervisor, is_detached));
        Self { cgroup_unknown: record.is_none() && cgroup.is_none(), cgroup, tracker, ..ownership }
    }

    /// `roots` and all that descends from them, short of `excluded`.
    pub fn of_tree(roots: impl IntoIterator<Item = ProcessId>, excluded: impl IntoIterator<Item = ProcessId>) -> Self {
        Self {
            supervisor: None,
            cgroup: None,
            tracker: None,
            known: roots.into_iter().collect(),
            excluded: excluded.into_iter().collect(),
            cpu_before: Span::ZERO,
            cpu_seen: Bounds::exactly(Span::ZERO),
            cgroup_hidden: false,
            cgroup_unknown: false,
        }
    }

    pub fn cgroup(&self) -> Option<&Cgroup> {
        self.cgroup.as_ref()
    }

    /// What it rests on for as long as its supervisor lives.
    pub fn method(&self) -> Method {
        match (&self.cgroup, &self.tracker) {
            (Some(_), _) => Method::Cgroup,
            (None, Some(_)) => Method::Tracking,
            (None, None) => Method::Subreaper,
        }
    }

    /// Whether its processes can be handled from here, rather than only through its supervisor.
    pub fn is_in_reach(&self) -> bool {
        let here = |id: ProcessId| ProcessTable::get().is_ok_and(|table| table.is_own() && table.realm() == id.realm);
        !self.cgroup_hidden && self.supervisor.is_none_or(here)
    }

    pub fn adopt(&mut self, process: ProcessId) {
        self.known.push(process);
    }

    pub fn census(&mut self) -> Census {
        let mut census = Census::blank(if self.supervisor.is_some() { Method::Lock } else { Method::Ancestry });
        if let Err(blind) = self.walk(&mut census) {
            census.gaps.push(blind);
        }
        if let (true, Some(supervisor), Ok(table)) = (self.cgroup_unknown, self.supervisor, ProcessTable::get()) {
            self.cgroup = census.pids().find_map(|member| Cgroup::through(table, member, supervisor));
            self.cgroup_unknown = self.cgroup.is_none();
            if !self.cgroup_unknown {
                return self.census();
            }
        }
        census
    }

    fn walk(&mut self, census: &mut Census) -> Reading<()> {
        let (table, began) = (ProcessTable::get()?, clock::uptime());
        let family = table.family()?;
        let supervisor = self.living_supervisor(table, census)?;
        let occupants = self.occupants(census);
        let mut queue = VecDeque::new();
        let mut visited: HashMap<Pid, ProcessId> = supervisor.iter().map(|stat| (stat.id.pid, stat.id)).collect();
        let mut cpu = supervisor.and_then(|stat| stat.children_cpu).map_or(Span::ZERO, |all| all - self.cpu_before);
        let mut cpu_complete = self.cpu_seen.high.is_some() && (supervisor.is_some() || self.supervisor.is_none());

        if let (Some(tracker), Method::Tracking) = (&mut self.tracker, census.method) {
            self.known.extend(tracker.find(table, family.everyone(table)?, &mut census.gaps)?);
            cpu_complete = false;
        }

        // The supervisor's tree first. What it does not reach is taken up afterwards, oldest first.
        let mut others: Vec<Candidate> = self.known.iter().copied().map(Candidate::Known).collect();
        others.sort_unstable_by_key(|candidate| if let Candidate::Known(id) = candidate { id.ticks } else { 0 });
        let mut listed: Vec<Pid> = occupants.iter().copied().collect();
        listed.sort_unstable();
        if census.method == Method::Marker {
            listed = self.marked(table, table.pids()?, census)?;
        }
        let mut others = others.into_iter().chain(listed.into_iter().map(Candidate::Listed));

        let (mut next, mut unread_members) = (supervisor, Vec::new());
        loop {
            if let Some(parent) = next.take() {
                match family.children(&parent) {
                    Ok(children) => queue.extend(children.into_iter().map(Candidate::Child)),
                    Err(unread) => census.gaps.extend(unread.gap(parent.id.pid)),
                }
            }
            let Some(candidate) = queue.pop_front().or_else(|| others.next()) else { break };
            let pid = candidate.pid();
            if visited.contains_key(&pid) {
                continue;
            }
            let stat = match candidate.read(table, &visited) {
                Ok(stat) if self.excluded.contains(&stat.id) => continue,
                Ok(stat) if is_born_since(&stat, began) && !self.confirms(&candidate, &stat, &visited, census)? => {
                    continue;
                }
                Ok(stat) => stat,
                Err(unread) => {
                    // It may be out of reach of any other evidence by the next census.
                    if let (Candidate::Known(id), true) = (candidate, unread != Unread::Gone) {
                        unread_members.push(id);
                    }
                    census.gaps.extend(unread.gap(pid));
                    continue;
                }
            };
            visited.insert(pid, stat.id);
            cpu = [stat.cpu, stat.children_cpu].into_iter().flatten().fold(cpu, |sum, part| sum + part);
            cpu_complete &= stat.cpu.and(stat.children_cpu).is_some() && !stat.discards_children();
            if Some(pid) == table.caller() {
                census.includes_caller = true;
            } else if stat.is_alive() {
                census.members.push(Member { stat, in_cgroup: occupants.contains(&pid) });
            }
            next = Some(stat).filter(Stat::is_alive);
        }

        unread_members.retain(|id| !visited.contains_key(&id.pid));
        self.known = census.members.iter().map(|member| member.stat.id).chain(unread_members).collect();
        self.cpu_seen = Bounds::counted(cpu.max(self.cpu_seen.low), cpu_complete);
        census.cpu = Bounds::counted(self.cpu_seen.low, cpu_complete && census.gaps.is_empty());
        if let Some(cgroup) = &self.cgroup {
            if let Some(Some(metered)) = census.gaps.keep(cgroup.cpu()) {
                census.cpu = Bounds::exactly(metered.max(census.cpu.low));
            }
            if census.gaps.keep(cgroup.is_frozen()) == Some(Some(true)) {
                let at_rest = |member: &&mut Member| member.in_cgroup && member.stat.state != State::Stopped;
                census.members.iter_mut().filter(at_rest).for_each(|member| member.stat.state = State::Frozen);
            }
        }
        Ok(())
    }

    /// Whether the evidence for a newborn still holds. It may be a stranger, or a stranger's child,
    /// that was given a member's pid during the walk.
    fn confirms(
        &self,
        candidate: &Candidate,
        stat: &Stat,
        visited: &HashMap<Pid, ProcessId>,
        census: &mut Census,
    ) -> Reading<bool> {
        let (table, pid) = (ProcessTable::get()?, stat.id.pid);
        Ok(match candidate {
            Candidate::Known(_) => true,
            Candidate::Child(_) => stat.parent.and_then(|parent| visited.get(&parent)).is_some_and(|&parent| {
                table.recheck(parent).map_err(|unread| census.gaps.extend(unread.gap(parent.pid))).is_ok()
            }),
            Candidate::Listed(_) if self.cgroup.is_some() => self.occupants(census).contains(&pid),
            Candidate::Listed(_) => !self.marked(table, vec![pid], census)?.is_empty(),
        })
    }

    /// The supervisor, if it lives and can be seen. Settles which method the census rests on.
    fn living_supervisor(&self, table: &ProcessTable, census: &mut Census) -> Reading<Option<Stat>> {
        let Some(id) = self.supervisor else { return Ok(None) };
        let supervisor = match table.recheck(id) {
            Ok(stat) => Some(stat).filter(Stat::is_alive),
            Err(Unread::Gone) => None,
            Err(unread) => return Err(unread.of(format_args!("the supervisor, pid {}", id.pid))),
        };
        census.method = match (&self.cgroup, supervisor) {
            (Some(_), _) | (_, Some(_)) => self.method(),
            (None, None) if id.realm == table.realm() => Method::Marker,
            // No process outlives a boot.
            (None, None) if id.realm.boot != table.realm().boot => Method::Lock,
            (None, None) => return Err(elsewhere()),
        };
        Ok(supervisor)
    }

    fn occupants(&self, census: &mut Census) -> HashSet<Pid> {
        let Some(occupants) = self.cgroup.as_ref().and_then(|cgroup| census.gaps.keep(cgroup.occupants())) else {
            return HashSet::new();
        };
        if occupants.unseen > 0 {
            census.method = Method::Lock;
            census.gaps.push(elsewhere());
        }
        occupants.pids.into_iter().collect()
    }

    /// Those of `pids` whose environment names this job.
    fn marked(&self, table: &'static ProcessTable, pids: Vec<Pid>, census: &mut Census) -> Reading<Vec<Pid>> {
        let Some(supervisor) = self.supervisor else { return Ok(Vec::new()) };
        let is_marked = move |&pid: &Pid| is_marked(table, pid, supervisor);
        let results = bounded::map(pids.clone(), bounded::threads_for(pids.len(), 100), PATIENCE, is_marked)?;
        let mut marked = Vec::new();
        for (pid, result) in pids.into_iter().zip(results) {
            match result.unwrap_or(Err(Unread::Late)) {
                Ok(true) => marked.push(pid),
                Ok(false) | Err(Unread::Denied) => {}
                Err(unread) => census.gaps.extend(unread.gap(pid)),
            }
        }
        Ok(marked)
    }
}

fn elsewhere() -> Blind {
    Blind::new("its processes", "they are in another PID namespace").fix("ask from the namespace that it runs in")
}

/// A process that may belong, and the evidence for that.
enum Candidate {
    Child(Pid),
    Known(ProcessId),
    /// By the cgroup or the marker.
    Listed(Pid),
}

impl Candidate {
    fn pid(&self) -> Pid {
        match *self {
            Self::Child(pid) | Self::Listed(pid) => pid,
            Self::Known(id) => id.pid,
        }
    }

    fn read(&self, table: &ProcessTable, members: &HashMap<Pid, ProcessId>) -> Result<Stat, Unread> {
        match *self {
            Self::Known(id) => table.recheck(id),
            Self::Listed(pid) => table.stat(pid),
            // Its pid may have gone to a stranger since its parent listed it.
            Self::Child(pid) => match table.stat(pid)? {
                stat if stat.parent.is_some_and(|parent| members.contains_key(&parent)) => Ok(stat),
                _ => Err(Unread::Gone),
            },
        }
    }
}
