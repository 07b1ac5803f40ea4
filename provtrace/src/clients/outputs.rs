//! Reading back what a tool call gave, from wherever its client keeps it.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::claude;
use crate::transcript::{Body, Output, ToolCall, Transcript};

/// Of a spilled output, this many bytes are read from each end.
const SPILL_END: u64 = 1 << 20;

impl Transcript {
    /// What a call gave back, with its spilled output. `None` if it has no result, or the file has since changed.
    pub fn output(&self, call: &ToolCall) -> Option<Output> {
        let mut output = self.stored_output(call)?;
        if let Some(spilled) = output.spilled.as_deref().and_then(|path| self.read_spilled(path)) {
            output.returned = Some(spilled);
        }
        Some(output)
    }

    fn stored_output(&self, call: &ToolCall) -> Option<Output> {
        let Body::Row { file, offset, length } = call.result.as_ref()?.body else { return self.kept_output(call) };
        let mut row = vec![0; length];
        File::open(&self.files[file]).ok()?.read_exact_at(&mut row, offset).ok()?;
        claude::output_in(&row, &call.id)
    }

    /// The files that hold outputs too long for the model.
    pub fn side_files(&self) -> impl Iterator<Item = PathBuf> {
        self.calls.iter().filter_map(|call| self.side_file(&self.stored_output(call)?.spilled?))
    }

    /// A transcript may come from anyone, so the side file is looked for only in the session's own folder.
    fn side_file(&self, named: &Path) -> Option<PathBuf> {
        let folder = (self.registration().spill_folder)(self.path(), named)?;
        Some(folder.join(named.file_name()?)).filter(|path| path.symlink_metadata().is_ok_and(|it| it.is_file()))
    }

    fn read_spilled(&self, named: &Path) -> Option<String> {
        let file = File::open(self.side_file(named)?).ok()?;
        let size = file.metadata().ok()?.len();
        let mut bytes = Vec::new();
        if size <= 2 * SPILL_END {
            file.take(2 * SPILL_END).read_to_end(&mut bytes).ok()?;
        } else {
            bytes.resize(2 * SPILL_END as usize + 1, b'\n');
            file.read_exact_at(&mut bytes[..SPILL_END as usize], 0).ok()?;
            file.read_exact_at(&mut bytes[SPILL_END as usize + 1..], size - SPILL_END).ok()?;
        }
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}
