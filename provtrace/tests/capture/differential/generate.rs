//! Draws a program from a seed, a step at a time, beside the model that says what each step does.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use libc::{O_APPEND, O_CREAT, O_DIRECTORY, O_EXCL, O_RDONLY, O_RDWR, O_TMPFILE, O_TRUNC, O_WRONLY};

use super::model::{Model, Process, Refusal};
use super::program::{At, Program, SLOTS, Step};

const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];
const OPENINGS: [i32; 10] = [
    O_RDONLY,
    O_RDONLY,
    O_RDWR,
    O_RDWR | O_CREAT,
    O_RDWR | O_CREAT | O_EXCL,
    O_RDWR | O_TRUNC,
    O_WRONLY | O_CREAT | O_TRUNC,
    O_WRONLY | O_CREAT | O_APPEND,
    O_RDONLY | O_DIRECTORY,
    O_RDWR | O_TMPFILE,
];

pub fn generate(seed: u64) -> (Program, Model) {
    let mut author = Author { rng: Rng::with_seed(seed), model: Model::new() };
    (author.program(Process::default(), 0), author.model)
}

struct Author {
    rng: Rng,
    model: Model,
}

impl Author {
    fn program(&mut self, mut process: Process, depth: usize) -> Program {
        let (mut program, length) = (Program::new(), self.rng.usize(2..20 >> depth));
        while program.len() < length {
            if depth < 2 && self.rng.usize(..6) == 0 {
                program.push((Step::Fork(self.program(process.clone(), depth + 1)), true));
                continue;
            }
            let step = self.step(&process);
            match self.model.apply(&mut process, &step) {
                Ok(()) => program.push((step, true)),
                // Most steps that are drawn fail, so few of those are kept.
                Err(Refusal::Fails) if self.rng.usize(..12) == 0 => program.push((step, false)),
                Err(_) => {}
            }
        }
        program
    }

    fn step(&mut self, process: &Process) -> Step {
        let (slot, other, form) = (self.rng.usize(..SLOTS), self.rng.usize(..SLOTS), self.rng.usize(..4));
        let (at, to, path) = (self.at(process), self.at(process), self.path(process.cwd));
        let (either, length) = (self.rng.bool(), form / 2 * 3);
        match self.rng.usize(..64) {
            0..10 => Step::Open { slot, at, flags: OPENINGS[self.rng.usize(..OPENINGS.len())] },
            10 => Step::Close(slot),
            11 => Step::Dup { from: slot, to: other },
            12..20 => Step::Read { slot, form },
            20..28 => Step::Write { slot, form },
            28..40 => Step::Copy { from: slot, to: other, form },
            40..43 => Step::Map { slot, shared: either },
            43..45 => Step::Resize { slot, length },
            45 => Step::Truncate { path, length },
            46..51 => Step::Rename { from: at, to, flags: [0, 0, libc::RENAME_EXCHANGE, libc::RENAME_NOREPLACE][form] },
            51..53 => Step::Link { from: at, to, follow: either },
            53..55 => Step::LinkOpen { slot, to },
            55..57 => Step::Symlink { target: path, at },
            57 => Step::Unlink(at),
            58 => Step::Mkdir(at),
            59..61 => Step::Rmdir(at),
            61 if either => Step::Chmod(at),
            61 => Step::Chdir(path),
            62 => Step::Send,
            _ => Step::Receive,
        }
    }

    fn at(&mut self, process: &Process) -> At {
        let slot = self.rng.usize(..SLOTS);
        match process.slots[slot].filter(|open| self.model.tree.is_folder(open.node)) {
            Some(open) => At(Some(slot), self.path(open.node)),
            None => At(None, self.path(process.cwd)),
        }
    }

    /// A name that exists, or one just below it, spelled from the top or from a folder.
    fn path(&mut self, from: usize) -> PathBuf {
        let names = &self.model.tree.names;
        let mut path = names.keys().nth(self.rng.usize(..names.len())).unwrap().clone();
        let is_plain_file = self.model.tree.is_file(names[&path]);
        if path == Path::new("/") || self.rng.usize(..if is_plain_file { 12 } else { 2 }) == 0 {
            path.push(NAMES[self.rng.usize(..NAMES.len())]);
        }
        let Some(from) = self.model.tree.names_of(from).pop().filter(|_| self.rng.usize(..4) > 0) else { return path };
        let (up, shared) = from.ancestors().enumerate().find(|(_, it)| path.parent().unwrap().starts_with(it)).unwrap();
        Path::new(&"../".repeat(up)).join(path.strip_prefix(shared).unwrap())
    }
}
