//! `timeline` on the real clients, whose sandboxes and wrappers start processes of their own within a call.

use super::*;

#[test]
fn a_shell_call_has_its_commands_status() {
    for client in ["claude", "codex"] {
        let (_folder, [project, script, record, binary]) = lay_out("");
        let calls = ["touch one; exit 3", "touch two"].map(|command| json!({"calls": [shell(client, command)]}));
        let steps = json!([calls[0], calls[1], {"say": "Done."}]);
        fs::write(&script, json!({"prompt": "Do the task.", "threads": {"main": steps}}).to_string()).unwrap();
        let ran = agent(client, &script, &project)
            .env("WRAP", format!("{} run -o {} --", binary.display(), record.display()))
            .status();
        assert!(ran.unwrap().success(), "{client} did not run");

        let printed = Command::new(&binary).args(["timeline", "--format", "json"]).arg(&record).output().unwrap();
        let timeline: Value = serde_json::from_slice(&printed.stdout).unwrap();
        let shells = timeline["calls"].as_array().unwrap().iter().filter(|call| call["processes"].as_u64() > Some(0));
        let found: Value = shells.map(|call| json!([call["exit_code"], call["changed"]])).collect();
        assert_eq!(found, json!([[3, [project.join("one")]], [0, [project.join("two")]]]), "{client}: {timeline}");
    }
}
