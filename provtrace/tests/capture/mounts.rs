//! Namespaces, sandboxes and file systems.

use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use libc::{CLONE_NEWNS, CLONE_NEWPID, CLONE_NEWUSER, MS_BIND, MS_PRIVATE, MS_REC};

use crate::stage::{Played, Stage, is_acting, play, play_on, this_test};
use crate::sys::*;

fn mount(source: impl AsRef<Path>, target: impl AsRef<Path>, kind: &str, flags: u64, data: &str) {
    fs::create_dir_all(&target).unwrap();
    call!(SYS_mount, text(source), text(target), text(kind), flags, text(data));
}

fn private_mounts(other_namespaces: i32) {
    call!(SYS_unshare, CLONE_NEWNS | other_namespaces);
    call!(SYS_mount, 0, text("/"), 0, MS_REC | MS_PRIVATE, 0);
}

/// The same work wherever the workspace is seen, by absolute paths and relative ones.
fn work(workspace: impl AsRef<Path>) {
    let workspace = workspace.as_ref();
    env::set_current_dir(workspace).unwrap();
    fs::create_dir("d").unwrap();
    derive(workspace.join("a"), "d/tmp");
    fs::rename(workspace.join("d/tmp"), workspace.join("out")).unwrap();
    fs::remove_file(Path::new("d/../..").join(workspace.file_name().unwrap_or_default()).join("b")).unwrap();
    append("c", "more");
    // Likely to get the inode that `b` had.
    fs::write("fresh", "x").unwrap();
}

#[track_caller]
fn assert_work(run: Played) -> Played {
    let run = run.complete();
    let words = ["read", "deleted", "wrote", "wrote renamed_to", "wrote created"];
    assert_eq!(["a", "b", "c", "out", "fresh"].map(|name| run.access(name)), words);
    assert_eq!([run.sources("out"), run.sources("fresh"), run.changed_outside()], ["a", "", ""]);
    run
}

fn work_here() {
    work(env::current_dir().unwrap());
}

/// Says so if this machine lacks a program or a file system.
fn lacks(program: Option<&str>, file_system: Option<&str>) -> bool {
    if is_acting() {
        return false;
    }
    let is_on_path =
        |name: &str| env::split_paths(&env::var_os("PATH").unwrap()).any(|folder| folder.join(name).exists());
    let is_known = |name: &str| {
        let _ = Command::new("modprobe").arg(name).output();
        fs::read_to_string("/proc/filesystems").unwrap().split_whitespace().any(|known| known == name)
    };
    let lacking = program.filter(|name| !is_on_path(name)).or(file_system.filter(|name| !is_known(name)));
    lacking.inspect(|name| skipped(&format!("this machine has no {name}"))).is_some()
}

#[test]
fn the_tree_inside_user_mount_and_pid_namespaces() {
    let run = assert_work(play(|| {
        call!(SYS_unshare, CLONE_NEWUSER);
        fs::write("/proc/self/setgroups", "deny").unwrap();
        ["uid_map", "gid_map"].iter().try_for_each(|map| fs::write(format!("/proc/self/{map}"), "0 0 1")).unwrap();
        private_mounts(CLONE_NEWPID);
        mount(".", "../elsewhere", "", MS_BIND, "");
        apart(|| work(Path::new("../elsewhere").canonicalize().unwrap()));
    }));
    assert!(run.writer("c").pid > 1);
}

#[test]
fn the_tree_inside_a_chroot() {
    assert_work(play(|| {
        std::os::unix::fs::chroot(".").unwrap();
        work("/");
    }));
}

#[test]
fn the_tree_under_a_new_root() {
    assert_work(play(|| {
        private_mounts(0);
        mount("none", "../root", "tmpfs", 0, "");
        mount(".", "../root/src/app", "", MS_BIND, "");
        env::set_current_dir("../root").unwrap();
        call!(SYS_pivot_root, text("."), text("."));
        call!(SYS_umount2, text("."), libc::MNT_DETACH);
        work("/src/app");
    }));
}

