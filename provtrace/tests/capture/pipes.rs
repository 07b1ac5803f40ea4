//! Pipes, sockets and connections.

use std::fs;
use std::io::{IoSlice, IoSliceMut, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::IntoRawFd;
use std::os::unix::net::{UnixListener, UnixStream};

use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg};

use crate::stage::{play, play_on};
use crate::sys::*;

/// One child sends a file into `to`, and another saves what comes out of `from`.
fn relay(input: &str, to: i32, from: i32, output: &str) {
    let receiver = spawn(|| fs::write(output, take(from)).unwrap());
    apart(|| put(to, &fs::read(input).unwrap()));
    join(receiver);
}

fn socket_pair() -> (i32, i32) {
    let (one, other) = UnixStream::pair().unwrap();
    (one.into_raw_fd(), other.into_raw_fd())
}

#[test]
fn pipes_named_and_unnamed_carry_lineage() {
    let run = play(|| {
        let (from, to) = pipe();
        relay("a", to, from, "x");
        call!(SYS_mknodat, CWD, text("fifo"), libc::S_IFIFO | 0o600, 0);
        let named = updating("fifo");
        relay("b", named, named, "y");
        fs::remove_file("fifo").unwrap();
    });
    assert_eq!([run.sources("x"), run.sources("y")], ["a", "b"]);
    assert_eq!(run.graph[run.graph.find(&run.workspace.join("fifo")).unwrap()].states, []);
}

#[test]
fn the_two_directions_of_a_socket_pair_stay_apart() {
    let run = play(|| {
        let (one, other) = socket_pair();
        relay("a", one, other, "x");
        relay("b", other, one, "y");
    });
    assert_eq!([run.sources("x"), run.sources("y")], ["a", "b"]);
}

#[test]
fn a_new_pair_knows_nothing_of_the_one_whose_memory_it_has() {
    let run = play(|| {
        for round in 0..20 {
            let (one, other) = socket_pair();
            relay(["a", "b"][round % 2], one, other, &round.to_string());
            call!(SYS_close, one);
            call!(SYS_close, other);
        }
    });
    (0..20).for_each(|round| assert_eq!(run.sources(round.to_string()), ["a", "b"][round % 2]));
}

#[test]
fn connections_within_the_tree_carry_lineage() {
    fn serve(mut client: impl Read, output: &str) {
        let mut bytes = Vec::new();
        client.read_to_end(&mut bytes).unwrap();
        fs::write(output, bytes).unwrap();
    }
    let run = play(|| {
        let (unix, tcp) = (UnixListener::bind("../socket").unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
        // Each client is gone before its connection is accepted.
        apart(|| UnixStream::connect("../socket").unwrap().write_all(&fs::read("a").unwrap()).unwrap());
        apart(|| TcpStream::connect(tcp.local_addr().unwrap()).unwrap().write_all(&fs::read("b").unwrap()).unwrap());
        apart(|| serve(unix.accept().unwrap().0, "x"));
        apart(|| serve(tcp.accept().unwrap().0, "y"));
    });
    assert_eq!([run.sources("x"), run.sources("y")], ["a", "b"]);
    assert_eq!(run.graph.connections.iter().map(|it| it.inside).collect::<Vec<_>>(), [true, true]);
}

#[test]
fn a_connection_to_the_outside_is_named_and_is_no_gap() {
    let mut listeners = None;
    let run = play_on(
        |stage| {
            let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
            stage.recorder().env("SERVER", tcp.local_addr().unwrap().to_string());
            listeners = Some((UnixListener::bind(stage.workspace.with_file_name("daemon.sock")).unwrap(), tcp));
        },
        || {
            UnixStream::connect("../daemon.sock").unwrap();
            TcpStream::connect(std::env::var("SERVER").unwrap()).unwrap();
        },
    )
    .complete();
    let seen: Vec<_> = run.graph.connections.iter().map(|it| (it.address.clone(), it.inside)).collect();
    let (path, port) = (run.workspace.with_file_name("daemon.sock"), listeners.unwrap().1.local_addr().unwrap());
    assert_eq!(seen, [(path.display().to_string(), false), (port.to_string(), false)]);
}

#[test]
fn a_passed_descriptor_is_the_same_file() {
    let run = play(|| {
        let (one, other) = socket_pair();
        apart(|| {
            let rights = [creating("out")];
            sendmsg::<()>(one, &[IoSlice::new(b"fd")], &[ControlMessage::ScmRights(&rights)], MsgFlags::empty(), None)
                .unwrap();
        });
        let (mut bytes, mut space) = ([0; 2], nix::cmsg_space!(i32));
        let mut parts = [IoSliceMut::new(&mut bytes)];
        let message = recvmsg::<()>(other, &mut parts, Some(&mut space), MsgFlags::empty()).unwrap();
        let Some(ControlMessageOwned::ScmRights(rights)) = message.cmsgs().unwrap().next() else {
            panic!("no descriptor")
        };
        put(rights[0], &fs::read("a").unwrap());
    });
    assert_eq!(run.sources("out"), "a");
}

#[test]
fn a_write_to_a_closed_pipe_is_noted() {
    let run = play(|| {
        let (from, to) = pipe();
        call!(SYS_close, from);
        fs::write("out", "x").unwrap();
        assert!(attempt(libc::SYS_write, &[to.into(), text("xy"), 2]) < 0);
    });
    assert!(run.writer("out").broken_pipe.is_some());
    assert_eq!(run.graph.processes().filter(|(_, process)| process.broken_pipe.is_some()).count(), 1);
}

#[test]
fn a_job_server_carries_nothing() {
    let run = play(|| {
        let (from, to) = pipe();
        put(to, b"+");
        for (input, output) in [("a", "x"), ("b", "y")] {
            apart(|| {
                let token = take(from);
                fs::write(output, fs::read(input).unwrap()).unwrap();
                put(to, &token);
            });
        }
    });
    assert_eq!([run.sources("x"), run.sources("y")], ["a", "b"]);
}

#[test]
fn a_pipe_that_passes_data_after_single_bytes_is_no_job_server() {
    let run = play(|| {
        let (from, to) = pipe();
        put(to, b"+");
        put(to, &take(from));
        take(from);
        relay("a", to, from, "out");
    });
    assert_eq!(run.sources("out"), "a");
}

#[test]
fn a_reader_never_seems_to_come_before_its_writer() {
    let run = play(|| {
        let (from, to) = pipe();
        // More than the pipe holds, so this write never returns.
        let writer = spawn(|| put(to, &fs::read("a").unwrap().repeat(100_000)));
        apart(|| fs::write("out", take(from)).unwrap());
        call!(SYS_kill, writer, libc::SIGKILL);
        status_of(writer);
    });
    assert_eq!(run.sources("out"), "a");
}

#[test]
fn a_socket_that_comes_and_goes_is_no_change() {
    let run = play(|| {
        UnixListener::bind("socket").unwrap();
        fs::remove_file("socket").unwrap();
    });
    assert_eq!(run.access("socket"), "created deleted");
    assert_eq!(run.graph[run.graph.find(&run.workspace.join("socket")).unwrap()].states, []);
}
