//! Pipes, sockets and connections.

use foldhash::{HashMap, HashSet};

use super::Replay;
use crate::graph::{Channel, ChannelId, Connection, Node, ProcessId};
use crate::record::store::resident_address;
use crate::record::{FileKey, FileKind, Object};

#[derive(Default)]
pub(super) struct Channels {
    by_key: HashMap<FileKey, ChannelId>,
    /// Who has read a single byte from which pipe.
    token_takers: HashSet<(ChannelId, ProcessId)>,
    /// Connections of which the tree has shown one end, by the channel from the end that connects.
    half_open: HashMap<ChannelId, End>,
    /// For each of the graph's connections, the channel on which it sends.
    connections: Vec<ChannelId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Connecting,
    Accepting,
}

impl Replay {
    pub(super) fn channel(&mut self, object: Object) -> ChannelId {
        let known = self.channels.by_key.get(&object.key).copied();
        known.unwrap_or_else(|| self.add_channel(object.key, object.kind == FileKind::Socket))
    }

    pub(super) fn took_one_byte(&mut self, process: ProcessId, channel: ChannelId) {
        self.channels.token_takers.insert((channel, process));
    }

    /// Only a job server's client puts a byte back into the pipe that it took one from, and none writes more.
    pub(super) fn gave_bytes(&mut self, process: ProcessId, channel: ChannelId, single: bool) {
        let passes_tokens = &mut self.graph.channels[channel.index()].passes_tokens;
        *passes_tokens = single && (*passes_tokens || self.channels.token_takers.contains(&(channel, process)));
    }

    /// `keys` are the direction away from the end that connects, then the one back.
    pub(super) fn connect(&mut self, process: ProcessId, keys: [FileKey; 2], address: Option<String>) {
        let Some(address) = address else {
            return keys.into_iter().for_each(|key| _ = self.add_channel(key, true));
        };
        let channel = self.show_end(keys, End::Connecting);
        // A hook hands no work over by asking for its verdict.
        if address.strip_prefix('@').is_some_and(|name| name == resident_address(self.graph.header.started)) {
            return;
        }
        self.channels.connections.push(channel);
        self.graph.connections.push(Connection { at: self.now, process, address, inside: false });
    }

    pub(super) fn accept(&mut self, keys: [FileKey; 2]) {
        self.show_end(keys, End::Accepting);
    }

    /// Either end may be reported first. That one starts fresh channels, since keys are used again.
    fn show_end(&mut self, keys: [FileKey; 2], end: End) -> ChannelId {
        if let Some(&known) = self.channels.by_key.get(&keys[0])
            && self.channels.half_open.get(&known).is_some_and(|&shown| shown != end)
        {
            self.channels.half_open.remove(&known);
            return known;
        }
        let [fresh, _] = keys.map(|key| self.add_channel(key, true));
        self.channels.half_open.insert(fresh, end);
        fresh
    }

    pub(super) fn close_connections(&mut self) {
        for (index, &channel) in self.channels.connections.iter().enumerate() {
            let was_read = self.graph.steps_from(Node::Channel(channel)).next().is_some();
            self.graph.connections[index].inside = was_read || !self.channels.half_open.contains_key(&channel);
        }
    }

    fn add_channel(&mut self, key: FileKey, is_socket: bool) -> ChannelId {
        let id = ChannelId(self.graph.channels.len() as u32);
        let node = self.graph.flows.add_node(Node::Channel(id));
        self.graph.channels.push(Channel { is_socket, passes_tokens: false, node });
        self.channels.by_key.insert(key, id);
        id
    }
}
