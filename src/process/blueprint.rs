//! All that it takes to start a process again as it was, and all the reasons why that cannot be done.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::waiter::waiter;
use super::{Kind, Process, describe};
use crate::model::{Blind, Pid, Reading, Uid};
use crate::store::MARKER;
use crate::sys::conditions::Conditions;
use crate::sys::files::{self, NOWHERE, Opening, Privacy};
use crate::sys::table::{Descriptor, DescriptorUse, Origins, PATIENCE, ProcessTable, Unread};
use crate::sys::{self, bounded, machine};

/// Shells redirect only low descriptors.
const REDIRECTABLE: i32 = 64;
const MANAGERS: [&str; 6] = ["runsv", "s6-supervise", "supervise", "supervisord", "containerd-shim", "conmon"];
const MANAGERS_VARIABLES: [&str; 2] = ["SUPERVISOR_PROCESS_NAME", "pm_id"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blueprint {
    pub executable: PathBuf,
    pub arguments: Vec<OsString>,
    pub directory: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
    pub conditions: Conditions,
    /// Where its standard streams lead.
    pub streams: [PathBuf; 3],
    /// Its other outputs, such as `3>file`. To a program that opened one itself, a second opening does no harm.
    pub outputs: Vec<Descriptor>,
}

impl Blueprint {
    /// Reads a process as it is.
    pub fn read(pid: Pid) -> Reading<Self> {
        let table = origins()?;
        let read = bounded::map(vec![pid], 1, PATIENCE, |&pid| Self::read_now(table, pid))?;
        read.into_iter()
            .flatten()
            .next()
            .unwrap_or(Err(Unread::Late))
            .map_err(|unread| unread.of(format_args!("how pid {pid} was started")))
    }

    fn read_now(table: &dyn Origins, pid: Pid) -> Result<Self, Unread> {
        // An entry with no name shows that the environment has been overwritten, and is kept to say so.
        let variable = |entry: OsString| sys::split_variable(&entry).unwrap_or_default();
        let descriptors = table.descriptors(pid)?;
        let stream =
            |number| descriptors.iter().find(|it| it.number == number).map_or(NOWHERE.into(), |it| it.target.clone());
        Ok(Self {
            executable: table.executable(pid)?,
            arguments: table.exact_arguments(pid)?,
            directory: table.cwd(pid)?,
            environment: table.exact_environment(pid)?.into_iter().map(variable).collect(),
            conditions: table.conditions(pid)?,
            streams: [0, 1, 2].map(stream),
            outputs: inherited_files(table, pid, true)?,
        })
    }

    /// The blueprint of `root`, if an identical process can be started from here.
    pub fn of(root: &Process) -> Reading<Self> {
        let (table, pid) = (origins()?, root.stat.voice);
        let obstacle = |why: String| Err(Blind::new(format_args!("{} (pid {pid})", root.program.label()), why));
        if root.owner != machine::own_uid() {
            return obstacle(format!("it runs as {}, and its replacement would not", machine::user_name(root.owner)));
        }
        let mut blueprint = Self::read(pid)?;
        let unreadable = |unread: Unread| unread.of(format_args!("how pid {pid} was started"));
        let [theirs, ours] = [pid, sys::own_pid()].map(|pid| table.confinement(pid).map_err(unreadable));
        let script = root.program.script();

        if let Some(((what, _), _)) = theirs?.iter().zip(ours?).find(|(theirs, ours)| **theirs != *ours) {
            return obstacle(format!("its {what} is not the caller's, and its replacement would have the caller's"));
        } else if let Some(manager) = blueprint.manager(root) {
            return obstacle(format!("{manager} owns it, and would start a second copy"));
        } else if let Some(driver) = driver(root)? {
            return obstacle(driver);
        } else if root.program.kind == Kind::Retitled || root.program.flattened {
            return obstacle("it has overwritten its arguments".to_owned());
        } else if blueprint.environment.iter().any(|(name, _)| name.is_empty()) {
            return obstacle("it has overwritten its environment".to_owned());
        } else if !sys::is_executable(&blueprint.executable) {
            return obstacle(format!("its executable, {}, is gone", blueprint.executable.display()));
        } else if !blueprint.directory.is_dir() {
            return obstacle(format!("its directory, {}, is gone", blueprint.directory.display()));
        } else if let Some(script) = script.filter(|script| !blueprint.could_find(script)) {
            return obstacle(format!("its script, {script}, cannot be found from the directory that it is in now"));
        } else if !blueprint.conditions.are_within(&table.conditions(sys::own_pid()).map_err(unreadable)?)
            && root.owner != Uid::ROOT
        {
            return obstacle("its limits or its priority are higher than the caller may grant".to_owned());
        }
        if root.program.kind == Kind::Inline
            && blueprint.streams[0] != Path::new(NOWHERE)
            && !blueprint.streams[0].is_file()
            && root.program.arguments().len() < 2
        {
            return obstacle("it read its program from its input".to_owned());
        }
        if blueprint.streams[0].is_file() && table.usage_of(pid, 0).map_err(unreadable)?.position > 0 {
            let input = blueprint.streams[0].display();
            return obstacle(format!("it has read from its input, {input}, and a replacement would read that again"));
        }
        if let Some(parent) = waiter(&root.stat)? {
            let (label, parent) = (parent.program.label(), parent.stat.id.pid);
            return obstacle(format!(
                "its parent, {label} (pid {parent}), may be waiting for it, and would act on its end"
            ))
            .map_err(|cause: Blind| cause.fix(format!("recycle the parent: fleet recycle --pid {parent}")));
        }
        // Input that nobody is driving has been read, or comes from a terminal that a job cannot have.
        if !blueprint.streams[0].is_file() {
            blueprint.streams[0] = NOWHERE.into();
        }
        Ok(blueprint)
    }

    /// The descriptors past the standard three that `pid` may have inherited, which a replacement does not.
    pub fn extra_files(pid: Pid) -> Reading<Vec<Descriptor>> {
        inherited_files(origins()?, pid, false).map_err(unlisted(pid))
    }

    fn could_find(&self, script: &str) -> bool {
        let path = self.directory.join(script);
        // Node adds the extension, and a shell looks in PATH.
        let on_path = || {
            self.variable("PATH")
                .is_some_and(|places| std::env::split_paths(places).any(|place| place.join(script).is_file()))
        };
        path.exists() || path.with_added_extension("js").exists() || !script.contains('/') && on_path()
    }

    fn variable(&self, name: &str) -> Option<&OsString> {
        self.environment.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// The service manager that started it, if one did. Their variables are inherited, so each is
    /// believed only of a process that the manager could itself have started.
    fn manager(&self, root: &Process) -> Option<String> {
        let parent = describe(root.stat.parent, &mut Vec::new()).pop();
        let parent_name = parent.as_ref().map_or("", |parent| parent.program.label());
        let by_systemd = match self.variable("SYSTEMD_EXEC_PID") {
            Some(pid) => *pid == *root.stat.id.pid.to_string(),
            None => {
                self.variable("INVOCATION_ID").is_some()
                    && parent_name == "systemd"
                    && root.stat.session == Some(root.stat.id.pid)
            }
        };
        let parent_has = |name: &str| {
            parent.as_ref().and_then(|it| Self::read(it.stat.voice).ok()).is_some_and(|it| it.variable(name).is_some())
        };
        let is_new =
            |name: &&str| self.variable(name).is_some() && root.stat.parent != Some(Pid::INIT) && !parent_has(name);
        match by_systemd {
            true => Some("systemd".to_owned()),
            false => (MANAGERS
                .iter()
                .any(|name| parent_name.starts_with(name) && (parent_name == *name || name.contains('-')))
                || MANAGERS_VARIABLES.iter().any(is_new))
            .then(|| format!("a service manager ({parent_name})")),
        }
    }

    /// Opens its streams afresh. Output is appended to.
    pub fn open_streams(&self) -> Reading<[File; 3]> {
        let open = |number: usize| {
            let (path, mut options) = (&self.streams[number], files::options(Privacy::Owner, Opening::Plain));
            options.read(number == 0).append(number > 0);
            match path.to_str().is_some_and(|path| path.ends_with(" (deleted)")) {
                true => Err(Blind::new(path.display(), "its output goes there, and the file is gone")),
                false => options.open(path).map_err(|error| Blind::io("open", path, error)),
            }
        };
        Ok([open(0)?, open(1)?, open(2)?])
    }

    pub fn open_outputs(&self) -> Reading<Vec<(i32, File)>> {
        let open = |Descriptor { number, target }: &Descriptor| {
            let file = files::options(Privacy::Owner, Opening::Plain).append(true).open(target);
            Ok((*number, file.map_err(|error| Blind::io("open", target, error))?))
        };
        self.outputs.iter().map(open).collect()
    }

    /// The ways in which `other` differs, other than by the variables that make it a job.
    pub fn differences(&self, other: &Self) -> Vec<&'static str> {
        let own = |it: &Self| {
            let mut variables = it.environment.clone();
            variables.retain(|(name, _)| !["FLEET_DIR", "FLEET_CONFIG", MARKER].iter().any(|ours| name == ours));
            variables
        };
        let comparisons = [
            ("executable", self.executable == other.executable),
            ("arguments", self.arguments == other.arguments),
            ("directory", self.directory == other.directory),
            ("environment", own(self) == own(other)),
            ("limits", self.conditions.limits == other.conditions.limits),
            ("umask", self.conditions.umask == other.conditions.umask),
            ("priority", self.conditions.niceness == other.conditions.niceness),
            ("outputs", self.streams == other.streams),
        ];
        comparisons.into_iter().filter(|(_, same)| !same).map(|(what, _)| what).collect()
    }
}

pub(super) fn origins() -> Reading<&'static dyn Origins> {
    ProcessTable::get()?.origins().map_err(|unread| {
        unread.of("exactly how a process outside any job was started").fix("stop it, and start it with `fleet run`")
    })
}

