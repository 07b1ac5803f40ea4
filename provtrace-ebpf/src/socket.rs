//! Sockets: each direction is a channel whose key both ends compute alike.

use provtrace_common::blank;
use provtrace_common::layout::{ABSENT, Field};
use provtrace_common::wire::{Connect, message};

use crate::emit::{Code, Outcome, SENT, code, outcome, send_numbers, send_text};
use crate::file::Direction;
use crate::kernel::{Address, Memory, now};
use crate::maps::{filled, hash};
use crate::tree::member;

const AF_UNIX: u16 = 1;
const AF_INET: u16 = 2;
const AF_INET6: u16 = 10;
const SOCK_DGRAM: u16 = 2;
const S_IFSOCK: u16 = 0o14;

#[inline(always)]
fn sock_of(file: Address) -> Address {
    file.follow(Field::FilePrivate).follow(Field::SocketSock)
}

#[inline(always)]
fn remote_port(sock: Address) -> u16 {
    u16::from_be(sock.get(Field::SockRemotePort))
}

/// The key of one direction of a socket, or zero if it leads to no other process.
#[inline(always)]
pub fn channel(file: Address, direction: Direction) -> u64 {
    let sock = sock_of(file);
    let (near, far, network) = match sock.get(Field::SockFamily) {
        AF_UNIX => (sock.0, sock.get(Field::UnixPeer), 0),
        AF_INET | AF_INET6 => {
            (sock.get::<u16>(Field::SockLocalPort).into(), remote_port(sock).into(), sock.get(Field::SockNet))
        }
        _ => return 0,
    };
    let (from, to) = if direction == Direction::Out { (near, far) } else { (far, near) };
    if far == 0 { 0 } else { hash([from, to, network]) }
}

#[inline(always)]
fn is_socket(file: Address) -> bool {
    file.follow(Field::FileInode).get::<u16>(Field::InodeMode) >> 12 == S_IFSOCK
}

/// Reports one end of a new pair or connection. Its keys may have been another's before.
#[inline(always)]
pub fn connected(file: Address) -> Outcome {
    outcome(report_connection(file.0))
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn report_connection(file: u64) -> Code {
    let file = Address(file);
    let (sends, receives, sock) = (channel(file, Direction::Out), channel(file, Direction::In), sock_of(file));
    if sends == 0 || !is_socket(file) {
        return SENT;
    }
    let family: u16 = sock.get(Field::SockFamily);
    let (address, length) = match family {
        // Datagrams go to loggers and name servers, which do no work on the sender's files.
        _ if file.follow(Field::FilePrivate).get::<u16>(Field::SocketType) == SOCK_DGRAM => (sock, 0),
        AF_INET => (sock.at(Field::SockRemoteAddress), 4),
        AF_INET6 if filled(blank::offset(Field::SockRemoteAddress6)) as u32 != ABSENT => {
            (sock.at(Field::SockRemoteAddress6), 16)
        }
        AF_UNIX => {
            let address = sock.follow(Field::UnixPeer).follow(Field::UnixAddress);
            let length = address.get::<u32>(Field::UnixAddressLength).saturating_sub(2);
            (address.at(Field::UnixAddressName).plus(2), length.into())
        }
        _ => (sock, 0),
    };
    let body = || Connect { sends, receives, family: family.into(), port: remote_port(sock).into() };
    code(|| {
        send_text::<_, 112>(message::CONNECT, 0, body, |to| {
            Ok(Memory::Kernel.copy(to, address.0, length).unwrap_or(0))
        })?;
        // A process that reuses a key within one span of time must not find its first write taken for a repeat.
        if let Some(member) = member() {
            member.inputs = now();
        }
        Ok(())
    })
}

#[inline(always)]
pub fn accepted(file: Address) -> Outcome {
    outcome(report_accept(file.0))
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn report_accept(file: u64) -> Code {
    let receives = channel(Address(file), Direction::In);
    if receives == 0 || !is_socket(Address(file)) {
        return SENT;
    }
    code(|| send_numbers(message::ACCEPT, channel(Address(file), Direction::Out), receives, 0))
}
