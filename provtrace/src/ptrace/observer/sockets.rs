//! Sockets: each direction is a channel whose key both ends must compute alike.
//!
//! TCP's ends know each other by their ports. Nothing that an ordinary user may ask names a Unix socket's peer, so
//! those connections are matched in the order in which they were made.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use foldhash::{HashMap, HashSet};
use nix::errno::Errno;
use nix::sys::socket::{SockaddrLike, SockaddrStorage};

use super::procfs::Link;
use super::state::{Begun, Observer, on_success, then};
use crate::ptrace::calls::Request;
use crate::record::{Action, FileKey, FileKind, Object};
use crate::time::Time;

#[derive(Clone, Copy)]
pub enum Direction {
    In,
    Out,
}

#[derive(Clone, Copy, PartialEq)]
struct Ends {
    sends: FileKey,
    receives: FileKey,
}

/// Sockets are known by their inodes. One that is not known leads to no process of the tree.
#[derive(Default)]
pub struct Sockets {
    ends: HashMap<u64, Ends>,
    /// The address of each Unix socket that the tree has bound.
    bound: HashMap<u64, String>,
    /// For each such address, the connections that have not been accepted.
    waiting: HashMap<String, VecDeque<Ends>>,
    tcp_listeners: HashSet<u16>,
}

impl Sockets {
    pub fn channel(&self, inode: u64, direction: Direction) -> Option<Object> {
        let key = self.ends.get(&inode).map(|ends| match direction {
            Direction::In => ends.receives,
            Direction::Out => ends.sends,
        })?;
        Some(Object { kind: FileKind::Socket, key, ctime: Time(0) })
    }

    /// `scope` tells one connection from another with the same two ends.
    fn between(&self, scope: u64, near: u64, far: u64) -> Ends {
        let key = |from, to| FileKey { inode: self.ends.hasher().hash_one([scope, from, to]), ..FileKey::default() };
        Ends { sends: key(near, far), receives: key(far, near) }
    }

    fn ends_of(&self, inode: u64) -> Ends {
        self.between(0, inode, 0)
    }
}

impl Ends {
    fn reversed(self) -> Self {
        Self { sends: self.receives, receives: self.sends }
    }
}

impl Observer {
    pub(super) fn makes_socket_pair(&mut self, request: Request) -> Begun {
        on_success(move |observer, _| {
            let [one, other]: [i32; 2] = observer.tracee.read(request.address())?;
            let (one, other) = (observer.inode_of(one)?, observer.inode_of(other)?);
            let ends = observer.sockets.ends_of(one);
            observer.sockets.ends.insert(other, ends.reversed());
            observer.report_connection(one, ends, None);
            Ok(())
        })
    }

    /// Only a Unix socket with a path makes a file.
    pub(super) fn binds(&mut self, request: Request) -> Begun {
        let address = self.socket_address(request)?;
        let Some(unix) = address.as_unix_addr().copied() else { return Ok(None) };
        let path = unix.path().map(|path| path.as_os_str().as_encoded_bytes());
        let at = path.map(|path| self.operand(libc::AT_FDCWD, path)).transpose()?;
        let inode = self.inode_of(request.arguments[0] as i32)?;
        on_success(move |observer, _| {
            at.map(|at| observer.report(Action::Make { at, folder: false }));
            if let Some(name) = observer.name_of(&address) {
                observer.sockets.waiting.insert(name.clone(), VecDeque::new());
                observer.sockets.bound.insert(inode, name);
            }
            Ok(())
        })
    }

    pub(super) fn listens(&mut self, request: Request) -> Begun {
        on_success(move |observer, _| {
            let ports = observer.tcp_ports(request.fd())?;
            observer.sockets.tcp_listeners.extend(ports.map(|(local, _)| local));
            Ok(())
        })
    }

    pub(super) fn connects(&mut self, request: Request) -> Begun {
        let (fd, address) = (request.fd(), self.socket_address(request)?);
        // Datagrams go to loggers and name servers, which do no work on the sender's files.
        let Some(name) = self.name_of(&address).filter(|_| !self.sends_datagrams(fd)) else { return Ok(None) };
        let inode = self.inode_of(fd)?;
        let own = self.sockets.ends_of(inode);
        // It may be accepted before this call returns.
        self.sockets.waiting.entry(name.clone()).and_modify(|queue| queue.push_back(own));
        then(move |observer, result| {
            if result < 0 && result != -i64::from(libc::EINPROGRESS) {
                observer.sockets.waiting.entry(name).and_modify(|queue| queue.retain(|ends| *ends != own));
                return Ok(());
            }
            let port = name.rsplit_once(':').and_then(|(_, port)| port.parse().ok());
            let may_be_inside = port.is_some_and(|port| observer.sockets.tcp_listeners.contains(&port));
            let ends = may_be_inside.then(|| observer.tcp_ends(fd)).transpose()?.flatten().unwrap_or(own);
            observer.report_connection(inode, ends, Some(name));
            Ok(())
        })
    }

