//! From the ring's messages to the record's events.

use std::net::{IpAddr, SocketAddr};

use bytemuck::Pod;
use foldhash::HashMap;
use provtrace_common::calls::kind;
use provtrace_common::wire::{self, Head, Numbers, mark, message, object, part};

use crate::record::{
    Action, Bytes, Event, FileKey, FileKind, NameId, Object, Opening, Operand, Place, Privileged, Program, Region,
    Status,
};
use crate::time::{Clock, Time};

pub enum Decoded {
    Event(Event),
    /// A piece of an event to come.
    Nothing,
    /// One of `wire::loss`, and the number of the call.
    Loss {
        process: u32,
        at: Time,
        cause: u64,
        number: u64,
    },
    Privileged(Privileged),
    /// An event whose pieces did not all arrive.
    Unreadable,
}

/// A string that awaits its event.
#[derive(Default)]
struct Piece {
    text: Vec<u8>,
    anchor: Option<wire::Anchor>,
    /// The text named its own base, as `/proc/self/fd/3/x` does.
    is_under_descriptor: bool,
}

impl Piece {
    fn start_as_in(&mut self, earlier: &Self) {
        if let (Some(anchor), Some(earlier), false) = (&mut self.anchor, earlier.anchor, self.is_under_descriptor) {
            anchor.base = earlier.base;
        }
    }
}

pub struct Decoder {
    clock: Clock,
    pieces: HashMap<u64, [Piece; part::COUNT]>,
}

fn take<T: Pod>(bytes: &[u8]) -> Option<(T, &[u8])> {
    let (value, rest) = bytes.split_at_checked(size_of::<T>())?;
    Some((bytemuck::pod_read_unaligned(value), rest))
}

fn body<T: Pod>(bytes: &[u8]) -> Option<T> {
    Some(take(bytes)?.0)
}

fn with_text<T: Pod>(bytes: &[u8]) -> Option<(T, &[u8])> {
    let (value, rest) = take(bytes)?;
    let (length, text) = take::<u64>(rest)?;
    Some((value, text.get(..length as usize)?))
}

impl Decoder {
    pub fn new(clock: Clock) -> Self {
        Self { clock, pieces: HashMap::default() }
    }

    pub fn decode(&mut self, bytes: &[u8]) -> Decoded {
        self.try_decode(bytes).unwrap_or(Decoded::Unreadable)
    }

    fn try_decode(&mut self, bytes: &[u8]) -> Option<Decoded> {
        let (head, bytes) = take::<Head>(bytes)?;
        let at = self.clock.after_boot(head.at);
        match head.kind {
            message::TEXT => {
                let (place, text) = with_text(bytes)?;
                let piece = self.piece(place)?;
                if head.marks & mark::CONTINUES == 0 {
                    *piece = Piece::default();
                }
                piece.is_under_descriptor = head.marks & mark::UNDER_DESCRIPTOR != 0;
                let skipped = text.iter().take_while(|&&byte| piece.is_under_descriptor && byte == b'/').count();
                piece.text.extend(&text[skipped..]);
            }
            message::ANCHOR => {
                let anchor: wire::Anchor = body(bytes)?;
                self.piece(anchor.text)?.anchor = Some(anchor);
            }
            message::LOSS => {
                let Numbers { first, second, .. } = body(bytes)?;
                return Some(Decoded::Loss { at, process: head.process, cause: first, number: second });
            }
            message::UNFOLLOWED | message::UNFOLLOWED_ENDED => {
                let Numbers { first: pid, second: since, .. } = body(bytes)?;
                let (since, until) =
                    (self.clock.after_boot(since), if head.kind == message::UNFOLLOWED { Time::MAX } else { at });
                return Some(Decoded::Privileged(Privileged { pid: pid as u32, since, until }));
            }
            _ => return Some(Decoded::Event(Event { at, process: head.process, action: self.action(head, bytes)? })),
        }
        Some(Decoded::Nothing)
    }

    fn piece(&mut self, place: wire::Text) -> Option<&mut Piece> {
        self.pieces.entry(place.tag).or_default().get_mut(place.part as usize)
    }

