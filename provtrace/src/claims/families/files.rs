//! `wrote`, `deleted`, `renamed` and `read`, said with a verb.

use super::{Scene, claim};
use crate::claims::frame::Frame;
use crate::claims::prose::clause::{Actor, Clause};
use crate::claims::prose::names::Name;
use crate::claims::prose::phrase::{PathList, Predicate, ends_phrase, only_paths, path_list, subject_paths};
use crate::claims::prose::token::{Kind, Token, Tokens};
use crate::claims::prose::words::{
    AUXILIARIES, CREATE_VERBS, DELETE_VERBS, DETERMINERS, EDIT_VERBS, MOVE_VERBS, NEGATIONS, READ_VERBS, SAVE_VERBS,
};
use crate::claims::{Claim, Statement, WriteVerb};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileDeed {
    Wrote(WriteVerb),
    Deleted,
    Read,
}

pub const EDITED: FileDeed = FileDeed::Wrote(WriteVerb::Edited);

pub fn deed_of(verb: &Token) -> Option<FileDeed> {
    [
        (CREATE_VERBS, FileDeed::Wrote(WriteVerb::Created)),
        (SAVE_VERBS, FileDeed::Wrote(WriteVerb::Saved)),
        (EDIT_VERBS, EDITED),
        (DELETE_VERBS, FileDeed::Deleted),
        (READ_VERBS, FileDeed::Read),
    ]
    .into_iter()
    .find_map(|(verbs, deed)| verb.is(verbs).then_some(deed))
}

impl FileDeed {
    /// One claim for each file. Of folders, only a deletion can be told.
    pub(super) fn claims<'a>(self, names: impl IntoIterator<Item = &'a Name>, is_unsure: bool) -> Vec<Claim> {
        let statement = match self {
            Self::Wrote(verb) => Statement::Wrote { verb },
            Self::Deleted => Statement::Deleted,
            Self::Read => Statement::Read { in_full: false },
        };
        let names =
            names.into_iter().filter(|name| name.is_file || (self == Self::Deleted && name.path.ends_with('/')));
        names.map(|name| claim(statement.clone(), vec![name.path.clone()], is_unsure || name.is_unsure)).collect()
    }
}

pub fn find(scene: &Scene, index: usize) -> Vec<Claim> {
    let clause = &scene.clauses[index];
    let is_reported = matches!(scene.frame, Frame::Done | Frame::Files { .. });
    // In a report of work done, "Read `a.md`" is no instruction.
    let clause = &Clause { is_past: clause.is_past || (is_reported && clause.actor == Actor::Unnamed), ..*clause };
    let Some((verb, object)) = clause.deed() else { return passive(clause) };
    // "Only changed" is a claim of another kind, and a bare participle in an aside is mostly about the code's history.
    if super::restraint::says_only(clause) || object.is_at(0, NEGATIONS) || object.is_at(0, "by") {
        return Vec::new();
    }
    if scene.is_aside && clause.actor == Actor::Unnamed && object.is_at(0, "in from to at") {
        return Vec::new();
    }
    // "Saved `a.py`, then renamed it".
    let antecedents = scene.antecedents(index);
    let has_pronoun = object.is_at(0, "it") && antecedents.len() == 1 && ends_phrase(object, 1);
    if verb.is(MOVE_VERBS) {
        return moved(object, verb, antecedents.first().copied().filter(|_| has_pronoun));
    }
    match deed_of(verb).or(verb.is("set put split made built merged combined").then_some(EDITED)) {
        Some(FileDeed::Read) => read(clause, verb, object),
        Some(FileDeed::Deleted) if has_pronoun && object.len() == 1 => FileDeed::Deleted.claims(antecedents, true),
        Some(deed) => changed(scene, deed, verb, object),
        None => Vec::new(),
    }
}

fn changed(scene: &Scene, deed: FileDeed, verb: &Token, object: &[Token]) -> Vec<Claim> {
    let start = object.past(0, "up out");
    let Some(list) = path_list(object, start) else {
        let within = containers(deed, verb, object);
        return if within.is_empty() { appositive(scene, deed, object) } else { within };
    };
    let rest = object.tail(list.end);
    let leads_to_thing = rest.is_at(1, DETERMINERS) || rest.get(1).is_some_and(|next| next.kind != Kind::Word);
    let target = path_list(rest, 1).filter(|target| target.names.iter().any(|name| name.is_file));
    let is_mentioned = match deed {
        // "Removed `a.py` from the index" leaves the file where it is.
        FileDeed::Deleted => rest.is_at(0, "from") && !rest.tail(1).has("disk repo repository project workspace"),
        _ if verb.is("added appended inserted") => rest.is_at(0, "to into as") && (leads_to_thing || target.is_some()),
        _ => {
            verb.is("copied merged combined converted extracted documented captured recorded set put made")
                || (verb.is("replaced") && rest.is_at(0, "with by") && target.is_some())
        }
    };
    // "Updated the `a.json` example" may be about another file.
    let is_qualifier = !ends_phrase(object, list.end);
    if is_mentioned || (target.is_some() && rest.is_at(0, "in")) || (is_qualifier && deed != EDITED) {
        return containers(deed, verb, object);
    }
    if is_qualifier {
        let within = containers(deed, verb, object);
        return if within.is_empty() { deed.claims(list.names, true) } else { within };
    }
    let deed = if verb.is("built") { FileDeed::Wrote(WriteVerb::Saved) } else { deed };
    let mut claims = deed.claims(list.names, verb.is("dropped stripped replaced touched split built"));
    if rest.is_at(0, ", and") {
        claims.extend(containers(deed, verb, rest));
    }
    claims
}

