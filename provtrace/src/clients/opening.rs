//! Tells a transcript's format by its content, and has its client read it.

use std::io::{self, BufRead, Cursor, Seek};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use super::claude;
use super::opencode::database;
use super::registration::{Follow, Form, Sign};
use super::registry::CLIENTS;
use crate::input;
use crate::time::Time;
use crate::transcript::{Error, FOREIGN_AFTER, Lines, Origin, Role, Transcript, json, resaved, unreadable};

impl Role {
    /// Whether a client would keep a transcript at this path. Only its content can confirm that.
    pub fn of(path: &Path) -> Option<Self> {
        CLIENTS.iter().find_map(|client| (client.role_of)(path))
    }
}

pub(super) trait Source: BufRead + Seek {}

impl<T: BufRead + Seek> Source for T {}

impl Transcript {
    /// Streams a transcript, and the files of its subagents if they lie beside it. A database gives its newest session.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut input = input::open(path).map_err(unreadable(path))?;
        if input.rewind().is_ok() { Self::read(path, &mut input, Origin::File) } else { Self::from_pipe(path, input) }
    }

    /// `name` stands for it in messages.
    pub fn from_pipe(name: &Path, input: impl BufRead) -> Result<Self, Error> {
        Self::read(name, &mut resaved::from_pipe(input).map_err(unreadable(name))?, Origin::Stream)
    }

    /// Like `open`, but a database gives each session that was active after `since` in a folder that `is_wanted`.
    pub fn open_all(path: &Path, since: Time, is_wanted: &dyn Fn(&Path) -> bool) -> Result<Vec<Self>, Error> {
        match database::owning(path) {
            Some(path) => database::sessions(&path, since, usize::MAX, &|_, folder| is_wanted(folder)),
            None => Ok(vec![Self::open(path)?]),
        }
    }

    /// One session of a database, which holds many. `None` for any other file.
    pub(crate) fn open_session(path: &Path, id: &str) -> Option<Result<Self, Error>> {
        let found = database::sessions(&database::owning(path)?, Time::MIN, 1, &|other, _| other == id);
        Some(found.and_then(|mut found| found.pop().ok_or_else(|| Error::Empty { path: path.to_owned() })))
    }

    /// Reads a transcript that is already in memory; `name` stands for it in messages.
    pub fn parse(name: &Path, text: &(impl AsRef<[u8]> + ?Sized)) -> Result<Self, Error> {
        Self::read(name, &mut Cursor::new(text.as_ref()), Origin::Stream)
    }

    fn read(path: &Path, input: &mut dyn Source, origin: Origin) -> Result<Self, Error> {
        let of_copy = if origin == Origin::Stream { origin } else { Origin::Copy };
        // Rows are read again by their offsets, so only UTF-8 can be read where it lies.
        let marked = Encoding::for_bom(input.fill_buf().map_err(unreadable(path))?);
        if marked.is_some_and(|(encoding, _)| encoding != UTF_8) {
            return Self::read(path, &mut resaved::from_utf16(input).map_err(unreadable(path))?, of_copy);
        }
        // What nothing recognises goes to Claude Code's reader, whose first rows vary most.
        let reader = |found: Found| if let Found::Form(form, _) = found { form.read } else { claude::read };
        match recognise(input).map_err(unreadable(path))? {
            Found::Reflowed => {
                let mut copy = resaved::reflowed(input).map_err(unreadable(path))?;
                reader(recognise(&mut copy).map_err(unreadable(path))?)(path, &mut copy, of_copy)
            }
            found => reader(found)(path, input, origin),
        }
    }
}

/// `None` unless the input is of a form that can be read as it grows. Rewinds it.
pub(super) fn follower_of(input: &mut dyn Source) -> io::Result<Option<Follow>> {
    Ok(if let Found::Form(_, follow) = recognise(input)? { follow } else { None })
}

enum Found {
    Form(&'static Form, Option<Follow>),
    /// Rows of some form, but not one to a line.
    Reflowed,
    Nothing,
}

/// Rewinds the input.
fn recognise(input: &mut dyn Source) -> io::Result<Found> {
    let form_with = |fits: &dyn Fn(&Sign) -> bool| {
        CLIENTS.iter().find_map(|client| {
            let place = client.forms.iter().position(|form| fits(&form.sign))?;
            Some(Found::Form(&client.forms[place], client.follow.filter(|_| place == 0)))
        })
    };
    let start = input.fill_buf()?;
    if let Some(found) = form_with(&|sign| matches!(sign, Sign::Magic(magic) if start.starts_with(magic))) {
        return Ok(found);
    }
    let mut found = None;
    json::each_item(&mut *input, |_, item| {
        found = form_with(&|sign| matches!(sign, Sign::Item(fits) if fits(item)));
        false
    })?;
    input.rewind()?;
    let mut lines = Lines::new(&mut *input);
    for number in 0..FOREIGN_AFTER {
        if found.is_some() {
            break;
        }
        let Some((_, line)) = lines.next_line()? else { break };
        found = if number == 0 && resaved::needs_reflow(line) {
            Some(Found::Reflowed)
        } else {
            let row = json::parse(line);
            form_with(&|sign| matches!(sign, Sign::Row(fits) if fits(&row)))
        };
    }
    input.rewind()?;
    Ok(found.unwrap_or(Found::Nothing))
}
