//! A judgement for people: what is wrong, the evidence under it, then what to do.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::json::subagent;
use super::trail::write_trail;
use super::{Presentation, receipt};
use crate::claim::Claim;
use crate::evidence::Evidence;
use crate::findings::{Finding, Severity};
use crate::judging::{Coverage, Judged, Judgement, Outcome};
use crate::session::Session;
use crate::text::{command_line, counted, list, one_line, printable};
use crate::verdict::{Level, Reason, Ruling};

pub(super) const DIM: Style = Style::new().dimmed();
/// Times line up after a quotation of this many characters.
const QUOTE_COLUMN: usize = 50;
const QUOTE_WIDTH: usize = 160;
/// How many mismatches the brief form quotes.
const BRIEF_CLAIMS: usize = 3;
const BRIEF_FINDINGS: usize = 5;

/// Claims that the record has nothing on are counted, not listed, unless all are asked for.
const UNLISTED: [(Reason, &str); 3] = [
    (Reason::NoRecord, "without a record"),
    (Reason::BeforeRecord, "about work from before the record began"),
    (Reason::AfterRecord, "made after the record ends"),
];

pub fn write(out: &mut impl Write, presentation: Presentation) -> io::Result<()> {
    let Presentation { session, all, .. } = presentation;
    let Session { evidence, judgement } = session;
    let is_unlisted = |judged: &Judged| UNLISTED.iter().any(|(reason, _)| *reason == judged.verdict.reason);
    let mut body = Vec::new();
    for result in [Ruling::Mismatch, Ruling::CantCheck, Ruling::Matches] {
        let listed = |judged: &&Judged| all || (result != Ruling::Matches && !is_unlisted(judged));
        for judged in judgement.claims.iter().filter(|judged| judged.verdict.result == result).filter(listed) {
            write_claim(&mut body, evidence, judged)?;
        }
    }
    for (reason, words) in UNLISTED.iter().filter(|_| !all) {
        let count = judgement.claims.iter().filter(|judged| judged.verdict.reason == *reason).count();
        if count > 0 {
            writeln!(body, "{} {} {words}.", label(Ruling::CantCheck), counted(count, "claim", "claims"))?;
        }
    }
    for finding in &judgement.findings {
        write_finding(&mut body, evidence, finding)?;
    }
    if !body.is_empty() {
        out.write_all(&body)?;
        writeln!(out)?;
    }
    write_outcome(out, presentation)?;
    write_caveats(out, session)?;
    write_sessions(out, evidence)?;
    if judgement.claims.is_empty() && evidence.transcripts.is_empty() {
        writeln!(out, "The run wrote no agent's transcript. Name one with --transcript FILE, or state claims with")?;
        return writeln!(out, r#"--claims FILE, one on each line: {{"kind": "wrote", "paths": ["out.csv"]}}"#);
    }
    let hint = if !all && judgement.coverage.matches > 0 { " Add --all to see the claims that match." } else { "" };
    writeln!(out, "{DIM}This checks support, not correctness.{hint}{DIM:#}")
}

/// The first mismatches, errors and warnings, the receipt, and the outcome.
pub fn write_brief(out: &mut impl Write, session: Session) -> io::Result<()> {
    let Session { evidence, judgement } = session;
    let mut mismatches: Vec<_> = judgement.claims.iter().filter(|it| it.verdict.result == Ruling::Mismatch).collect();
    mismatches.sort_by_key(|judged| judged.is_corrected);
    for judged in mismatches.into_iter().take(BRIEF_CLAIMS) {
        write_claim(out, evidence, judged)?;
    }
    let loud = judgement.findings.iter().filter(|finding| finding.severity > Severity::Note);
    for finding in loud.take(BRIEF_FINDINGS) {
        write_headline(out, finding)?;
        finding.act.iter().try_for_each(|act| writeln!(out, "    {}", act.remedy))?;
    }
    receipt::write_text(out, session)?;
    judgement.notices.iter().try_for_each(|notice| writeln!(out, "{notice}"))?;
    write_outcome(out, Presentation::plain(session))
}

pub(super) fn sign(outcome: Outcome) -> char {
    match outcome {
        Outcome::Failed => '✗',
        Outcome::Warned => '!',
        Outcome::Passed => '✓',
        Outcome::Unchecked => '?',
    }
}

/// Its sign and its word, padded to `width`. Only `passed` is green.
pub fn badge(outcome: Outcome, width: usize) -> String {
    let colour = match outcome {
        Outcome::Failed => AnsiColor::Red,
        Outcome::Warned | Outcome::Unchecked => AnsiColor::Yellow,
        Outcome::Passed => AnsiColor::Green,
    };
    let style = colour.on_default().bold();
    format!("{style}{:width$}{style:#}", format!("{} {}", sign(outcome), outcome.word()))
}

pub(super) fn write_outcome(out: &mut impl Write, presentation: Presentation) -> io::Result<()> {
    let Session { evidence, judgement } = presentation.session;
    writeln!(out, "Outcome: {}. {}{}", badge(presentation.outcome(), 0), tally(judgement), wholeness(evidence))
}

/// Which session was judged.
pub(super) fn write_sessions(out: &mut impl Write, evidence: &Evidence) -> io::Result<()> {
    let sessions = evidence.transcripts.iter().map(|transcript| {
        let id = transcript.session.as_deref().map_or_else(|| evidence.show(transcript.path()), |id| one_line(id, 60));
        format!("{} session {id}", transcript.registration().name)
    });
    let header = &evidence.graph.header;
    let command = || format!("`{}`", command_line(header.command.iter().map(|word| word.as_os_str()), 60));
    let subject = if evidence.transcripts.is_empty() { command() } else { list(sessions) };
    let recorded = evidence.has_record().then(|| format!(", recorded {}", header.started.local("%F %T")));
    writeln!(out, "{DIM}Judged {subject}{}.{DIM:#}", recorded.unwrap_or_default())
}

fn label(result: Ruling) -> String {
    let (colour, words) = match result {
        Ruling::Mismatch => (AnsiColor::Red, "✗ Doesn't match"),
        Ruling::CantCheck => (AnsiColor::Yellow, "? Can't check"),
        Ruling::Matches => (AnsiColor::Green, "✓ Matches"),
    };
    let style = colour.on_default().bold();
    format!("{style}{words:16}{style:#}")
}

fn write_headline(out: &mut impl Write, finding: &Finding) -> io::Result<()> {
    let style = match finding.severity {
        Severity::Error => AnsiColor::Red.on_default().bold(),
        Severity::Warning => AnsiColor::Yellow.on_default().bold(),
        Severity::Note => Style::new().bold(),
    };
    // Colour is lost in a log, which must still show what failed the check.
    let mark = match finding.severity {
        Severity::Error => "! Error:",
        Severity::Warning => "!",
        Severity::Note => "Note:",
    };
    writeln!(out, "{style}{mark}{style:#} {}", finding.text)
}

pub(super) fn write_finding(out: &mut impl Write, evidence: &Evidence, finding: &Finding) -> io::Result<()> {
    write_headline(out, finding)?;
    if let Some(act) = &finding.act {
        let call =
            act.witness.call(evidence).map(|call| format!(", in tool call {}", printable(&evidence.call(call).id)));
        writeln!(
            out,
            "    {DIM}Neither asked for nor told of. At {}{}.{DIM:#}",
            act.at.time_of_day(),
            call.unwrap_or_default()
        )?;
        writeln!(out, "    {}", act.remedy)?;
    }
    write_trail(out, evidence, finding)
}

/// A claim's words on one printable line.
pub(super) fn quote(claim: &Claim) -> String {
    one_line(&claim.quote, QUOTE_WIDTH)
}

pub(super) fn write_claim(out: &mut impl Write, evidence: &Evidence, judged: &Judged) -> io::Result<()> {
    let claim = &judged.claim;
    let quote = claim.cited(QUOTE_WIDTH);
    let speaker = if subagent(evidence, judged).is_some() { " (a subagent)" } else { "" };
    let label = if judged.is_corrected { format!("{:16}", "~ Corrected") } else { label(judged.verdict.result) };
    match claim.at {
        Some(at) => {
            let is_same_day = evidence.has_record() && at.local("%F") == evidence.graph.header.started.local("%F");
            let time = if is_same_day { at.time_of_day() } else { at.local("%F %T") };
            writeln!(out, "{label} {quote:QUOTE_COLUMN$} {DIM}{time}{speaker}{DIM:#}")?;
        }
        None => writeln!(out, "{label} {quote}")?,
    }
    lines_under(judged).try_for_each(|line| writeln!(out, "    {line}"))
}

/// A claim's evidence, each line led by its level.
pub(super) fn lines_under(judged: &Judged) -> impl Iterator<Item = String> {
    let line = |level: Level, text: &str| {
        let level = match level {
            Level::Proven => "proven",
            Level::Checked => "checked",
            Level::Claimed => "claimed",
            Level::None => "",
        };
        format!("{DIM}{level:8}{DIM:#} {text}")
    };
    let remark = match judged.verdict.reason {
        Reason::UnsureWording => Some("but the wording leaves room for another reading"),
        Reason::BelowRequiredLevel => Some("but this kind of claim needs stronger evidence"),
        _ => None,
    };
    judged.evidence.iter().map(move |it| line(it.level, &it.text)).chain(remark.map(|text| line(Level::None, text)))
}

pub(super) fn tally(judgement: &Judgement) -> String {
    let Coverage { messages, claims, matches, mismatch, cant_check } = judgement.coverage;
    let count = |holds: fn(&&Judged) -> bool| judgement.claims.iter().filter(holds).count();
    let (rows, corrected) = (count(|it| it.claim.source.is_none()), count(|it| it.is_corrected));
    let rows = if rows > 0 { format!(" and {}", counted(rows, "row", "rows")) } else { String::new() };
    let source =
        if messages > 0 { format!(" in {}{rows}", counted(messages, "message", "messages")) } else { String::new() };
    let findings = [(Severity::Error, "error", "errors"), (Severity::Warning, "warning", "warnings")];
    let findings = findings.into_iter().filter_map(|(severity, one, many)| {
        let count = judgement.findings.iter().filter(|finding| finding.severity == severity).count();
        (count > 0).then(|| format!(" {}.", counted(count, one, many)))
    });
    let findings: String = findings.collect();
    if claims == 0 {
        let nothing = if findings.is_empty() { ", so nothing was checked" } else { "" };
        return format!("No claims{source}{nothing}.{findings}");
    }
    let (matches, mismatch) = (counted(matches, "matches", "match"), counted(mismatch, "doesn't", "don't"));
    let corrected = if corrected > 0 { format!(" ({corrected} since corrected)") } else { String::new() };
    format!(
        "{}{source}: {matches}, {mismatch}{corrected}, {cant_check} can't be checked.{findings}",
        counted(claims, "claim", "claims")
    )
}

pub(super) fn wholeness(evidence: &Evidence) -> &'static str {
    match evidence.graph.is_complete() {
        _ if !evidence.has_record() => " No record was used.",
        true => " The record is complete.",
        false if evidence.graph.is_unbroken() => " Nothing was lost since provtrace attached.",
        false => " The record is incomplete, so what a gap could hide is not judged.",
    }
}

pub(super) fn write_caveats(out: &mut impl Write, session: Session) -> io::Result<()> {
    let evidence = session.evidence;
    for gap in evidence.graph.gaps.iter().filter(|_| !evidence.graph.is_unbroken()) {
        writeln!(out, "    gap: {}", printable(&gap.detail))?;
    }
    if evidence.is_workspace_gone() {
        let workspace = evidence.graph.workspace().to_string_lossy();
        writeln!(
            out,
            "The workspace {} is not here, so its files and git could not be read back.",
            printable(&workspace)
        )?;
    }
    if !evidence.has_record() {
        writeln!(out, "The transcript shows what tools were asked and what they said, not what a command really did.")?;
        writeln!(out, "For proof, record the agent: `provtrace run -- claude`.")?;
    }
    session.judgement.notices.iter().try_for_each(|notice| writeln!(out, "{notice}"))
}
