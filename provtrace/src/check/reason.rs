//! The stable words that say why a claim got its result. `docs/checking.md` explains each.

use serde::Serialize;

macro_rules! reasons {
    ($($reason:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Reason {
            $($reason,)*
        }

        impl Reason {
            pub const ALL: &[Self] = &[$(Self::$reason,)*];
        }
    };
}

reasons! {
    // Any kind
    NoRecord BeforeRecord AfterRecord IncompleteRecord UnsureWording BelowRequiredLevel NoEvidence
    AmbiguousPath UnknownPath OutsideTree ChangedOutside ClockStepped TranscriptTampered
    // Writing, deleting and renaming
    Written WrittenEarlier NotWritten SameContent Restored RemovedSince MovedOnly LeftEmpty
    AlreadyExisted MetadataOnly
    Deleted StillExists NeverExisted Untracked Renamed NotRenamed PartlyDone Replaced
    // Reading
    Shown PartlyShown Scanned NotRead ReadByOther
    // Restraint
    Unchanged Changed NoOthers OthersChanged OthersRead ChangedByClient VagueScope
    // Lineage
    Descends NotAnAncestor ThroughModel
    // Tests
    Passed Failed Killed ZeroTests NoRun Stale ChangedSince OutputCut StillRunning UnknownRunner SubsetOnly
    OtherScope WrongCount CountUnseen HasWarnings
    // Commands and git
    Ran NotRun Committed NoSuchCommit OlderCommit Pushed NotPushed GitDone GitNotDone
    // Content
    Measured WrongValue Unmeasured UnknownFormat NoSuchFile Found NotFound UnknownPattern SettingAgrees NoSuchSetting
    // Sources
    Consulted NotConsulted
    // The transcript alone
    ToolCallAgrees ToolCallFailed NoToolCall StatusHidden ShellMayHave
}