    fn action(&mut self, head: Head, bytes: &[u8]) -> Option<Action> {
        let marked = |mark: u16| head.marks & mark != 0;
        let numbers = || body::<Numbers>(bytes);
        let region = || numbers().map(|it| Region { start: it.first, length: it.second });
        let subject = || body(bytes).map(object_of);
        Some(match head.kind {
            message::START => {
                let start: wire::Start = body(bytes)?;
                Action::Start { pid: start.pid as u32, table: start.table, root: place(start.root) }
            }
            message::FORK => Action::Fork { child: numbers()?.first as u32, pid: numbers()?.second as u32 },
            message::EXEC => {
                Action::Exec(Box::new(self.program(body(bytes)?, marked(mark::SCRIPT), marked(mark::CUT))?))
            }
            message::EXIT => Action::Exit(Status::from_wait(numbers()?.first as i32)),
            message::NAME => {
                let (ids, name) = with_text::<wire::Name>(bytes)?;
                Action::Name { id: NameId(ids.id), parent: NameId(ids.parent), name: Bytes(name.to_vec()) }
            }
            message::ROOT => {
                let wire::Root { id, magic, object } = body(bytes)?;
                let layered = magic == libc::OVERLAYFS_SUPER_MAGIC as u64;
                Action::Root { id: NameId(id), key: key(object), pseudo: object.kind == object::PSEUDO, layered }
            }
            message::MOUNT => {
                let wire::Mount { table, id, root, point } = body(bytes)?;
                Action::Mount { table, id: id as u32, root: NameId(root), point: place(point) }
            }
            message::OPEN => {
                let (open, name) = with_text::<wire::Open>(bytes)?;
                let how = Opening {
                    held: marked(mark::HELD),
                    writable: marked(mark::WRITABLE),
                    created: marked(mark::CREATED),
                    truncated: marked(mark::EMPTIED),
                    unlinked: marked(mark::UNLINKED),
                };
                Action::Open {
                    object: object_of(open.object),
                    folder: NameId(open.folder),
                    name: Bytes(name.to_vec()),
                    how,
                }
            }
            message::READ => Action::Read { object: subject()?, single: marked(mark::SINGLE) },
            message::WRITE => Action::Write { object: subject()?, single: marked(mark::SINGLE) },
            message::TRUNCATE => Action::Truncate { object: subject()?, emptied: marked(mark::EMPTIED) },
            message::BROKEN_PIPE => Action::BrokenPipe(subject()?.key),
            message::LIST => Action::List(subject()?),
            message::METADATA => Action::Metadata(subject()?),
            message::COPY => {
                let wire::Pair { from, to } = body(bytes)?;
                Action::Copy { from: object_of(from), to: object_of(to) }
            }
            message::RETRACT => Action::Retract { began: self.clock.after_boot(numbers()?.first) },
            message::MAP => {
                let wire::Map { start, length, object } = body(bytes)?;
                Action::Map {
                    object: object_of(object),
                    region: Region { start, length },
                    writable: marked(mark::WRITABLE),
                }
            }
            message::PROTECT => Action::Protect(region()?),
            message::REMAP => Action::Remap { from: numbers()?.third, to: region()? },
            message::UNMAP => Action::Unmap(region()?),
            message::PATH_CALL => self.path_call(numbers()?)?,
            message::CONNECT => {
                let (ends, address) = with_text::<wire::Connect>(bytes)?;
                Action::Connect {
                    sends: channel(ends.sends),
                    receives: channel(ends.receives),
                    address: socket_address(ends, address),
                }
            }
            message::ACCEPT => {
                Action::Accept { sends: channel(numbers()?.first), receives: channel(numbers()?.second) }
            }
            _ => return None,
        })
    }

    fn program(&mut self, exec: wire::Exec, is_script: bool, argv_cut: bool) -> Option<Program> {
        let [script, _, arguments, environment, ..] = self.pieces.remove(&exec.tag)?;
        let script = if is_script { Some(*operand(script)?) } else { None };
        Some(Program {
            argv_cut,
            script,
            ..Program::of(key(exec.exe), NameId(exec.cwd), &arguments.text, &environment.text)
        })
    }

    fn path_call(&mut self, Numbers { first: tag, second: kind, third: flags }: Numbers) -> Option<Action> {
        let [mut first, mut second, _, _, early_first, early_second] = self.pieces.remove(&tag)?;
        if kind as u8 == kind::RENAME {
            first.start_as_in(&early_first);
            second.start_as_in(&early_second);
        }
        let target = if kind as u8 == kind::SYMLINK { std::mem::take(&mut second.text) } else { Vec::new() };
        super::calls::by_path(kind as u8, flags as u32, operand(first)?, operand(second), target)
    }
}

fn operand(Piece { text, anchor, .. }: Piece) -> Option<Box<Operand>> {
    let wire::Anchor { table, root, base, file, .. } = anchor?;
    let file = text.is_empty().then(|| key(file));
    Some(Box::new(Operand { table, root: place(root), base: place(base), file, text: Bytes(text) }))
}

fn place(place: wire::Place) -> Place {
    Place { mount: place.mount as u32, name: NameId(place.name) }
}

fn key(object: wire::Object) -> FileKey {
    FileKey { device: object.device, inode: object.inode, generation: object.generation }
}

fn channel(inode: u64) -> FileKey {
    FileKey { inode, ..FileKey::default() }
}

fn object_of(object: wire::Object) -> Object {
    let kind = match object.kind {
        object::REGULAR => FileKind::Regular,
        object::FOLDER => FileKind::Folder,
        object::PIPE | object::NAMED_PIPE => FileKind::Pipe,
        object::SOCKET => FileKind::Socket,
        _ => FileKind::Other,
    };
    Object { kind, key: key(object), ctime: Time(object.ctime as i64) }
}

fn socket_address(ends: wire::Connect, bytes: &[u8]) -> Option<String> {
    let with_port = |host: IpAddr| SocketAddr::new(host.to_canonical(), ends.port as u16).to_string();
    match (ends.family as i32, bytes) {
        (_, []) => None,
        (libc::AF_INET, _) => Some(with_port((*bytes.first_chunk::<4>()?).into())),
        (libc::AF_INET6, _) => Some(with_port((*bytes.first_chunk::<16>()?).into())),
        (_, [0, name @ ..]) => Some(format!("@{}", String::from_utf8_lossy(name).trim_end_matches('\0'))),
        _ => Some(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next()?).into_owned()),
    }
}