fn unlisted(pid: Pid) -> impl Fn(Unread) -> Blind {
    move |unread| unread.of(format_args!("the open files of pid {pid}"))
}

/// The files past the standard streams that a process may have inherited: its outputs, or the rest.
fn inherited_files(table: &dyn Origins, pid: Pid, outputs: bool) -> Result<Vec<Descriptor>, Unread> {
    let mut files = Vec::new();
    for open in table.descriptors(pid)?.into_iter().filter(|it| it.number > 2 && it.target.is_file()) {
        let is_wanted = |it: DescriptorUse| it.outlives_exec && (it.is_output && open.number < REDIRECTABLE) == outputs;
        match table.usage_of(pid, open.number) {
            Err(Unread::Gone) => {}
            usage => files.extend(is_wanted(usage?).then_some(open)),
        }
    }
    Ok(files)
}

/// How something else is driving a process over connections that a replacement would not have.
fn driver(root: &Process) -> Reading<Option<String>> {
    let (table, pid) = (origins()?, root.stat.voice);
    let own = table.descriptors(pid).map_err(unlisted(pid))?;
    let parents = match root.stat.parent.map(|parent| (parent, table.descriptors(parent))) {
        // Init's are closed to an ordinary user. A pipe on a standard stream shows at this end too.
        None | Some((_, Err(Unread::Gone | Unread::Denied))) => Vec::new(),
        Some((parent, open)) => open.map_err(unlisted(parent))?,
    };
    let is_parents = |it: &&Descriptor| {
        // The two ends of a socket pair are numbered in turn.
        let is_peer = |theirs: &Descriptor| {
            it.inode_of("socket").zip(theirs.inode_of("socket")).is_some_and(|(a, b)| a.abs_diff(b) == 1)
        };
        // A pipe at the same number in both is only inherited, as cron's empty input is.
        parents.iter().any(|theirs| {
            is_peer(theirs) || it.inode_of("pipe").is_some() && theirs.target == it.target && theirs.number != it.number
        })
    };
    let is_unopenable =
        |it: &&Descriptor| matches!(it.number, 1 | 2) && (!it.target.is_absolute() || sys::is_pipe(&it.target));
    let is_fed = |it: &&Descriptor| {
        it.number == 0 && (it.inode_of("socket").is_some() || it.inode_of("pipe").is_some() && table.has_writer(pid, 0))
    };
    Ok(if root.program.has_argument("--remote-debugging-pipe") || own.iter().any(|it| is_parents(&it)) {
        Some(format!(
            "its parent{} drives it over pipes, and would not know a replacement",
            root.stat.parent.map(|pid| format!(", pid {pid},")).unwrap_or_default()
        ))
    } else if own.iter().any(|it| is_unopenable(&it) || is_fed(&it)) {
        Some("its input or output is over pipes, which a replacement would not have".to_owned())
    } else {
        root.stat.has_terminal_focus.then(|| "it is in the foreground of a terminal".to_owned())
    })
}
