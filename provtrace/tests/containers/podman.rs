//! Rootless Podman, whose containers are part of the tree.

use std::fs;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;

use crate::project::Project;

/// The image is empty but for links into the host's `/usr`. Unlike crun, runc works under any layout of cgroups.
const SET_UP: &str = r#"cd; mkdir -p .config/containers image/usr image/etc image/tmp
printf '[engine]\nruntime="runc"\ncgroup_manager="cgroupfs"\nevents_logger="none"\nlock_type="file"\n' \
    > .config/containers/containers.conf
printf '[storage]\ndriver="vfs"\n' > .config/containers/storage.conf
printf 'FROM localhost/base\nCOPY . /app\nWORKDIR /app\n' > work/Containerfile
for name in bin sbin lib lib64; do ln -s usr/$name image/$name; done"#;
const IMPORT: &str = "tar -C ~/image -c . | podman import -q - base";
const RUN: &str = "podman run --rm --pull=never --network=none -v /usr:/usr:ro";
const TESTS: &str = "python3 -B -m unittest";

struct Podman(Project);

impl Podman {
    fn new() -> Self {
        let podman = Self(Project::new());
        podman.0.succeed(&["sh", "-ec", SET_UP]);
        podman
    }
}

impl Drop for Podman {
    /// Ends the process that holds this user namespace open.
    fn drop(&mut self) {
        let users = fs::read_dir(self.0.path("tmp/user")).into_iter().flatten().flatten();
        let pids = users.filter_map(|user| fs::read_to_string(user.path().join("libpod/tmp/pause.pid")).ok());
        pids.filter_map(|pid| pid.trim().parse().ok()).for_each(|pid| _ = kill(Pid::from_raw(pid), Signal::SIGKILL));
    }
}

#[test]
fn a_run_in_a_mounted_workspace_is_proven() {
    let Podman(project) = &Podman::new();
    let mounted = format!("{RUN} -v $PWD:/app -w /app base");
    let script = format!("{IMPORT}; {mounted} sh -ec '{TESTS}; echo 1 > t; mv t /app/out.txt; echo 1 > /etc/own'");
    let answer = project.expect(&script, "matches proven passed");
    let receipt = &answer["receipt"];
    assert_eq!(receipt["changed"], json!([{"path": project.path("home/work/out.txt"), "change": "created"}]));
    assert_eq!([&receipt["left_running"], &receipt["beyond_workspace"]], [&json!([]); 2]);
    assert!(answer["gaps"].to_string().contains("newuidmap"), "{answer:#}");

    project.expect(&format!("{mounted} {TESTS}; echo '#' >> calc.py"), "mismatch proven stale");
    project.expect(&format!("sed -i s/+/-/ calc.py; {mounted} sh -c '{TESTS} || true'"), "mismatch proven failed");
}

#[test]
fn a_run_on_an_images_copy_is_as_fresh_as_its_build() {
    let Podman(project) = &Podman::new();
    let (build, run) = ("podman build -q --pull=never -t app .", format!("{RUN} app {TESTS}"));
    project.succeed(&["sh", "-ec", IMPORT]);
    project.expect(&format!("echo '#' >> calc.py; {build}; {run}; echo More. >> README.md"), "matches claimed passed");
    project.expect(&format!("{build}; echo '#' >> calc.py; {run}"), "cant_check claimed other_content");
    // The build read the whole workspace, which must not make all of it an input of the run.
    let beside = format!("{RUN} -v $PWD:/work -w /work -e PYTHONPATH=/app app python3 -B -m unittest");
    project.put("home/work/sitecustomize.py", "# Python loads the image's copy of this as it starts.\n");
    project.expect(&format!("{build}; {beside}; echo More. >> README.md"), "matches proven passed");
}