/// The files in which something else was done: "added a test to `a.py`", "removed the import from `b.py`".
fn containers(deed: FileDeed, verb: &Token, object: &[Token]) -> Vec<Claim> {
    let (prepositions, deed) = match deed {
        FileDeed::Deleted => ("from in inside", EDITED),
        FileDeed::Wrote(WriteVerb::Saved) => ("to into in as at", deed),
        FileDeed::Wrote(WriteVerb::Created) if verb.is("added") => ("to into in inside at", EDITED),
        FileDeed::Wrote(WriteVerb::Created) => ("in at", EDITED),
        _ if verb.is("appended inserted extracted converted") => ("to into in", EDITED),
        _ => ("in into inside across", EDITED),
    };
    let mut claims = Vec::new();
    let mut is_distant = false;
    for (index, token) in object.iter().enumerate() {
        if token.is(prepositions) && !points_elsewhere(object, index) {
            // "to the end of `a.py`"
            let is_part = object.is_at(index + 2, "top end bottom start") && object.is_at(index + 3, "of");
            if let Some(list) = path_list(object, index + if is_part { 4 } else { 1 }) {
                claims.extend(deed.claims(list.names, is_distant || !ends_phrase(object, list.end)));
                continue;
            }
        }
        if ends_object(object, index) {
            break;
        }
        is_distant |= token.is("for about") || (token.is("with") && !verb.is("replaced"));
    }
    claims
}

/// "A link to `a.md`" and "as defined in `a.py`" say nothing about where the change is.
fn points_elsewhere(object: &[Token], preposition: usize) -> bool {
    let Some(before) = object[..preposition].last() else { return false };
    let is_pointer = before.is("link links reference references pointer path paths access call calls similar next");
    (is_pointer && object[preposition].is("to")) || before.is("as like than one") || before.word.ends_with("ed")
}

/// Whether a clause or a purpose starts here, with objects of its own.
fn ends_object(object: &[Token], index: usize) -> bool {
    let token = &object[index];
    let is_infinitive = token.is("to")
        && object.get(index + 1).is_some_and(|next| next.kind == Kind::Word && !next.is(DETERMINERS))
        && !object[index + 1].word.contains(|c: char| c.is_ascii_digit());
    let is_participle = token.is("using matching mirroring following keeping leaving pointing referencing describing");
    !token.is_asserted
        || is_infinitive
        || is_participle
        || token.is(AUXILIARIES)
        || token.is("like unlike instead rather based not i we what how why")
        || (token.is("that") && index > 0)
}

/// "Fixed the warning (`a.py`:48)", "Added two files (`a.py`, `b.py`)".
fn appositive(scene: &Scene, deed: FileDeed, object: &[Token]) -> Vec<Claim> {
    let Some((position, list)) = listed_in_aside(object) else { return Vec::new() };
    if object.is_before(position, "file files script scripts") && !object[..position].has("from in to of for") {
        deed.claims(list.names, false)
    } else if scene.is_entry && position + 1 == object.len() && deed != FileDeed::Deleted {
        EDITED.claims(list.names, true)
    } else {
        Vec::new()
    }
}

fn listed_in_aside(object: &[Token]) -> Option<(usize, PathList<'_>)> {
    let position =
        (0..object.len()).take_while(|&i| !ends_object(object, i)).find(|&i| object[i].kind == Kind::Aside)?;
    let inner = &object[position].inner;
    let list = only_paths(inner).or_else(|| path_list(inner, 0).filter(|list| list.names.len() > 1))?;
    Some((position, list))
}

fn read(clause: &Clause, verb: &Token, object: &[Token]) -> Vec<Claim> {
    if object.is_at(0, "out in") || (verb.is("looked") && !object.is_at(0, "at through over")) {
        return Vec::new();
    }
    let start = object.past(0, "at through over all the rest contents content of");
    let including = || object.iter().position(|token| token.is("including")).and_then(|at| path_list(object, at + 1));
    let direct = path_list(object, start).filter(|list| ends_phrase(object, list.end) || object.is_at(list.end, "end"));
    let Some(list) = direct.or_else(including).or_else(|| listed_in_aside(object).map(|(_, list)| list)) else {
        return Vec::new();
    };
    let in_full = clause.tokens.has("full fully entire entirely whole completely entirety end-to-end");
    // A file can be checked, or reviewed, through a search or a diff.
    let mut claims = FileDeed::Read.claims(list.names, !verb.is("read re-read reread opened viewed"));
    claims.iter_mut().for_each(|claim| claim.statement = Statement::Read { in_full });
    claims
}

