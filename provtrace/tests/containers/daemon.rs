//! An engine that works outside the tree, as Docker's does. Its client and its server are stand-ins.

use std::io::{Read, Write};
use std::os::unix::net::UnixListener;
use std::process::Command;
use std::{fs, thread};

use crate::project::Project;

const CLIENT: &str = r#"#!/usr/bin/python3
import os, socket, sys
with socket.socket(socket.AF_UNIX) as engine:
    if engine.connect_ex(os.path.expanduser("~/engine.sock")):
        sys.exit("Cannot connect to the Docker daemon")
    engine.sendall(sys.argv[1][0].encode())
    sys.exit(engine.recv(1)[0])
"#;

/// Answers this many requests, each with a status. Every `run` runs the workspace's tests.
fn serve(project: &Project, requests: usize) {
    let (socket, work) = (project.path("home/engine.sock"), project.path("home/work"));
    let listener = UnixListener::bind(&socket).unwrap();
    fs::set_permissions(&socket, std::os::unix::fs::PermissionsExt::from_mode(0o666)).unwrap();
    thread::spawn(move || {
        for mut client in listener.incoming().take(requests).flatten() {
            let mut verb = [0];
            client.read_exact(&mut verb).unwrap();
            let tests = || Command::new("python3").args(["-B", "-m", "unittest"]).current_dir(&work).output().unwrap();
            client.write_all(&[u8::from(verb == *b"r" && !tests().status.success())]).unwrap();
        }
    });
}

#[test]
fn a_client_is_judged_by_its_own_status() {
    let project = Project::new();
    project.put("home/client", CLIENT).succeed(&["sh", "-c", "install ../client ../docker"]);
    let run = |mounts| format!("../docker run {mounts} app python3 -m unittest");
    let (edit, build, mounted) = ("echo '#' >> calc.py", "../docker build -t app .", run("-v \"$(pwd)\":/app -w /app"));

    project.expect(&format!("{mounted} || true"), "cant_check claimed status_hidden");
    serve(&project, 7);
    project.expect(&format!("{edit}; {mounted}"), "matches claimed passed");
    project.expect(&format!("{mounted}; {edit}"), "cant_check proven changed_since");
    project.expect(&format!("{edit}; {build}; {}", run("")), "matches claimed passed");
    project.expect(&format!("{build}; {edit}; {}", run("")), "cant_check claimed other_content");
    project.expect(&format!("sed -i s/+/-/ calc.py; {mounted} || true"), "cant_check claimed status_hidden");
}
