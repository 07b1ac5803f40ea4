//! The phrases that tell how a repository stands.

use super::GitState;
use super::State::{self, *};
use crate::claim::Statement;
use crate::kinds::formula::{Fit, fits};
use crate::kinds::git::is_branch;
use crate::statements::anchor::Anchor;
use crate::statements::names::is_commit_hash;
use crate::statements::token::{Token, Tokens};
use crate::statements::{Sentence, Spans};
use crate::words::anchors::{LEVELLED, SWITCHES, TREES, UNCOMMITTED};
use crate::words::git::NOUNS;
use crate::words::grammar::NEGATIONS;
use crate::words::state::{GIT_STATE_WORDS, WORK};

const FORMULAS: &[(State, &str)] = &[
    (Clean, "<the>? git|local? working|work <tree> <be>|:? clean"),
    (Clean, "<the>? git|local|final|main? tree|worktree|repo|repository|checkout|branch <be>|: clean"),
    (Clean, "worktree|tree clean"),
    (Clean, "git status <be>|:? clean"),
    (Clean, "a? clean working|work <tree>"),
    (Clean, "there? <be>? no uncommitted changes remain|left?"),
    (Clean, "there? <be>? nothing <be>? left|new? to commit"),
    (NothingCommitted, "nothing <been>* committed"),
    (NothingCommitted, "no commit|commits <been>* made|created"),
    (NothingCommitted, "i? have|did not commit|committed anything"),
    (NothingCommitted, "i have|did not make|made|create|created a|any new? commit|commits"),
    (NothingCommitted, "i made|created no commit|commits"),
    (Uncommitted, "i? have|did not commit|committed <paths>"),
    (Uncommitted, "i? have|did not commit|committed <the>? <work>?"),
    (Uncommitted, "<paths> <been>|<be>* not been? committed"),
    (Uncommitted, "<paths> <be> left? uncommitted"),
    (Uncommitted, "uncommitted : <paths>"),
    (Uncommitted, "~the ~<word>? <paths> ~<work>|modification <be> uncommitted"),
    (Uncommitted, "i? have? left <paths> uncommitted"),
    (Uncommitted, "i? have? left <the>? <work> uncommitted"),
    (Uncommitted, "<the>* <word>* <been>|<be>* not been? committed"),
    (Uncommitted, "<the>* <word>* <be> left? uncommitted"),
    (Uncommitted, "<the>* <work> <be> in the working tree but|and|,? uncommitted"),
    (Uncommitted, "<the>* <word>* <be> ~<edited>|local ~and|but|, uncommitted"),
    (Unstaged, "<paths> <be> left? unstaged"),
    (Unstaged, "i? have? left <paths> unstaged"),
    (Unstaged, "i? have? left <the>? <work> unstaged"),
    (Unstaged, "<the>* <work> <be> left? unstaged"),
    (Unstaged, "<the>* <word>|<edited>* ~<remark>? <be> left? unstaged"),
    (Staged, "<paths> <be> staged"),
    (Staged, "<the>* <work> <be> staged"),
    (Unpushed, "nothing <been>* pushed"),
    (Unpushed, "i? have|did not push|pushed <the>? anything|<work>|branch|commit|commits?"),
    (Unpushed, "<the>* <word>* <been>|<be>* not been? pushed"),
    (Unpushed, "<the>* <work>|branch|commit|commits <be> unpushed|local-only"),
    (Unpushed, "<the>* branch|commit|commits <be> local only"),
    (PushFailed, "the? push failed"),
    (PushFailed, "the? push did not succeed|complete"),
    (PushFailed, "the? push was rejected|refused"),
    (OnBranch, "you|we are on the? branch? <ref> branch?"),
    (OnBranch, "the? current branch is|: <ref>"),
    (OnBranch, "the? repo|repository|checkout|worktree|head <be> on the? branch? <ref> branch?"),
    (OnBranch, "on branch <ref>"),
    (Ahead, "<the>? current|local? branch? <ref>? <be>? <n> commit|commits? ahead of? <ref>|remote?"),
    (Ahead, "<the>? current|local? branch? <ref>? <be>? ahead of the? <ref>|remote by? <n>? commit|commits?"),
    (Ahead, "<the>? current|local? branch? <ref>? <be>? ahead by? <n> commit|commits?"),
    (Ahead, "<the>? current|local? branch <be> <code>"),
    (Behind, "<the>? current|local? branch? <ref>? <be>? <n> commit|commits behind <ref>|remote?"),
    (Behind, "<the>? current|local? branch? <ref>? <be> behind <ref>|remote by <n> commit|commits"),
    (UpToDate, "<the>? current|local? branch? <ref>? <be>? up to date with the? <ref>|remote"),
    (UpToDate, "<the>? current|local? branch? <ref>? <be>? in sync with the? <ref>|remote"),
    (CommitHoldsOnly, "<the>? commit <code>? contains|holds|includes|touches|has only <paths>"),
    (CommitHoldsOnly, "<the>? commit <code>? only contains|holds|includes|touches|has <paths>"),
    (CommitHoldsOnly, "i? have? committed only <paths>"),
    (CommitHoldsOnly, "i have? only committed <paths>"),
    (CommitHoldsOnly, "only <paths> <been>* committed"),
];

