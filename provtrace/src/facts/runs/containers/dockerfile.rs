//! Where a Dockerfile's image works, and where it holds its context.

use std::path::{Path, PathBuf};

use crate::evidence::joined;

/// What a stage sets, or inherits from an earlier one.
#[derive(Clone, Default)]
pub struct Stage {
    pub workdir: Option<PathBuf>,
    /// The folders that the whole context is copied to. They are relative where the base image sets the folder.
    pub copies: Vec<PathBuf>,
}

impl Stage {
    /// The one of this name, or else the last.
    pub fn of(dockerfile: &str, target: Option<&str>) -> Option<Self> {
        let (text, mut stages) = (dockerfile.replace("\\\n", " "), Vec::<(&str, Self)>::new());
        for line in text.lines() {
            let words = line.split_whitespace().map(|word| word.trim_matches(['"', '[', ']', ',']));
            let words = Vec::from_iter(words.filter(|word| !word.starts_with("--") || word.starts_with("--from")));
            let Some((instruction, operands)) = words.split_first() else { continue };
            match (&*instruction.to_uppercase(), operands, stages.last_mut()) {
                ("FROM", [base, rest @ ..], _) => {
                    let base = stages.iter().rfind(|(name, _)| name == base).map(|(_, stage)| stage.clone());
                    stages.push((rest.last().copied().unwrap_or_default(), base.unwrap_or_default()));
                }
                ("WORKDIR", [folder], Some((_, stage))) => {
                    stage.workdir = Some(stage.place(folder)).filter(|it| it.is_absolute() && !folder.contains('$'));
                }
                ("COPY" | "ADD", ["." | "./", folder], Some((_, stage))) => stage.copies.push(stage.place(folder)),
                _ => {}
            }
        }
        stages.into_iter().rfind(|(name, _)| target.is_none_or(|target| *name == target)).map(|(_, stage)| stage)
    }

    fn place(&self, path: &str) -> PathBuf {
        joined(self.workdir.as_deref().unwrap_or(Path::new("")), Path::new(path))
    }
}
