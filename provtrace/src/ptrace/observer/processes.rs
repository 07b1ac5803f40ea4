//! Who is in the tree: the start, fork, exec and exit.

use nix::errno::Errno;

use super::procfs::{Link, Procfs};
use super::state::{Observer, Process, Thread};
use crate::ptrace::stream::Outlet;
use crate::ptrace::tracee::Tracee;
use crate::record::{Action, FileKey, Opening, Operand, Program, Status};
use crate::time::Clock;

/// As much of the arguments as the probes keep, and of the environment as they search.
const BLOCK_BYTES: usize = 256 << 10;

impl Observer {
    pub fn start(command: Tracee, clock: Clock, outlet: Outlet) -> nix::Result<Self> {
        let pid = command.0 as u32;
        let (threads, processes, early, files, names, mounts, repeats, sockets) = Default::default();
        let (procfs, tracee) = (Procfs::open()?, command);
        let mut observer = Self {
            outlet,
            clock,
            procfs,
            tracee,
            pid,
            threads,
            processes,
            early,
            files,
            names,
            mounts,
            repeats,
            sockets,
        };
        observer.threads.insert(command, Thread { pid, view: None });
        let view = observer.view()?;
        observer.process().born = observer.report(Action::Start { pid, table: view.table, root: view.root });
        observer.outlet.flush();
        Ok(observer)
    }

    /// Makes this the stopped thread.
    pub fn turn_to(&mut self, tracee: Tracee) {
        if !self.threads.contains_key(&tracee) {
            self.adopt(tracee);
        }
        (self.tracee, self.pid) = (tracee, self.threads[&tracee].pid);
    }

    /// A new thread may stop before its parent does, and the parent may be killed before it says so.
    fn adopt(&mut self, child: Tracee) {
        let status = procfs::process::Process::new(child.0).and_then(|it| it.status()).ok();
        let (pid, parent) = status.map_or((child.0, 0), |status| (status.tgid, status.ppid));
        self.early.insert(child);
        self.threads.insert(child, Thread { pid: pid as u32, view: None });
        if pid == child.0 {
            // With `CLONE_PARENT` that may be outside the tree, and the oldest process has to stand in.
            let oldest = || self.processes.iter().min_by_key(|(_, process)| process.born).map(|(&pid, _)| pid);
            self.pid = Some(parent as u32).filter(|pid| self.processes.contains_key(pid)).or_else(oldest).unwrap_or(0);
            self.tracee = Tracee(self.pid as i32);
            self.report_fork(child);
        }
    }

    pub fn forked(&mut self, child: Tracee) {
        if self.early.remove(&child) {
            return;
        }
        let (is_thread, view) = (child.is_thread_of(self.pid), self.threads[&self.tracee].view.clone());
        self.threads.insert(child, Thread { pid: if is_thread { self.pid } else { child.0 as u32 }, view });
        if !is_thread {
            self.report_fork(child);
        }
    }

    fn report_fork(&mut self, child: Tracee) {
        let pid = child.0 as u32;
        let born = self.report(Action::Fork { child: pid, pid });
        let process = Process { born, has_ring_at_work: false, ..self.process().clone() };
        self.processes.insert(pid, process);
        // A new namespace, and its mounts, may have the numbers of one that is gone.
        let inherited = self.threads.get(&self.tracee).and_then(|thread| thread.view.as_ref());
        let namespace = self.procfs.stat(Link::Named(child, "ns/mnt")).map(|found| found.stx_ino);
        if inherited.is_none_or(|view| Ok(view.namespace) != namespace) {
            self.mounts.may_have_changed();
        }
    }

    /// `former` is the thread that made the call, which has now taken its process's id.
    pub fn execed(&mut self, former: Tracee) {
        if let Some(thread) = self.threads.remove(&former) {
            self.threads.insert(self.tracee, thread);
        }
        self.mind_ring();
        // A new program repeats nothing that the old one did.
        *self.process() = Process { born: self.clock.now(), ..Process::default() };
        match self.program() {
            Ok(program) => _ = self.report(Action::Exec(Box::new(program))),
            Err(_) if self.tracee.other_thread() == Err(Errno::ESRCH) => {}
            Err(_) => self.gap_from_now("unreadable_event", "a program ran that ptrace may not look into"),
        }
    }

    pub fn ended(&mut self, tracee: Tracee, status: Status) {
        let Some(thread) = self.threads.remove(&tracee) else {
            self.early.insert(tracee);
            return;
        };
        // The kernel reports a process's first thread last, with the status of the whole.
        if thread.pid == tracee.0 as u32 {
            self.pid = thread.pid;
            self.mind_ring();
            self.report(Action::Exit(status));
            self.processes.remove(&thread.pid);
        }
    }

    fn program(&mut self) -> nix::Result<Program> {
        let exe = self.file(Link::Named(self.tracee, "exe"))?.ok_or(Errno::ENOEXEC)?;
        self.report_open(exe, Opening { held: true, ..Opening::default() })?;
        let cwd = self.file(Link::Named(self.tracee, "cwd"))?.ok_or(Errno::ENOTDIR)?;
        let mut arguments = self.procfs.read(self.tracee, "cmdline", BLOCK_BYTES as u64 + 1)?;
        let argv_cut = arguments.len() > BLOCK_BYTES;
        arguments.truncate(BLOCK_BYTES);
        let environment = self.procfs.read(self.tracee, "environ", BLOCK_BYTES as u64)?;
        let (script, cwd) = (self.script(exe.object.key, &arguments)?, self.place(cwd)?.name);
        Ok(Program { argv_cut, script, ..Program::of(exe.object.key, cwd, &arguments, &environment) })
    }

    /// The kernel passes a script's name to its interpreter, and notes that name as the one that was asked for.
    fn script(&mut self, exe: FileKey, arguments: &[u8]) -> nix::Result<Option<Operand>> {
        if arguments.split(|&byte| byte == 0).count() <= 2 {
            return Ok(None);
        }
        let notes = self.procfs.read(self.tracee, "auxv", u64::MAX)?;
        // A 32-bit program's are of half the width.
        let wide = notes.as_chunks::<16>().0.iter().map(|pair| bytemuck::cast::<_, [u64; 2]>(*pair));
        let narrow = notes.as_chunks::<8>().0.iter().map(|pair| bytemuck::cast::<_, [u32; 2]>(*pair).map(u64::from));
        let [_, address] = wide.chain(narrow).find(|&[key, _]| key == libc::AT_EXECFN).ok_or(Errno::ENOEXEC)?;
        let asked = self.tracee.read_path(address)?;
        let is_passed = arguments.split(|&byte| byte == 0).skip(1).any(|word| word == asked);
        if !is_passed || self.key_at(libc::AT_FDCWD, &asked) == Ok(exe) {
            return Ok(None);
        }
        self.operand(libc::AT_FDCWD, &asked).map(|script| Some(*script))
    }
}
