//! The command starts as it would have unwrapped.

use std::os::unix::fs::MetadataExt;

use crate::stage::{EXTRA_GROUP, Stage, THROUGH_SUDO, USER, Way, stderr};

/// What `command` prints unwrapped and wrapped, after `setup`.
fn both(stage: &Stage, setup: &str, command: &str) -> (String, String) {
    let play = |prefix: &str| stage.printed(&format!("{setup}\n{prefix} {command}; true"));
    (play(""), play("$RUN"))
}

#[test]
fn the_command_is_the_user_with_nothing_more() {
    for way in THROUGH_SUDO.into_iter().chain([Way::Capabilities]) {
        let stage = Stage::new(way);
        let status = stage.printed("$RUN grep -E '^(Uid|Gid|Groups|Cap(Inh|Prm|Eff|Amb)):' /proc/self/status");
        let values: Vec<&str> = status.split_whitespace().filter(|word| !word.ends_with(':')).collect();
        let (user, extra) = (USER.to_string(), EXTRA_GROUP.to_string());
        assert_eq!(values, [&[user.as_str(); 9][..], &[&extra], &["0000000000000000"; 4]].concat(), "{way:?}");

        let record = stage.newest_record();
        let ownership = |found: std::fs::Metadata| (found.uid(), found.mode() & 0o777);
        assert_eq!(ownership(record.metadata().unwrap()), (USER, 0o600));
        assert_eq!(ownership(record.parent().unwrap().metadata().unwrap()), (USER, 0o700));
        assert_eq!(stage.ask("ps")["complete"], true, "{way:?}");
    }
}

#[test]
fn the_environment_is_the_users_and_names_the_record() {
    for way in THROUGH_SUDO.into_iter().chain([Way::Root]) {
        let stage = Stage::new(way);
        let setup = r"cp /usr/bin/env ~/.local/bin/agent; export KEY=$'a b\n=' LD_LIBRARY_PATH=/none TMPDIR=$HOME";
        let (bare, wrapped) = both(&stage, setup, "agent");
        let record = format!("PROVTRACE_RECORD={}", stage.newest_record().display());
        // The shell sets `_` to the program that it starts.
        let lines = |text: &str| Vec::from_iter(text.lines().filter(|line| !line.starts_with("_=")).map(str::to_owned));
        assert_eq!(lines(&wrapped), lines(&(bare + &record)), "{way:?}");
    }
}

#[test]
fn assignments_given_to_sudo_count_and_a_root_shells_home_does_not() {
    let stage = Stage::new(Way::Sudo { use_pty: true });
    assert_eq!(stage.printed("A=old sudo A=new provtrace run -- sh -c 'echo $A$B' B=argument"), "new\n");
    let in_root_shell = "sudo sh -c \"provtrace run -- printenv HOME USER; true\"";
    assert_eq!(stage.printed(in_root_shell), format!("{}\ntester\n", stage.home.display()));
}

#[test]
fn settings_and_descriptors_pass_through() {
    let setup = "umask 007; ulimit -n 300; trap '' HUP PIPE; echo fed > in; exec 3< in 7>> out 200< in";
    let report = r"env --block-signal=USR1 $RUN sh -c 'exec cat /proc/self/status /proc/self/limits' |
        grep -E '^(Umask|SigIgn|Max)' | grep -v core; env --block-signal=USR1 $RUN grep SigBlk /proc/self/status
        $RUN ls /proc/self/fd; $RUN sh -c 'cat <&3; nice'";
    for way in [Way::Root, Way::Unaided { use_pty: true }, Way::Unaided { use_pty: false }] {
        let stage = Stage::new(way);
        let bare = stage.printed(&format!("RUN=; {setup}; {report}"));
        assert!(bare.contains("200\n") && bare.contains("fed\n"), "{bare}");
        assert_eq!(stage.printed(&format!("{setup}; {report}")), bare, "{way:?}");
    }
}

#[test]
fn piped_input_and_output_are_untouched() {
    for way in THROUGH_SUDO {
        assert_eq!(Stage::new(way).printed(r"printf 'a\r\n\3b' | $RUN cat"), "a\r\n\x03b", "{way:?}");
    }
}

#[test]
fn nothing_of_ours_is_inherited() {
    for way in [Way::Root, Way::Sudo { use_pty: true }] {
        let stage = Stage::new(way);
        for command in ["grep -E '^(Umask|SigIgn|SigBlk)' /proc/self/status", "ls /proc/self/fd", "nice"] {
            let (bare, wrapped) = both(&stage, "umask 002", command);
            assert_eq!(wrapped, bare, "{way:?}");
        }
    }
    let (bare, wrapped) = both(&Stage::new(Way::Root), "exec <&-", "sh -c 'test -e /proc/self/fd/0; echo $?'");
    assert_eq!((bare.as_str(), wrapped.as_str()), ("1\n", "1\n"));
}

#[test]
fn a_uid_without_an_account_keeps_the_environment() {
    let stage = Stage::new(Way::Root);
    let script =
        r#"chown 54399 .; SUDO_UID=54399 SUDO_GID=54398 provtrace run -o r -- sh -c 'id -u; id -G; echo $HOME'"#;
    assert_eq!(stage.printed(script), format!("54399\n54398\n{}\n", stage.home.display()));
}

#[test]
fn a_sudo_uid_that_is_no_id_is_refused() {
    let stage = Stage::new(Way::Root);
    for uid in ["", "ada", "-1", "4294967295"] {
        let done = stage.shell(&format!("SUDO_UID={uid} SUDO_GID=1 $RUN touch ran"));
        assert_eq!(done.status.code(), Some(125));
        assert!(stderr(&done).contains("SUDO_UID"), "{}", stderr(&done));
    }
    assert!(!stage.project.join("ran").exists());
}

#[test]
fn the_record_is_opened_with_the_users_rights() {
    let stage = Stage::new(Way::Sudo { use_pty: true });
    let done = stage.shell("sudo provtrace run -o ../../etc/r -- touch ran");
    assert_eq!(done.status.code(), Some(125));
    assert!(stderr(&done).contains("etc/r: Permission denied"), "{}", stderr(&done));
    assert!(!stage.project.join("ran").exists());
}

#[test]
fn without_leave_to_use_sudo_nothing_is_run() {
    let stage = Stage::new(Way::Refused);
    for (script, cause) in [("$RUN touch ran", "sudo refused"), ("PATH=../../bin; $RUN /bin/touch ran", "install sudo")]
    {
        let done = stage.shell(script);
        assert_eq!(done.status.code(), Some(125));
        assert!(stderr(&done).contains(cause), "{}", stderr(&done));
    }
    assert!(!stage.project.join("ran").exists());
}
