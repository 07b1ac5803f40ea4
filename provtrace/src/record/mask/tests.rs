use super::*;

/// Each secret stands between « and ».
const COMMANDS: &[&str] = &[
    "GITHUB_TOKEN=«abc123» gh pr list",
    "export DB_PASSWORD='«two words»'; run",
    r"PGPASSWORD='«a\!b»' psql",
    "OPENAI_KEY=«k1» DB_PASS=«k2» MYSQL_PWD=«k3» GH_PAT=«k4» SECRET_KEY_BASE=«k5» SSHPASS=«k6» run",
    "docker run -e AWS_SECRET_ACCESS_KEY=«a/b+c» image",
    "login --password «hunter2» --verbose",
    "vault login -token «t1»",
    "keytool -storepass «pw1» -list",
    "openssl enc -pass pass:«pw1» -in a",
    "aws configure set aws_secret_access_key «a/b+c»",
    "npm config set //example.com/:_authToken «t1»",
    "git config --global github.token «t1»",
    "kubectl create secret generic a --from-literal=password=«pw1»",
    "git clone https://ada:«pw1»@example.com/r.git",
    "git clone https://ada@example.com:«p@ss»@example.com/r.git",
    "git push https://«0123456789abcdef0123456789»@example.com/r.git",
    "psql postgres://ada:«pw1»@db/app",
    "redis-cli -u redis://:«pw1»@db",
    "get 'x?access_token=«abc»&page=2&key=«k1»&X-Amz-Signature=«s1»'",
    "connect 'Server=db;Uid=ada;Pwd=«pw1»;AccountKey=«k1==»'",
    "curl -H 'Authorization: Bearer «abc.def»' x",
    "curl -H 'Authorization: «raw-1»' x",
    "curl -H 'Authorization: Basic «YTpi»' -d token=«t1» -su ada:«pw1» x",
    "curl -H 'x-api-key: «k-1»' -H 'api-key: «k-2»' -H 'PRIVATE-TOKEN: «k-3»' x",
    "curl -H 'Cookie: «a=1; session=s1»' -b '«id=s2»' x",
    "curl 'x?a=1&b=2' -H 'Content-Type: text/plain; charset=utf-8' -u ada:«pw1»",
    "curl x \\\n  --user ada:«pw1»",
    "curl https://hooks.slack.com/services/«T0000000/B0000000/abcdefgh»",
    r#"post '{"api_key": "«k-1»"}'"#,
    r#"post "{\"password\":\"«k-1»\"}""#,
    r#"python3 -c "get(headers={'Authorization': 'Token «t1»', 'secret': '«s1»'}); api_key = '«k1»'""#,
    "cat > c.yml <<EOF\ndb:\n  password: «pw1»\nEOF",
    r#"psql -c "ALTER USER ada WITH PASSWORD '«pw1»'""#,
    "mysql -u root --port 1 -p«pw1» db",
    "sshpass -p «pw1» ssh -p 22 host",
    "docker login -u ada -p «pw1» example.com",
    "twine upload -u __token__ -p «pw1» dist/a",
    "redis-cli -h db -a «pw1» ping",
    "gh secret set NAME --body '«two words»'",
    "echo «pw1» | docker login --password-stdin",
    "printf '%s' '«pw1»' | sudo -S true",
    "echo «ghp_0123456789abcdefghijABCD» «sk-ant-0123456789abcdefghij» «AKIA0123456789ABCDEF»",
    "echo «ya29.0123456789abcdefghij-k» «hf_0123456789abcdefghij0123456789» «eyJ01234567.abcdefgh.s»",
    "vault login «q7Zk2LmX9vRt4WbN8cYs1HdF»; psql postgres://ada:«ab/q7Zk2LmX9vRt4WbN8cYs1HdF»@db",
    "7z a -«pq7Zk2LmX9vRt4WbN8cYs1HdF» a.7z; post https://example.com/hook/«q7Zk2LmX9vRt4WbN8cYs1HdF»",
    "helm install a --set db.word=«wJ7lrXUtnF3MI/K7MD9NG/bPxRf1CYz8Qk2v»",
    "echo 'I set `DB_PASSWORD` to `«Tr0ub4dor3x»`'; sqlplus scott/«q7Zk2LmX9vRt4WbN8cYs1HdF»@db",
    "echo '-----BEGIN RSA PRIVATE KEY-----«\nabc\ndef\n»-----END RSA PRIVATE KEY-----' > k",
];

fn plain_and_masked(marked: &str) -> (String, String) {
    let kept: Vec<&str> = marked.split(['«', '»']).step_by(2).collect();
    (marked.replace(['«', '»'], ""), kept.join("***"))
}

#[test]
fn secrets_are_masked_once_and_for_all() {
    for (text, masked) in COMMANDS.iter().copied().map(plain_and_masked) {
        assert_eq!(mask_secrets(&text), masked);
        assert_eq!(mask_secrets(&masked), masked);
    }
}

#[test]
fn a_command_masks_alike_inside_any_wrapper() {
    for quote in [r#"'"'"'"#, r"'\''"] {
        let wrapped = |text: &str| format!("source s && eval '{}' < /dev/null && pwd -P", text.replace('\'', quote));
        for (text, masked) in COMMANDS.iter().copied().map(plain_and_masked) {
            for (script, expected) in [(wrapped(&text), wrapped(&masked)), (text, masked)] {
                let mut argv = ["/bin/bash", "-c", "-l", &script].map(Bytes::from);
                mask_arguments(&mut argv);
                assert_eq!(argv[3], Bytes::from(&expected));
            }
        }
    }
}