#[test]
fn the_tree_inside_bubblewrap() {
    if lacks(Some("bwrap"), None) {
        return;
    }
    assert_work(play(|| {
        if env::var_os("INSIDE").is_some() {
            return work("/mnt");
        }
        let sandbox =
            ["--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "--bind", ".", "/mnt"];
        panic!("{}", Command::new("bwrap").args(sandbox).args(this_test()).env("INSIDE", "1").exec());
    }));
}

#[test]
fn the_recorder_inside_a_pid_namespace() {
    let enter = || {
        private_mounts(CLONE_NEWPID);
        match unsafe { libc::fork() } {
            0 => mount("proc", "/proc", "proc", 0, ""),
            recorder => unsafe {
                // Whoever started this process waits for it to close these.
                libc::close_range(3, u32::MAX, 0);
                libc::_exit(status_of(recorder))
            },
        }
    };
    let run = assert_work(play_on(|stage| stage.before_recorder(enter), work_here));
    assert!(run.writer("c").pid < 100);
}

#[test]
fn a_file_system_mounted_under_a_bound_folder() {
    let run = play(|| {
        private_mounts(0);
        fs::create_dir("d").unwrap();
        mount("d", "../bound", "", MS_BIND, "");
        mount("none", "../bound/m", "tmpfs", 0, "");
        derive("a", "../bound/m/tmp");
        fs::rename("../bound/m/tmp", "../bound/m/../m/f").unwrap();
        derive("../bound/m/f", "out");
        // The measurer does not see this mount, which must not make the file seem removed.
        pause(200);
    });
    assert_eq!(
        [run.access("d/m/f"), run.sources("out"), run.changed_outside()],
        ["read wrote renamed_to", "a d/m/f", ""]
    );
}

/// Gives the recorder a workspace on another file system, which `attach` mounts there.
fn mounted(stage: &mut Stage, attach: fn(&Path)) {
    let workspace = stage.workspace.clone();
    stage.before_recorder(move || {
        private_mounts(0);
        attach(&workspace);
        env::set_current_dir(&workspace).unwrap();
        for name in ["a", "b", "c"].into_iter().filter(|name| !Path::new(name).exists()) {
            fs::write(name, name).unwrap();
        }
    });
}

fn on_a_disk(stage: &mut Stage, kind: &str) {
    let image = stage.workspace.with_file_name("image");
    fs::File::create(&image).unwrap().set_len(320 << 20).unwrap();
    succeed(Command::new(format!("mkfs.{kind}")).arg("-q").arg(&image));
    mounted(stage, |workspace| {
        succeed(Command::new("mount").args(["-o", "loop"]).arg(workspace.with_file_name("image")).arg(workspace))
    });
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

fn lacks_disk(kind: &str) -> bool {
    lacks(Some(&format!("mkfs.{kind}")), Some(kind)) || lacks(Some("/dev/loop-control"), None)
}

#[test]
fn a_workspace_on_tmpfs() {
    assert_work(play_on(|stage| mounted(stage, |workspace| mount("none", workspace, "tmpfs", 0, "")), work_here));
}

#[test]
fn a_workspace_that_is_bound_from_elsewhere() {
    let bind = |workspace: &Path| {
        fs::create_dir(workspace.with_file_name("real")).unwrap();
        mount(workspace.with_file_name("real"), workspace, "", MS_BIND, "");
    };
    assert_work(play_on(
        |stage| mounted(stage, bind),
        || {
            work(env::current_dir().unwrap().with_file_name("real"));
        },
    ));
}

#[test]
fn a_workspace_on_ext4() {
    if !lacks_disk("ext4") {
        assert_work(play_on(|stage| on_a_disk(stage, "ext4"), work_here));
    }
}

#[test]
fn a_workspace_on_xfs_with_reflinks() {
    if lacks_disk("xfs") {
        return;
    }
    let clone = || {
        work_here();
        call!(SYS_ioctl, creating("whole"), libc::FICLONE, reading("a"));
        call!(SYS_ioctl, creating("range"), libc::FICLONERANGE, [reading("fresh").into(), 0_i64, 0, 0].as_ptr());
    };
    let run = play_on(|stage| on_a_disk(stage, "xfs"), clone).complete();
    assert_eq!([run.sources("out"), run.sources("whole"), run.sources("range")], ["a", "a", "fresh"]);
    assert_eq!([run.access("b"), run.access("whole"), run.changed_outside()], ["deleted", "wrote created", ""]);
}

#[test]
fn equal_inode_numbers_in_two_btrfs_subvolumes_are_two_files() {
    const SUBVOLUME_CREATE: u64 = 0x5000_940e;
    if lacks_disk("btrfs") {
        return;
    }
    let run = play_on(
        |stage| on_a_disk(stage, "btrfs"),
        || {
            work_here();
            let files = ["1", "2"].map(|name| {
                let mut arguments = [0_u8; 4096];
                arguments[8] = name.as_bytes()[0];
                call!(SYS_ioctl, reading("."), SUBVOLUME_CREATE, arguments.as_ptr());
                creating(&format!("{name}/f"))
            });
            assert_eq!(fs::metadata("1/f").unwrap().ino(), fs::metadata("2/f").unwrap().ino());
            apart(|| put(files[0], &fs::read("a").unwrap()));
            apart(|| put(files[1], &fs::read("out").unwrap()));
        },
    )
    .complete();
    assert_eq!(
        [run.sources("1/f"), run.sources("2/f"), run.access("b"), run.changed_outside()],
        ["a", "a out", "deleted", ""]
    );
}

#[test]
fn a_file_copied_up_on_overlayfs_keeps_one_history() {
    if lacks(None, Some("overlay")) {
        return;
    }
    let layer = |workspace: &Path| {
        let top = workspace.with_file_name("layers");
        mount("none", &top, "tmpfs", 0, "");
        ["upper", "work"].iter().try_for_each(|name| fs::create_dir(top.join(name))).unwrap();
        let (lower, top) = (workspace.display(), top.display());
        mount("overlay", workspace, "overlay", 0, &format!("lowerdir={lower},upperdir={top}/upper,workdir={top}/work"));
    };
    let run = play_on(
        |stage| mounted(stage, layer),
        || {
            derive("c", "before");
            work_here();
            apart(|| append("c", fs::read("a").unwrap()));
            apart(|| unsafe {
                fs::write("after", [*crate::mappings::map(reading("c"), libc::PROT_READ, libc::MAP_SHARED)]).unwrap()
            });
        },
    )
    .complete();
    assert_eq!(["before", "after", "out"].map(|name| run.sources(name)), ["c", "a c", "a"]);
    assert_eq!([run.access("b"), run.access("c"), run.changed_outside()], ["deleted", "read wrote", ""]);
}
