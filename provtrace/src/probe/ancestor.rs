//! A process that was running before the probes were: what `/proc` says of it, and the events that stand for its start.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::unistd::Uid;
use procfs::process::Process;

use crate::record::{
    Action, Bytes, Event, FileKey, FileKind, Gap, NameId, Note, Object, Opening, Program, Status, Writer,
};
use crate::time::{Clock, Time};

pub struct Ancestor {
    pub(super) pid: u32,
    exe: PathBuf,
    cwd: PathBuf,
    program: Program,
    /// Since the boot.
    began: Duration,
    /// The kernel's own id of it, once it has enrolled.
    process: Option<u32>,
    pub(super) status: Option<Status>,
}

impl Ancestor {
    /// Refuses a process that the user could not trace. The probes check the rest, where no race can undo it.
    pub fn of(pid: i32) -> Result<Self> {
        let look = || -> Result<Self> {
            let (process, at) = (Process::new(pid)?, |name| format!("/proc/{pid}/{name}"));
            ensure!(process.status()?.ruid == Uid::effective().as_raw(), "it is another user's");
            let (exe, cwd) = (process.exe()?, process.cwd()?);
            let file = fs::metadata(at("exe"))?;
            let key = FileKey { device: u32::MAX, inode: file.ino(), generation: 0 };
            let mut arguments = fs::read(at("cmdline"))?;
            // A program that sets its title pads it.
            arguments.truncate(arguments.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
            let began = Duration::from_millis(process.stat()?.starttime * 1000 / procfs::ticks_per_second());
            let program = Program::of(key, NameId::default(), &arguments, &[]);
            Ok(Self { pid: pid as u32, exe, cwd, program, began, process: None, status: None })
        };
        look().with_context(|| format!("cannot attach to process {pid}"))
    }

    pub fn command(&self) -> Vec<OsString> {
        self.program.argv.iter().map(Bytes::to_os_string).collect()
    }

    /// Takes each event once it is in the record.
    pub(super) fn follow(&mut self, event: &Event, clock: Clock, writer: &mut Writer<impl Write>) {
        match event.action {
            Action::Start { root, .. } => {
                self.process = Some(event.process);
                for action in self.beginning(root.name) {
                    writer.event(&Event { action, ..*event });
                }
                let detail = "the client was running before provtrace attached to it".to_owned();
                let from = clock.after_boot(self.began.as_nanos() as u64).min(event.at);
                writer.note(&Note::Gap(Gap {
                    kind: Gap::BEFORE_ATTACHMENT.into(),
                    detail,
                    count: 1,
                    from,
                    to: event.at,
                }));
            }
            Action::Exit(status) if self.process == Some(event.process) => _ = self.status.get_or_insert(status),
            _ => {}
        }
    }

    /// The `exec` that the probes did not see.
    fn beginning(&self, root: NameId) -> Vec<Action> {
        let mut actions = Vec::new();
        let mut name = |path: &Path| {
            let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
            names.fold(root, |parent, name| {
                // The probes' ids are even.
                let id = NameId(2 * actions.len() as u64 + 1);
                actions.push(Action::Name { id, parent, name: Bytes::from(&name) });
                id
            })
        };
        let (folder, cwd) = (name(self.exe.parent().unwrap_or(&self.exe)), name(&self.cwd));
        let object = Object { kind: FileKind::Regular, key: self.program.exe, ctime: Time(0) };
        // So that its made-up key is never taken for that of the file at this path.
        let how = Opening { held: true, unlinked: true, ..Opening::default() };
        actions.push(Action::Open { object, folder, name: Bytes::from(self.exe.file_name().unwrap_or_default()), how });
        actions.push(Action::Exec(Box::new(Program { cwd, ..self.program.clone() })));
        actions
    }
}
