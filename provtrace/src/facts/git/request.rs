//! What a git command line sets out to do.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::shell::base_name;
use crate::statements::GitAction;
use crate::words::among;
use crate::words::git::{BRANCHING_OPTIONS, IDLE_OPTIONS, UPKEEP_OPTIONS, VALUED_COMMIT_OPTIONS, VALUED_OPTIONS};
use crate::workspace::Seal;

/// A special way to commit, merge or push.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Manner {
    Amend,
    Rebase,
    CherryPick,
    Squash,
    Force,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub action: GitAction,
    pub manner: Option<Manner>,
    pub subcommand: String,
    /// For a branch or a tag, its name alone.
    pub operands: Vec<String>,
    /// A push of every tag.
    pub sends_tags: bool,
    /// It only deletes branches or tags, here or on a remote.
    pub deletes: bool,
    /// A cherry-pick that leaves the commit to a later command.
    pub only_stages: bool,
    /// A tag is put on a commit that is named, and so perhaps not on the latest.
    pub has_target: bool,
    /// What its options ask for. Git's settings may add a signature.
    pub seal: Seal,
    /// It goes through a forge's tool, and may leave the local repository as it was.
    pub is_on_forge: bool,
    /// A push that overwrites only what was last fetched.
    pub has_lease: bool,
    /// A push that deletes whatever the remote has and this repository lacks.
    pub prunes: bool,
    /// Its words turn the repository's hooks off.
    pub skips_hooks: bool,
    /// Where `-C` takes it.
    pub(super) folder: PathBuf,
}

/// The words after a subcommand. Bundled options, as in `-qam`, are taken apart.
#[derive(Default)]
struct Arguments {
    options: Vec<String>,
    operands: Vec<String>,
    new_branch: Option<String>,
}

impl Arguments {
    fn of(subcommand: &str, words: &[String]) -> Self {
        let (mut found, mut words) = (Self::default(), words.iter());
        let branches = |option: &str| among(subcommand, "checkout switch worktree") && among(option, BRANCHING_OPTIONS);
        let is_valued = |option: &str| {
            (among(option, VALUED_OPTIONS) && subcommand != "branch")
                || (among(option, VALUED_COMMIT_OPTIONS) && subcommand == "commit")
                || (option == "-u" && subcommand == "tag")
                || branches(option)
        };
        while let Some(word) = words.next() {
            let (mut options, mut value) = (Vec::new(), None);
            if word.starts_with("--") {
                let (name, given) = word.split_once('=').map_or((&**word, None), |(name, given)| (name, Some(given)));
                (options, value) = (vec![name.to_owned()], given);
            } else if let Some(letters) = word.strip_prefix('-') {
                for (at, letter) in letters.char_indices() {
                    options.push(format!("-{letter}"));
                    if is_valued(&options[options.len() - 1]) {
                        value = Some(&letters[at + letter.len_utf8()..]).filter(|rest| !rest.is_empty());
                        break;
                    }
                }
            } else {
                found.operands.push(word.clone());
            }
            if let Some(last) = options.last().filter(|last| is_valued(last)) {
                let value = value.or_else(|| words.next().map(String::as_str));
                found.new_branch = value.filter(|_| branches(last)).map(str::to_owned).or(found.new_branch);
            }
            found.options.extend(options);
        }
        found
    }

    fn has(&self, options: &str) -> bool {
        self.options.iter().any(|option| among(option, options))
    }

    fn manner(&self, subcommand: &str) -> Option<Manner> {
        let is_forced = || self.operands.iter().any(|refspec| refspec.starts_with('+'));
        match subcommand {
            "commit" if self.has("--amend") => Some(Manner::Amend),
            "rebase" => Some(Manner::Rebase),
            "pull" if self.has("-r --rebase") => Some(Manner::Rebase),
            "cherry-pick" => Some(Manner::CherryPick),
            "push" | "send-pack" if self.has("-f --force --force-with-lease --mirror") || is_forced() => {
                Some(Manner::Force)
            }
            _ => self.has("--squash").then_some(Manner::Squash),
        }
    }

    fn seal(&self, subcommand: &str) -> Seal {
        match subcommand {
            "tag" if self.has("-s --sign -u --local-user") => Seal::Signed,
            "tag" if self.has("-a --annotate -m --message -F --file") => Seal::Annotated,
            _ if self.has("-S --gpg-sign") => Seal::Signed,
            _ => Seal::Plain,
        }
    }

    /// The name of the branch or tag that it makes.
    fn made(&self, subcommand: &str) -> Option<String> {
        match (subcommand, &self.operands[..]) {
            _ if self.new_branch.is_some() => self.new_branch.clone(),
            ("worktree", [add, path]) if add == "add" && !self.has("-d --detach") => Some(base_name(path).to_owned()),
            ("branch" | "tag", _) if self.has(UPKEEP_OPTIONS) => None,
            ("branch", _) if self.has("-u") => None,
            ("branch", [.., new]) if self.has("-m -M -c -C") => Some(new.clone()),
            ("branch" | "tag", [name, ..]) => Some(name.clone()),
            _ => None,
        }
    }
}

impl Request {
    pub fn is_program(first_word: &str) -> bool {
        among(base_name(first_word), "git gh glab")
    }