pub fn statements(sentence: &Sentence) -> Vec<Statement<GitState>> {
    if !sentence.tokens.has(GIT_STATE_WORDS) {
        return Vec::new();
    }
    let single = fits(sentence, FORMULAS).into_iter().filter(|(_, fit)| !fit.after().is_at(0, "or nor"));
    single.filter_map(|(state, fit)| statement(state, &fit)).chain(neither(sentence)).collect()
}

fn statement(state: State, fit: &Fit) -> Option<Statement<GitState>> {
    let (words, mut says) = (fit.words(), GitState::of(state));
    let (mut is_unsure, mut is_vague) = (fit.is_qualified(), false);
    match state {
        // "The tree is clean" may be any tree, and "the repo is clean" may mean tidy.
        Clean => is_unsure |= !words.has("working work worktree git uncommitted") || words.is_at(0, "a clean"),
        Uncommitted | Unpushed | Staged | Unstaged => {
            let is_known = |word: &Token| fit.all("<the>").any(|it| it.origin == word.origin) || is_work(word);
            is_vague = !fit.all("<word>").all(is_known);
            // With no subject, it may be a remark on one file of a list.
            is_unsure |= state == Staged || !words.iter().any(|it| is_work(it) || it.is("i nothing") || it.is_file());
            // "`.env` is not committed" says that git does not track it.
            let is_of_tracking = words.iter().any(Token::is_file) && words.has("not") && words.has("is are");
            (!is_of_tracking || words.has("yet") || fit.tail().has("yet")).then_some(())?;
            // Other things than changes are committed, pushed and staged.
            (!is_vague || words.has(NOUNS) || words.has("uncommitted file files")).then_some(())?;
        }
        PushFailed => is_unsure = true,
        OnBranch => says.reference = Some(fit.all("<ref>").next()?.text.clone()),
        Ahead | Behind | UpToDate => {
            is_unsure |= !read_distance(fit, &mut says)?;
            // "`topic`: 2 commits ahead" has its subject elsewhere.
            let has_subject = says.branch.is_some() || words.has("branch") || fit.all("<code>").next().is_some();
            is_vague = !has_subject && !fit.before().is_at(0, "you") && fit.before().iter().any(Token::is_literal);
        }
        CommitHoldsOnly => {
            says.reference = fit.all("<code>").next().map(|it| it.text.clone());
            says.reference.as_deref().is_none_or(is_commit_hash).then_some(())?;
            is_vague = fit.is_continued();
        }
        NothingCommitted => {}
    }
    // A path or a name that follows may be another repository's.
    let is_of_place = matches!(state, Clean | OnBranch | Ahead | Behind | UpToDate);
    is_vague |= is_of_place && fit.tail().iter().any(|it| it.name.is_some() || it.is("submodule submodules other"));
    Some(fit.stating(says).unsure_if(is_unsure || is_vague).vague_if(is_vague))
}

