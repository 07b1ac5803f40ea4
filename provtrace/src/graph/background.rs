//! Notices a client whose session goes on where the record cannot follow.

use std::cell::LazyCell;
use std::ffi::OsStr;
use std::path::Path;

use foldhash::HashMap;

use super::{Graph, Image, Process};
use crate::clients::{Registration, started_as};
use crate::record::Gap;
use crate::time::Time;

const KIND: &str = "background_session";

impl Graph {
    /// A client may hand its work to a daemon of its own outside the tree, or outlive the record, as a daemon that it
    /// starts does.
    pub(super) fn background_gaps(&self) -> Vec<Gap> {
        let programs = LazyCell::new(|| -> HashMap<&Path, &Registration> {
            self.processes().filter_map(|(_, it)| Some((it.image.exe.as_path(), called(&it.image)?))).collect()
        });
        // A client starts its daemon by the path of its file, which may be named by a version.
        let client_of = |process: &Process| {
            let by_path = || programs.get(Path::new(process.image.argv.first()?)).copied();
            called(&process.image).or_else(|| scripted(&process.image)).or_else(by_path)
        };
        let gap = |detail, from| Gap { kind: KIND.to_owned(), detail, count: 1, from, to: Time::MAX };

        let handed_over = self.connections.iter().filter(|it| !it.inside).find_map(|connection| {
            let process = &self[connection.process];
            let client =
                client_of(process).filter(|it| (it.is_own_daemon)(&process.image.argv, &connection.address))?;
            Some(gap(
                format!("{} reached its background daemon, whose work is not recorded", client.name),
                connection.at,
            ))
        });
        let has_command_exited = self.end.is_some() && self.processes.first().is_some_and(|it| it.ended.is_some());
        let mut survivors = self.processes().filter(|(_, it)| has_command_exited && it.execed && it.ended.is_none());
        let outlived = survivors.find_map(|(_, process)| {
            let (name, pid) = (client_of(process)?.name, process.pid);
            Some(gap(format!("{name} went on in the background (pid {pid}) after the record closed"), self.last))
        });
        handed_over.into_iter().chain(outlived).collect()
    }
}

/// By the name that it was given, since a client's file also serves as its sandbox and its search tool.
fn called(image: &Image) -> Option<&'static Registration> {
    named(image.argv.first()?)
}

fn scripted(image: &Image) -> Option<&'static Registration> {
    let mut words = image.argv.iter().skip(1).filter(|_| image.exe.ends_with("node"));
    named(words.find(|word| !word.as_encoded_bytes().starts_with(b"-"))?)
}

fn named(program: &OsStr) -> Option<&'static Registration> {
    let name = Path::new(program).file_name()?.to_str()?;
    started_as(name.trim_start_matches('.').trim_end_matches(".exe").trim_end_matches(".js"))
}

#[cfg(test)]
mod tests {
    use crate::graph::testing::Scene;

    const SOCKET: &str = "/tmp/cc-daemon-1000/0a1b2c3d/control.sock";

    fn details(scene: &Scene) -> Vec<String> {
        scene.graph().gaps.into_iter().map(|gap| gap.detail).collect()
    }

    #[test]
    fn only_a_clients_own_daemon_makes_a_gap() {
        for (line, address, is_gap) in [
            ("claude --bg fix", SOCKET, true),
            ("claude -p fix", "127.0.0.1:8080", false),
            ("claude", "/run/user/1000/bus", false),
            ("nc -U", SOCKET, false),
            ("codex", "/tmp/codex-daemon-1000/2c0ce992", true),
            ("opencode run --attach http://localhost:4096 fix", "127.0.0.1:4096", true),
            ("opencode run attach the file", "127.0.0.1:4096", false),
        ] {
            let mut scene = Scene::new();
            let client = scene.spawn(Scene::ROOT, &Vec::from_iter(line.split(' ')));
            scene.connect(client, address).exit(client, 0);
            assert_eq!(details(&scene).len(), usize::from(is_gap), "{line}: {address}");
        }
    }

    #[test]
    fn only_a_client_that_outlives_the_record_makes_a_gap() {
        for (line, is_gap) in [
            ("/opt/bin/claude.exe daemon run", true),
            ("node --no-warnings /opt/bin/gemini -p fix", true),
            ("codex-linux-sandbox -- sleep 9", false),
            ("python3 claude.py", false),
            ("node server.js", false),
        ] {
            let mut scene = Scene::new();
            scene.spawn(Scene::ROOT, &Vec::from_iter(line.split(' ')));
            scene.exit(Scene::ROOT, 0);
            assert_eq!(details(&scene).len(), usize::from(is_gap), "{line}");
        }
    }
}
