//! Arrays, images and documents. Their parsers make the best of a file that was cut short, so its end is checked too.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::os::unix::fs::FileExt;

use hayro_syntax::Pdf;
use hayro_syntax::object::Dict;
use hayro_syntax::object::dict::keys;
use imagesize::ImageType;

use super::{Contents, Fault, Readings, png};

/// In bytes. A format's closing mark lies this near the end.
const END: u64 = 1024;
/// A pickled array's last two instructions: build the object, and stop.
const PICKLE_END: &[u8] = b"b.";

pub fn array(file: File) -> Result<Contents, Fault> {
    let (length, mut input) = (file.metadata().or(Err(Fault::Unsteady))?.len(), BufReader::new(&file));
    let header = npyz::NpyHeader::from_reader(&mut input).or(Err(Fault::Damaged))?;
    let (shape, held) = (header.shape().to_vec(), length.saturating_sub(input.stream_position().unwrap_or(length)));
    let is_whole = match header.dtype().num_bytes() {
        Some(item) => {
            shape.iter().try_fold(item as u64, |all, &axis| all.checked_mul(axis)).is_some_and(|it| it <= held)
        }
        // Pickled objects have no one size.
        None => end_of(&file).ends_with(PICKLE_END),
    };
    is_whole.then_some(()).ok_or(Fault::BrokenData)?;
    let table = if let [rows, columns] = shape[..] { Some(Readings::exact(rows, columns, &[])) } else { None };
    Ok(Contents { table, shape: Some(shape), ..Contents::default() })
}

pub fn image(file: File) -> Result<Contents, Fault> {
    let mut input = BufReader::new(file);
    let sort = imagesize::reader_type(&mut input).or(Err(Fault::Damaged))?;
    let size = sort.reader_size(&mut input).or(Err(Fault::Damaged))?;
    if sort == ImageType::Png {
        input.rewind().ok().and_then(|()| png::verify(input)).ok_or(Fault::BrokenData)?;
    }
    Ok(Contents { pixels: Some([size.width as u64, size.height as u64]), ..Contents::default() })
}

pub fn document(mut file: File) -> Option<Contents> {
    memchr::memmem::find(&end_of(&file), b"%%EOF")?;
    let mut bytes = Vec::with_capacity(file.metadata().ok()?.len() as usize);
    file.read_to_end(&mut bytes).ok()?;
    let document = Pdf::new(bytes).ok()?;
    let (objects, pages) = (document.xref(), document.pages().len() as u32);
    // The parser passes over the pages that it cannot read.
    let stated = objects.get::<Dict>(objects.root_id())?.get::<Dict>(keys::PAGES)?.get::<u32>(keys::COUNT)?;
    (pages == stated).then(|| Contents { pages: Some(pages.into()), ..Contents::default() })
}

fn end_of(file: &File) -> Vec<u8> {
    let length = file.metadata().map_or(0, |it| it.len());
    let mut end = vec![0; length.min(END) as usize];
    file.read_exact_at(&mut end, length.saturating_sub(END)).map_or(Vec::new(), |()| end)
}