    pub(super) fn accepts(&mut self, request: Request) -> Begun {
        let listener = self.inode_of(request.arguments[0] as i32)?;
        on_success(move |observer, fd| {
            let (inode, Sockets { bound, waiting, .. }) = (observer.inode_of(fd as i32)?, &mut observer.sockets);
            let known = match bound.get(&listener) {
                Some(name) => waiting.get_mut(name).and_then(VecDeque::pop_front).map(Ends::reversed),
                None => observer.tcp_ends(fd as i32)?,
            };
            let ends = known.unwrap_or_else(|| observer.sockets.ends_of(inode));
            observer.sockets.ends.insert(inode, ends);
            observer.report(Action::Accept { sends: ends.sends, receives: ends.receives });
            Ok(())
        })
    }

    fn report_connection(&mut self, inode: u64, ends: Ends, address: Option<String>) {
        self.sockets.ends.insert(inode, ends);
        // Its keys may have been another's, so the process's first write is no repeat.
        self.process().inputs = self.report(Action::Connect { sends: ends.sends, receives: ends.receives, address });
    }

    fn inode_of(&self, fd: i32) -> nix::Result<u64> {
        Ok(self.procfs.stat(Link::Descriptor(self.tracee, fd))?.stx_ino)
    }

    fn socket_address(&self, request: Request) -> nix::Result<SockaddrStorage> {
        let mut bytes = [0_u64; size_of::<libc::sockaddr_storage>() / 8];
        let length = (request.size() as u32).min(size_of_val(&bytes) as u32);
        self.tracee.read_into(request.address(), &mut bytemuck::bytes_of_mut(&mut bytes)[..length as usize])?;
        // SAFETY: the bytes are aligned, and as many as any address has.
        unsafe { SockaddrStorage::from_raw(bytes.as_ptr().cast(), Some(length)) }.ok_or(Errno::EINVAL)
    }

    /// As the record has it. A path's links are resolved, so that both ends find the same.
    fn name_of(&mut self, address: &SockaddrStorage) -> Option<String> {
        let v4 = address.as_sockaddr_in().map(|&it| std::net::SocketAddr::from(it));
        if let Some(host) = v4.or(address.as_sockaddr_in6().map(|&it| it.into())) {
            return Some(std::net::SocketAddr::new(host.ip().to_canonical(), host.port()).to_string());
        }
        let unix = address.as_unix_addr()?;
        if let Some(name) = unix.as_abstract() {
            return Some(format!("@{}", String::from_utf8_lossy(name).trim_end_matches('\0')));
        }
        // A caller may pass the whole structure, with whatever follows the path's end.
        let path = unix.path()?.as_os_str().as_encoded_bytes().split(|&byte| byte == 0).next()?;
        let (start, must_not_wait) = (Link::Named(self.tracee, "cwd"), self.view().ok()?.may_wait_for_tree);
        let resolved = self.procfs.follow(start, path, must_not_wait, |link| self.procfs.target(link));
        Some(String::from_utf8_lossy(resolved.as_deref().unwrap_or(path)).into_owned())
    }

    fn sends_datagrams(&self, fd: i32) -> bool {
        match &self.procfs.protocol(Link::Descriptor(self.tracee, fd)).unwrap_or_default()[..] {
            // This name is also that of sequenced packets and, before Linux 5.15, of streams.
            b"UNIX" => {
                let rows = procfs::process::Process::new(self.tracee.0).and_then(|it| it.unix()).unwrap_or_default();
                let inode = self.inode_of(fd).ok();
                rows.iter().any(|row| Some(row.inode) == inode && i32::from(row.socket_type) == libc::SOCK_DGRAM)
            }
            name => [&b"UDP"[..], b"PING", b"RAW"].iter().any(|family| name.starts_with(family)),
        }
    }

    fn tcp_ends(&self, fd: i32) -> nix::Result<Option<Ends>> {
        let network = self.procfs.stat(Link::Named(self.tracee, "ns/net"))?.stx_ino;
        Ok(self.tcp_ports(fd)?.map(|(local, remote)| self.sockets.between(network, local.into(), remote.into())))
    }

    /// The local and the remote one. `None` if it is no TCP socket, or has been reset.
    fn tcp_ports(&self, fd: i32) -> nix::Result<Option<(u16, u16)>> {
        let (inode, thread) = (self.inode_of(fd)?, procfs::process::Process::new(self.tracee.0));
        let rows = match &self.procfs.protocol(Link::Descriptor(self.tracee, fd))?[..] {
            b"TCP" => thread.and_then(|it| it.tcp()),
            b"TCPv6" => thread.and_then(|it| it.tcp6()),
            _ => return Ok(None),
        };
        let row = rows.unwrap_or_default().into_iter().find(|row| row.inode == inode);
        Ok(row.map(|row| (row.local_address.port(), row.remote_address.port())))
    }
}