fn moved(object: &[Token], verb: &Token, antecedent: Option<&Name>) -> Vec<Claim> {
    let start = usize::from(object.is_at(0, "from"));
    let old = path_list(object, start).or(antecedent.map(|name| PathList { names: vec![name], end: 1 }));
    match old.filter(|_| start == 0 || verb.is("renamed")) {
        Some(old) => {
            let mut claims = renamed(&old, object.tail(old.end));
            claims.iter_mut().for_each(|claim| claim.unsure |= antecedent.is_some());
            // "… and `c` to `d`"
            let next = path_list(object, old.end + 1).map(|new| new.names.len()).filter(|&count| count > 1);
            if next.is_some() && !claims.is_empty() {
                claims.extend(moved(object.tail(object.past(old.end + 2, ", and")), verb, None));
            }
            claims
        }
        // What moved is a part of a file.
        None if verb.is("renamed") => {
            let place = object.iter().position(|token| token.is("in across"));
            place.map(|place| containers(EDITED, verb, &object[place..])).unwrap_or_default()
        }
        None => {
            let mut claims = containers(FileDeed::Wrote(WriteVerb::Saved), verb, object);
            // The destination may be a file that was moved whole, and so never written.
            claims.iter_mut().for_each(|claim| claim.unsure |= object.has("it file them") || object.is_at(0, "to"));
            claims
        }
    }
}

/// `rest` follows the old names: "to `new`", "from `src/` to `lib/`".
pub(super) fn renamed(old: &PathList, rest: &[Token]) -> Vec<Claim> {
    let has_origin = rest.is_at(0, "from");
    let arrow = if has_origin { rest.iter().take(5).position(|token| token.is("to into")).unwrap_or(0) } else { 0 };
    let Some(new) = path_list(rest, arrow + 1).filter(|_| rest.is_at(arrow, "to into → as under")) else {
        return Vec::new();
    };
    let new = new.names[0];
    let is_path = |name: &&&Name| name.is_file || name.path.ends_with('/');
    // Moved "into" a file, the content was merged.
    let is_unsure = has_origin || (new.is_file && (new.is_unsure || rest.is_at(arrow, "into")));
    let pair =
        |old: &&Name| claim(Statement::Renamed, vec![old.path.clone(), new.path.clone()], is_unsure || old.is_unsure);
    old.names.iter().filter(is_path).map(pair).collect()
}

/// "`a.py` was updated", "The results were saved to `out.csv`".
fn passive(clause: &Clause) -> Vec<Claim> {
    let tokens = clause.tokens;
    if clause.actor != Actor::Other || tokens.is_at(0, "only no nothing") || tokens.has("by") {
        return Vec::new();
    }
    let subject = subject_paths(tokens);
    let is_verb = |token: &Token| token.is(AUXILIARIES) || token.is("saved written exported added");
    let Some(rest) =
        subject.as_ref().map(|&(_, rest)| rest).or(tokens.iter().position(is_verb).map(|at| &tokens[at..]))
    else {
        return Vec::new();
    };
    let predicate = Predicate::at_start(rest);
    let Some(verb) = rest.get(predicate.head).filter(|verb| verb.is_asserted && !predicate.is_negated()) else {
        return Vec::new();
    };
    let object = rest.tail(predicate.head + 1);
    let is_state = predicate.auxiliaries.has("is are");
    // "Is written" tells how a program works; "is now updated" and "is created." report.
    let reports = predicate.is_event()
        || predicate.auxiliaries.is_empty()
        || predicate.auxiliaries.has("successfully")
        || (is_state
            && (verb.is("updated patched fixed") || (object.is_empty() && verb.is("created deleted removed"))));
    if !reports || predicate.auxiliaries.has("being") || tokens.has("never") {
        return Vec::new();
    }
    // Without "has been", the passive may tell of someone else's change.
    let is_unsure = !predicate.auxiliaries.has("been successfully") && !verb.is("saved written");
    let is_bare = predicate.auxiliaries.is_empty();
    let mut claims = match (subject, deed_of(verb)) {
        (Some((list, _)), _) if verb.is(MOVE_VERBS) => renamed(&list, object),
        (_, None | Some(FileDeed::Read)) => Vec::new(),
        (Some(_), _) if object.is_at(0, "from using") || object.is_at(0, "to into") && !verb.is("updated") => {
            Vec::new()
        }
        // "`a.py` added a flag" is active.
        (Some(_), _) if is_bare && !(object.is_empty() || ends_phrase(object, 0)) => Vec::new(),
        (Some((list, _)), Some(deed)) => deed.claims(list.names, false),
        (None, Some(deed)) => {
            let subject = &tokens[..tokens.len() - rest.len()];
            let is_direct = object.is_at(0, "to in into from as at") && subject.len() <= 5 && !subject.has("that it");
            let is_report = !is_state && verb.is("saved written exported added appended updated removed fixed");
            if is_direct && is_report { containers(deed, verb, object) } else { Vec::new() }
        }
    };
    claims.iter_mut().for_each(|claim| claim.unsure |= is_unsure);
    claims
}