#[test]
fn no_secret_is_left_in_the_program_that_the_shell_starts() {
    // The shell keeps what it pipes, and its here-documents, to itself.
    for marked in COMMANDS.iter().filter(|marked| !marked.contains(['|', '<'])) {
        let words = shlex::split(&plain_and_masked(marked).0).unwrap();
        let mut argv: Vec<Bytes> = words.iter().map(Bytes::from).collect();
        mask_arguments(&mut argv);
        for part in marked.split(['«', '»']).skip(1).step_by(2).flat_map(str::split_whitespace) {
            assert!(!argv.iter().any(|word| String::from_utf8_lossy(&word.0).contains(part)), "{part} in {argv:?}");
        }
    }
}

#[test]
fn ordinary_commands_stay() {
    for text in [
        "cargo test token::parse",
        "pytest test_token.py -k secret",
        "TOKEN=$X run",
        "grep 'token == 1' a",
        "curl -H \"Authorization: Bearer $KEY\" -u ada:$PW x",
        "run --max-tokens 5 max_tokens=5 --tokenizer bpe --key=2 PWD=/w",
        "mysql --port 3306 -p db",
        "mkdir -p login && docker run -p 80:80 mongo",
        "git clone ssh://git@example.com:22/r.git",
        "npm view https://example.com:8080/@scope/a",
        "git show 3f786850e387550fdab836ed7e6dc881de23001b build-3F786850E387550FDAB836ED7E6DC881",
        "claude --resume 0199a213-81c0-7800-8aa1-bbab2a035a53 toolu_01q7Zk2LmX9vRt4WbN8cYs1H",
        "go test -run TestParseX509CertWithHTTPServerV3 TestHandleUserPromptSubmit_WhenIDIsEmpty",
        "cat /nix/store/b6gvzjyb2pg0kjfwrjmg1vfhh54ad73z-ripgrep/bin out/q7Zk2LmX9vRt4WbN8cYs1HdF.json",
        "git merge claude/fix-011CUK8x7Zq2LmX9vRt4WbN8; python3 -m unittest a.T.testS3V2SigMD5CRC64CHdrFmt",
        "ls ./q7Zk2LmX9vRt4WbN8cYs1HdF a/b/c/d/e/f/g/h/i/j/k/l/m/n x86_64-unknown-linux-gnu-gcc-12",
    ] {
        assert_eq!(mask_secrets(text), text);
    }
}

#[test]
fn an_argument_is_one_value_whatever_it_holds() {
    let mut argv =
        ["env", "--api-key", "two words", "TOKEN=a;b c", "--password=$1", "--secret", "$2", "file"].map(Bytes::from);
    mask_arguments(&mut argv);
    assert_eq!(
        argv,
        ["env", "--api-key", "***", "TOKEN=***", "--password=***", "--secret", "***", "file"].map(Bytes::from)
    );
}

#[test]
fn every_rule_is_tried_here() {
    for (index, rule) in RULES.iter().enumerate() {
        let is_tried = COMMANDS.iter().any(|marked| compiled(index).is_match(plain_and_masked(marked).0.as_bytes()));
        assert!(is_tried, "{}", rule.pattern);
    }
}

#[test]
fn nearly_every_random_word_is_masked_and_stays_so() {
    let mut random = fastrand::Rng::with_seed(1);
    for (length, most_missed) in [(24, 20), (32, 10), (40, 5)] {
        let texts = (0..2000).map(|_| (0..length).map(|_| random.alphanumeric()).collect::<String>());
        let missed = texts.filter(|text| mask_secrets(&format!("login {text} now")) != "login *** now").count();
        assert!(missed <= most_missed, "{missed} of 2000 words of {length} characters");
    }
    for _ in 0..2000 {
        let piece = |random: &mut fastrand::Rng| match random.u8(..24) {
            0 => random.choice(['/', '-', '.', ' ', '+', '_']).unwrap(),
            _ => random.alphanumeric(),
        };
        let masked = mask_secrets(&(0..120).map(|_| piece(&mut random)).collect::<String>()).into_owned();
        assert_eq!(mask_secrets(&masked), masked);
    }
}

#[test]
fn prose_about_secrets_is_no_secret() {
    let found = |text: &'static str| secrets_in_prose(text).into_iter().map(|it| &text[it]).collect::<Vec<_>>();
    assert_eq!(found("Added bearer authentication. Use the --password option. Cookie: set on login."), [""; 0]);
    assert_eq!(found("Set `max_token=4096` and `PRIMARY_KEY=id`; moved the token to `auth2.py`."), [""; 0]);
    assert_eq!(found("Ran `sshpass -p swordfish true` with TOKEN=abcdef"), ["swordfish", "abcdef"]);
    assert_eq!(found("It sends Bearer a4x-9é now"), ["a4x-9é"]);
    assert_eq!(found("It is q7Zk2LmX9vRt4WbN8cYs1HdF.Then I left."), ["q7Zk2LmX9vRt4WbN8cYs1HdF"]);
}