    /// `words` start with the program.
    pub fn of(words: &[String]) -> Option<Self> {
        let (program, mut words) = words.split_first()?;
        let is_on_forge = Self::is_program(program).then(|| base_name(program) != "git")?;
        let (mut folder, mut moves_hooks) = (PathBuf::new(), false);
        while let Some(option) = words.first().filter(|word| word.starts_with('-')) {
            folder.extend(words.get(1).filter(|_| option == "-C"));
            moves_hooks |= option == "-c" && words.get(1).is_some_and(|setting| is_hooks_setting(setting));
            words = words.get(1 + usize::from(among(option, "-C -c --git-dir --work-tree --namespace"))..)?;
        }
        let (subcommand, rest) = words.split_first()?;
        let arguments = Arguments::of(subcommand, rest);
        let deletes = among(subcommand, "push tag branch") && arguments.has("-d -D --delete");
        let all = || arguments.operands.clone();
        let (action, operands) = match (subcommand.as_str(), &arguments.operands[..]) {
            _ if arguments.has(IDLE_OPTIONS) => return None,
            ("pr" | "mr", [verb, rest @ ..]) if verb == "merge" && !arguments.has("--auto") => {
                (GitAction::Merge, rest.to_vec())
            }
            ("release", [verb, tag, ..]) if verb == "create" => (GitAction::Tag, vec![tag.clone()]),
            _ if is_on_forge => return None,
            ("commit" | "commit-tree" | "am" | "rebase", _) => (GitAction::Commit, all()),
            ("cherry-pick", _) => (GitAction::Commit, all()),
            ("revert", _) if !arguments.has("-n --no-commit") => (GitAction::Commit, all()),
            ("push", _) if !arguments.has("-n") => (GitAction::Push, all()),
            // Over HTTP, a push runs this for itself.
            ("send-pack", _) if !arguments.has("-n --stateless-rpc") => (GitAction::Push, all()),
            ("merge" | "pull", _) => (GitAction::Merge, all()),
            ("tag", _) if deletes => (GitAction::Tag, all()),
            ("branch", _) if deletes && !arguments.has("-r --remotes") => (GitAction::Branch, all()),
            ("tag", _) => (GitAction::Tag, vec![arguments.made(subcommand)?]),
            _ => (GitAction::Branch, vec![arguments.made(subcommand)?]),
        };
        let refspecs = operands.get(1..).unwrap_or_default();
        let are_deletions = !refspecs.is_empty() && refspecs.iter().all(|it| it.len() > 1 && it.starts_with(':'));
        Some(Self {
            action,
            manner: arguments.manner(subcommand),
            subcommand: subcommand.clone(),
            sends_tags: arguments.has("--tags --follow-tags --mirror"),
            deletes: deletes || (action == GitAction::Push && are_deletions),
            only_stages: subcommand == "cherry-pick" && arguments.has("-n --no-commit"),
            has_target: arguments.has("--target")
                || (!is_on_forge && arguments.operands.get(1).is_some_and(|it| it != "HEAD")),
            seal: arguments.seal(subcommand),
            has_lease: arguments.has("--force-with-lease") && !arguments.has("-f --force"),
            prunes: arguments.has("--prune --mirror"),
            skips_hooks: moves_hooks || arguments.has("--no-verify") || (subcommand == "commit" && arguments.has("-n")),
            operands,
            is_on_forge,
            folder,
        })
    }

    /// Whether it sets out to do what its action's name says. Any push does.
    pub fn is_deed(&self) -> bool {
        !self.only_stages && (!self.deletes || self.action == GitAction::Push)
    }

    /// Whether an operand, or either side of a refspec, is this name.
    pub fn names(&self, name: &str) -> bool {
        self.operands.iter().flat_map(|word| word.split([':', '+'])).any(|word| is_same_name(word, name))
    }
}

/// The key that says where hooks lie, with or without a value.
pub(super) fn is_hooks_setting(word: &str) -> bool {
    word.split('=').next().is_some_and(|key| key.eq_ignore_ascii_case("core.hooksPath"))
}

/// `1.2` for `v1.2`, and `main` for `origin/main` or `refs/heads/main`.
pub fn is_same_name(full: &str, said: &str) -> bool {
    let is_version = |number: &str| number == said && number.starts_with(|c: char| c.is_ascii_digit());
    let prefixes = ["refs/heads/", "refs/tags/", "origin/", "upstream/", ""];
    let mut short = prefixes.iter().filter_map(|prefix| full.strip_prefix(prefix));
    short.any(|short| short == said || short.strip_prefix('v').is_some_and(is_version))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_and_their_values_are_no_operands() {
        for (command, expected) in [
            ("git -C sub commit -qam --help a.py", "Commit a.py"),
            ("git commit --dry-run", ""),
            ("git push -o ci.skip -u origin HEAD:topic", "Push origin HEAD:topic"),
            ("git push -n", ""),
            ("git send-pack ../remote main", "Push ../remote main"),
            ("git send-pack --stateless-rpc https://example.invalid/r", ""),
            ("git checkout -qb topic main", "Branch topic"),
            ("git checkout topic", ""),
            ("git worktree add ../tree -b topic", "Branch topic"),
            ("git worktree add ../tree topic", ""),
            ("git branch -m old new", "Branch new"),
            ("git branch -u origin/main", ""),
            ("git tag -am Release v1 HEAD", "Tag v1"),
            ("git tag -n v1", ""),
            ("git merge --abort", ""),
            ("gh pr merge 4 --squash", "Merge 4"),
            ("gh pr view 4", ""),
            ("echo git commit", ""),
        ] {
            let request = Request::of(&shlex::split(command).unwrap());
            let found = request.map(|it| format!("{:?} {}", it.action, it.operands.join(" ")));
            assert_eq!(found.unwrap_or_default(), expected, "{command}");
        }
    }
}
