//! OpenCode keeps every session of every project in one SQLite database, which is only ever read here.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Result, Row};
use serde_json::Value;

use super::{messages, parts};
use crate::time::Time;
use crate::transcript::builder::Builder;
use crate::transcript::{Client, Error, LINE_LIMIT, Origin, Transcript, json, unreadable};

/// The tables of one release. A database that has been upgraded has both, and a session may be in both.
struct Schema {
    sessions: &'static str,
    messages: &'static str,
    read_session: fn(&Connection, &str, &mut Builder) -> Result<()>,
}

const SCHEMAS: [Schema; 2] = [
    Schema { sessions: "session_v2", messages: "session_message", read_session: read_whole_messages },
    Schema { sessions: "session", messages: "message", read_session: read_parts },
];

const ROOTS: &str = "SELECT id, directory, time_updated FROM $sessions WHERE parent_id IS NULL
    AND (time_updated >= ?1 OR id IN (SELECT session_id FROM $messages WHERE time_updated >= ?1))
    AND id IN (SELECT session_id FROM $messages)";
const FAMILY: &str = "WITH RECURSIVE family(id) AS
    (SELECT ?1 UNION SELECT child.id FROM $sessions AS child JOIN family ON child.parent_id = family.id)
    SELECT id FROM family";
const WHOLE_MESSAGES: &str = "SELECT id, iif(octet_length(data) <= ?2, data, NULL), type FROM session_message
    WHERE session_id = ?1 ORDER BY seq";
const MESSAGES: &str = "SELECT id, iif(octet_length(data) <= ?2, data, NULL) FROM message
    WHERE session_id = ?1 ORDER BY time_created, id";
const PARTS: &str = "SELECT id, iif(octet_length(data) <= ?2, data, NULL) FROM part WHERE message_id = ?1 ORDER BY id";

/// The database that a file belongs to. Most writes go to its write-ahead log.
pub fn owning(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?;
    let name = name.strip_suffix("-wal").unwrap_or(name);
    (name.starts_with("opencode") && name.ends_with(".db")).then(|| path.with_file_name(name))
}

pub fn newest(path: &Path, origin: Origin) -> Result<Transcript, Error> {
    if origin != Origin::File {
        return Err(unreadable(path)(io::Error::other("a database must be given as a file")));
    }
    sessions(path, Time::MIN, 1, &|_, _| true)?.pop().ok_or_else(|| Error::Empty { path: path.to_owned() })
}

/// Given a session's id and its folder.
type IsWanted<'a> = &'a dyn Fn(&str, &Path) -> bool;

/// Up to `most` of the wanted sessions that were active after `since`, newest first.
pub fn sessions(path: &Path, since: Time, most: usize, is_wanted: IsWanted) -> Result<Vec<Transcript>, Error> {
    // SQLite would wait for ever on a named pipe.
    if !path.metadata().map_err(unreadable(path))?.is_file() {
        return Err(unreadable(path)(io::Error::other("it is not a regular file")));
    }
    query(path, since, most, is_wanted).map_err(|error| io::Error::other(error.to_string())).map_err(unreadable(path))
}

fn query(path: &Path, since: Time, most: usize, is_wanted: IsWanted) -> anyhow::Result<Vec<Transcript>> {
    let database = open(path)?;
    let (mut roots, mut is_known) = (Vec::new(), false);
    for schema in &SCHEMAS {
        if database.table_exists(None, schema.sessions)? && database.table_exists(None, schema.messages)? {
            let root =
                |row: &Row| Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?, row.get::<_, i64>(2)?, schema));
            roots.extend(
                database
                    .prepare(&schema.fill(ROOTS))?
                    .query_map([since.0 / 1_000_000], root)?
                    .collect::<Result<Vec<_>>>()?,
            );
            is_known = true;
        }
    }
    anyhow::ensure!(is_known, "its tables are those of no OpenCode that this provtrace knows");
    roots.sort_by_key(|&(.., updated, _)| std::cmp::Reverse(updated));
    let mut seen = foldhash::HashSet::default();
    let wanted = roots.iter().filter(|(id, folder, ..)| is_wanted(id, Path::new(folder)) && seen.insert(id));
    wanted.take(most).map(|(id, folder, _, schema)| schema.read(&database, path, id, folder)).collect()
}

fn open(path: &Path) -> Result<Connection> {
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    // With no log nobody has it open, and SQLite would make one even to read.
    let option = if Path::new(&log).exists() { "mode=ro" } else { "immutable=1" };
    let escaped: String = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let database = Connection::open_with_flags(format!("file:{escaped}?{option}"), flags)?;
    // A database may come from anyone, and a view can compute for ever.
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    Ok(database)
}

impl Schema {
    fn fill(&self, query: &str) -> String {
        query.replace("$sessions", self.sessions).replace("$messages", self.messages)
    }

    fn read(&self, database: &Connection, path: &Path, root: &str, folder: &str) -> anyhow::Result<Transcript> {
        let mut out = Builder::new(Client::OpenCode, path);
        out.name_session(Some(root));
        out.change_folder(Some(folder));
        let mut family = database.prepare(&self.fill(FAMILY))?;
        for session in family.query_map([root], |row| row.get(0))?.collect::<Result<Vec<String>>>()? {
            out.enter(if session == root { "" } else { &session });
            (self.read_session)(database, &session, &mut out)?;
        }
        Ok(out.finish()?)
    }
}

fn read_parts(database: &Connection, session: &str, out: &mut Builder) -> Result<()> {
    let (mut messages, mut parts) = (database.prepare_cached(MESSAGES)?, database.prepare_cached(PARTS)?);
    let mut messages = messages.query((session, LINE_LIMIT as i64))?;
    while let Some(row) = messages.next()? {
        let id: String = row.get(0)?;
        let Some(message) = data(row, out) else { continue };
        parts::take_message(out, &id, &message);
        let mut parts = parts.query((&id, LINE_LIMIT as i64))?;
        while let Some(row) = parts.next()? {
            if let Some(part) = data(row, out) {
                parts::take_part(out, &message, &part);
            }
        }
    }
    Ok(())
}

fn read_whole_messages(database: &Connection, session: &str, out: &mut Builder) -> Result<()> {
    let mut rows = database.prepare_cached(WHOLE_MESSAGES)?;
    let mut rows = rows.query((session, LINE_LIMIT as i64))?;
    while let Some(row) = rows.next()? {
        if let Some(message) = data(row, out) {
            messages::take(out, &row.get::<_, String>(0)?, &row.get::<_, String>(2)?, &message);
        }
    }
    Ok(())
}

fn data(row: &Row<'_>, out: &mut Builder) -> Option<Value> {
    let value = row.get_ref(1).ok().and_then(|data| data.as_bytes().ok()).map(json::parse).filter(Value::is_object);
    out.transcript.skipped.malformed += usize::from(value.is_none());
    value
}