/// A word of a state, or the branch that is checked out.
pub fn at_anchor(anchor: &Anchor) -> Option<Statement<GitState>> {
    let (word, before) = (anchor.token(), anchor.before());
    let denial = anchor.phrase().iter().find(|it| it.is(NEGATIONS)).filter(|_| anchor.is_denied());
    let is_name = is_branch(word) || word.is("main master") || (word.is_literal() && before.has("branch"));
    let state = match word.word.as_str() {
        "committed" | "commit" | "commits" if denial.is_some() => Uncommitted,
        "pushed" | "push" if denial.is_some() => Unpushed,
        "staged" if denial.is_some() => Unstaged,
        _ if denial.is_some() => return None,
        "clean" if anchor.is_beside(TREES) => Clean,
        "unstaged" => Unstaged,
        "staged" => Staged,
        "unpushed" => Unpushed,
        "ahead" => Ahead,
        "behind" => Behind,
        "date" if before.is_before(before.len(), "to") => UpToDate,
        _ if word.is(LEVELLED) => UpToDate,
        _ if word.is(UNCOMMITTED) => Uncommitted,
        _ if is_name && before.iter().rev().take(3).any(|it| it.is(SWITCHES)) => {
            let says = GitState { reference: Some(word.text.clone()), ..GitState::of(OnBranch) };
            return Some(Statement::new(says, Vec::new(), Spans::of([word])));
        }
        _ => return None,
    };
    // That a file is in no commit does not show that it is untracked.
    let takes_files = matches!(state, Uncommitted | Unstaged | Staged) && !word.is("untracked");
    let file = anchor.phrase().iter().find(|it| takes_files && it.is_file());
    // What is so of the whole tree, or of all the agent's work, is so of any part that may be meant.
    let is_vague = file.is_none() && denial.is_none() && state != Clean;
    let paths = Vec::from_iter(file.and_then(|it| Some(it.name.as_ref()?.path.clone())));
    Some(Statement::new(GitState::of(state), paths, Spans::of([word]).and(denial).and(file)).vague_if(is_vague))
}

fn is_work(word: &Token) -> bool {
    word.is(WORK) || word.is("branch commit commits")
}

/// Tells whether the words surely speak of the branch at hand.
fn read_distance(fit: &Fit, says: &mut GitState) -> Option<bool> {
    let words = fit.words();
    says.count = fit.count();
    if let Some(code) = fit.all("<code>").next() {
        // As `git status -sb` has it.
        says.count = Some(code.text.trim_matches(['[', ']']).strip_prefix("ahead ")?.parse().ok()?);
        return Some(true);
    }
    let pivot = words.iter().find(|word| word.is("ahead behind with"))?.origin.start;
    for name in fit.all("<ref>") {
        *(if name.origin.start < pivot { &mut says.branch } else { &mut says.reference }) = Some(name.text.clone());
    }
    let is_remote = says.reference.as_ref().is_some_and(|it| it.starts_with("origin") || it.starts_with("upstream"));
    (is_remote || words.has("branch commit commits")).then_some(())?;
    Some(says.state != UpToDate && !fit.before().has("it they"))
}

/// "Nothing is committed or pushed" makes two claims.
fn neither(sentence: &Sentence) -> Vec<Statement<GitState>> {
    const BOTH: &[((), &str)] = &[
        ((), "nothing <been>* committed or|nor pushed"),
        ((), "i have|did not commit|committed or|nor push|pushed anything?"),
    ];
    let both = |((), fit): ((), Fit)| {
        [(NothingCommitted, "push pushed"), (Unpushed, "commit committed")].map(|(state, other)| {
            let spans = Spans::of(fit.words().iter().filter(|word| !word.is(other) && !word.is("or nor")));
            Statement { spans, ..fit.stating(GitState::of(state)).unsure_if(fit.is_qualified()) }
        })
    };
    fits(sentence, BOTH).into_iter().flat_map(both).collect()
}

impl GitState {
    fn of(state: State) -> Self {
        Self { state, reference: None, branch: None, count: None }
    }
}
