//! The process that answers a run's hooks.

use crate::stage::{Stage, Way};

/// Two turns, the second with a false claim. `hook` prints the reply and who worked it out.
const SESSION: &str = r#"
row() { echo "{\"type\": \"$1\", \"uuid\": \"$(date +%s%N)\", \"sessionId\": \"s\", \"cwd\": \"$PWD\",
    \"timestamp\": \"$(date -u +%FT%T.%3NZ)\", \"message\": {\"role\": \"$1\", \"content\": [{\"type\": \"text\", \"text\": \"$2\"}]}}" |
    tr -d '\n' >>../s.jsonl; echo >>../s.jsonl; sleep ${pause:-0.05}; }
hook() {
    log=$(mktemp -p ..)
    reply=$(echo "{\"hook_event_name\": \"Stop\", \"transcript_path\": \"$HOME/s.jsonl\"}" | "$@" provtrace -v hook 2>"$log")
    grep -q 'whole record is replayed' "$log" && echo "alone $reply" || echo "resident $reply"
}
row user Begin.; sh -c 'echo 1 >a.csv'; row assistant 'Done.'; hook >/dev/null
row user 'Go on.'; sh -c 'echo 2 >b.csv'; row assistant 'I created `b.csv`. I created `c.csv`.'
"#;

const END_RESIDENT: &str = r#"for pid in $(cat /proc/$PPID/task/$PPID/children); do
    [ "$(cat /proc/$pid/comm)" != provtrace-hooks ] || kill -KILL $pid; done; sleep 0.2"#;

fn replies(stage: &Stage, script: &str) -> Vec<(String, String)> {
    std::fs::write(stage.home.join("session.sh"), format!("{SESSION}{script}")).unwrap();
    let printed = stage.printed("$RUN bash ../session.sh");
    printed.lines().map(|line| line.split_once(' ').map(|(who, reply)| (who.into(), reply.into())).unwrap()).collect()
}

#[test]
fn it_answers_a_users_hooks_side_by_side_and_its_socket_is_no_handover() {
    for way in [Way::Sudo { use_pty: false }, Way::Capabilities] {
        let replies = replies(&Stage::new(way), "hook & hook & hook; wait");
        assert_eq!(replies, vec![replies[0].clone(); 3]);
        let (who, reply) = &replies[0];
        assert!(
            who == "resident" && reply.contains("Doesn't match") && reply.contains("c.csv"),
            "{way:?}: {replies:?}"
        );
    }
}

#[test]
fn a_hook_that_cannot_reach_it_gives_the_same_reply() {
    let replies = replies(&Stage::new(Way::Root), &format!("hook; hook unshare --net; {END_RESIDENT}; hook"));
    assert_eq!(replies.iter().map(|(who, _)| who).collect::<Vec<_>>(), ["resident", "alone", "alone"]);
    assert!(replies.iter().all(|(_, reply)| *reply == replies[0].1 && reply.contains("block")), "{replies:?}");
}

#[test]
fn a_hook_hard_on_a_write_waits_for_its_measure() {
    // The shell lives on, so its writes are measured only once they have settled.
    let turn = |prefix| {
        format!("row user 'Go on.'; echo 1 >same.csv; pause=0 row assistant 'I updated `same.csv`.'; hook {prefix}\n")
    };
    let stage = Stage::new(Way::Root);
    std::fs::write(stage.project.join("same.csv"), "1\n").unwrap();
    let replies = replies(&stage, &["", "", "unshare --net"].map(turn).concat());
    assert_eq!(replies.iter().map(|(who, _)| who).collect::<Vec<_>>(), ["resident", "resident", "alone"]);
    assert!(replies.iter().all(|(_, reply)| reply.contains("same bytes as before")), "{replies:?}");
}

#[test]
fn another_process_at_its_address_is_not_believed() {
    // It answers as the resident does when it has no objection.
    let impostor = r#"python3 -c '
import socket, sys
server = socket.socket(socket.AF_UNIX); server.bind("\0" + sys.argv[1][1:]); server.listen(); open("../ready", "w")
hook = server.accept()[0]; open("../reached", "w"); hook.send(bytes([32] + [0] * 35))
while hook.recv(4096): pass' "$address" 2>/dev/null &"#;
    let own_sockets = "$(readlink /proc/$(pgrep -P $PPID -x provtrace-hooks)/fd/* | tr -dc '0-9\\n' | grep .)";
    let address = format!("address=$(grep -wF \"{own_sockets}\" /proc/net/unix | grep -o '@provtrace/.*')");
    let stage = Stage::new(Way::Root);
    let script = format!(
        "{address}\n{END_RESIDENT}\n{impostor}\nuntil [ -e ../ready ]; do kill -0 $! || exit; sleep 0.05; done; hook; wait"
    );
    let (who, reply) = replies(&stage, &script).remove(0);
    assert!(stage.home.join("reached").exists() && who == "alone" && reply.contains("block"), "{who} {reply}");
}
