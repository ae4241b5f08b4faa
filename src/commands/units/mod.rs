//! `fleet units`: systemd units that each do one thing, so that a sandbox can be handed the name.

mod render;

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use self::render::{HEADER, Manager, Site};
use super::Context;
use super::shared::Action;
use crate::model::{Blind, Reading, Report, Usage, Verdict, words};
use crate::output::{self, Column, Table};
use crate::store::StateDir;
use crate::sys::files::{self, Opening, Privacy};
use crate::sys::platform::Platform;
use crate::sys::{self, machine};

const HELP: &str = "\
Examples:
  fleet units --out ~/.config/systemd/user     For your own manager
  fleet units --system --out units             For /etc/systemd/system; they run as you

Exit status:
  0  written
  1  not written
  2  the command line or the config is wrong
  3  could not tell";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// The directory to write them to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// For the system manager, where they can be confined to writing the switch's directory
    #[arg(long)]
    system: bool,
}

#[derive(Default, Serialize)]
pub struct Body {
    files: Vec<String>,
}

impl output::Body for Body {
    fn tables(&self) -> Vec<Table> {
        vec![Table::new([Column::text("FILE")], self.files.iter().map(|file| [file.clone()]))]
    }
}

pub fn run(Args { out, system }: Args, cx: &Context) -> anyhow::Result<Report<Body>> {
    if Platform::get() != Platform::Linux {
        let cause = Blind::new("the units", format!("they are for systemd, and {} has none", Platform::get()));
        return Ok(Report::bare(Verdict::Refused, "nothing was written").because(cause));
    }
    let config = cx.config().map_err(Usage::from)?.path.clone();
    let manager = if system { Manager::System(machine::own_uid()) } else { Manager::User };
    let mut files = Vec::new();
    if let Err(cause) = site(manager, config, cx).and_then(|site| write(&site, &out, &mut files)) {
        return Ok(Report::new(Verdict::Failed, "the units were not all written", Body { files }).because(cause));
    }
    let systemctl = if system { "sudo systemctl" } else { "systemctl --user" };
    let place = if system { "/etc/systemd/system" } else { "~/.config/systemd/user" };
    let summary = format!("{} written, and none enabled yet", words::count(files.len(), "unit"));
    Ok(Report::new(Verdict::Ok, summary, Body { files }).notes([
        format!("once they are in {place}: {systemctl} daemon-reload"),
        format!("then: {systemctl} enable --now fleet-status.timer fleet-idle.timer"),
        "add fleet-ensure.timer if the config has keep-alive jobs".to_owned(),
        "then run `fleet drill` from where the button is".to_owned(),
    ]))
}

fn site(manager: Manager, config: Option<PathBuf>, cx: &Context) -> Reading<Site> {
    let (dir, program) = (cx.dir_to_act_on()?, sys::own_path());
    if program.contains(['"', '\'', '\\']) || !render::is_listable(program.as_ref()) {
        return Err(Blind::new(program, "systemd runs no program with such a path").fix("install fleet elsewhere"));
    }
    // A unit cannot start if a directory that it may write is missing.
    dir.create()?;
    let writable = dir.switch(None).paths().filter_map(Path::parent).map(Path::to_owned).collect();
    let search_path = std::env::var_os("PATH").map(PathBuf::from);
    Ok(Site { manager, program: program.into(), dir: dir.path().to_owned(), config, writable, search_path })
}

fn write(site: &Site, out: &Path, written: &mut Vec<String>) -> Reading<()> {
    let units: Vec<(PathBuf, String)> = site.units().into_iter().map(|(name, text)| (out.join(name), text)).collect();
    for (path, _) in &units {
        let text = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|error| Blind::io("read", path, error))?,
        };
        // An empty one is what a write that failed leaves.
        if path.is_symlink() || !(text.is_empty() || text.starts_with(HEADER.as_bytes())) {
            return Err(Blind::new(path.display(), "it exists, and fleet did not write it").fix("move it away"));
        }
    }
    files::guarded_directory().recursive(true).create(out).map_err(|error| Blind::io("create", out, error))?;
    for (path, text) in units {
        let file = files::options(Privacy::OthersRead, Opening::NoLinkNoWait)
            .write(true)
            .create(true)
            .truncate(true)
            .open(&path);
        file.and_then(|mut file| file.write_all(text.as_bytes())).map_err(|error| Blind::io("write", &path, error))?;
        written.push(path.display().to_string());
    }
    Ok(())
}

/// The command that starts the unit for `action`, if one for this state directory is installed.
pub fn starter(action: Action, dir: &StateDir) -> Option<String> {
    let (unit, argument) =
        (format!("fleet-{}.service", action.word()), format!(" --dir {} ", render::word(dir.path())));
    let own = std::env::home_dir().map(|home| (home.join(".config/systemd/user"), "--user"));
    let shared = [("/etc/systemd/user".into(), "--user"), ("/etc/systemd/system".into(), "--system")];
    let is_there =
        |(place, _): &(PathBuf, _)| fs::read_to_string(place.join(&unit)).is_ok_and(|it| it.contains(&argument));
    let (_, manager) = own.into_iter().chain(shared).find(is_there)?;
    // Cron does not say where the user's manager is.
    let runtime = format!("XDG_RUNTIME_DIR=/run/user/{}", machine::own_uid().0);
    Some(format!("{runtime} systemctl {manager} --no-ask-password start {unit}"))
}
