//! The envelope of a stored model: a header, tagged sections and a checksum.

use bytemuck::{Pod, Zeroable};
use crc::{CRC_32_ISO_HDLC, Crc, NoTable};

use super::Names;
use crate::Error;
use crate::error::ensure;

/// The version of the format that this release writes.
pub const VERSION: u32 = 1;

const MAGIC: [u8; 4] = *b"LFRE";
/// Without a table the checksum is slower, but it runs once and costs no flash.
const CHECKSUM: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);

/// Aligns a model's bytes, which `include_bytes!` does not.
///
/// ```
/// use labelfree_core::{Error, Model, model::Aligned};
///
/// // In firmware: `&Aligned(*include_bytes!("pump.lfm"))`.
/// static BYTES: &Aligned<[u8]> = &Aligned(*b"not a model at all");
/// assert_eq!(Model::read(&BYTES.0).err(), Some(Error::NotAModel));
/// ```
#[derive(Debug)]
#[repr(C, align(4))]
pub struct Aligned<Bytes: ?Sized>(pub Bytes);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 4],
    version: u32,
    /// Of the whole model, header and checksum included.
    length: u32,
}

pub(crate) type Tag = [u8; 4];

/// The sections of a model whose checksum holds. They are read in the order that they were written.
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    /// The tag of the `first` section tells the kind: a model, its integer form, or a prior.
    pub fn open(bytes: &'a [u8], first: Tag) -> Result<Self, Error> {
        ensure(bytes.first_chunk() == Some(&MAGIC), Error::NotAModel)?;
        let header = bytes.get(..size_of::<Header>()).ok_or(Error::Truncated)?;
        let header: &Header = bytemuck::try_from_bytes(header).map_err(|_| Error::Alignment)?;
        ensure(header.version <= VERSION, Error::Version(header.version))?;
        let whole = bytes.get(..header.length as usize).ok_or(Error::Truncated)?;
        let (covered, checksum) = whole.split_last_chunk().ok_or(Error::Checksum)?;
        ensure(CHECKSUM.checksum(covered) == u32::from_le_bytes(*checksum), Error::Checksum)?;
        let rest = covered.get(size_of::<Header>()..).ok_or(Error::Malformed)?;
        ensure(rest.first_chunk() == Some(&first), Error::Kind).map(|()| Self { rest })
    }

    /// The next section, which must have this tag.
    pub fn section<T: Pod>(&mut self, tag: Tag) -> Result<&'a [T], Error> {
        bytemuck::try_cast_slice(self.payload(tag).ok_or(Error::Malformed)?)
            .map_err(|_| Error::Malformed)
    }

    fn payload(&mut self, tag: Tag) -> Option<&'a [u8]> {
        let (_, rest) = self.rest.split_first_chunk().filter(|(own, _)| **own == tag)?;
        let (length, rest) = rest.split_first_chunk()?;
        let length = u32::from_le_bytes(*length) as usize;
        let payload = rest.get(..length)?;
        self.rest = rest.get(length.next_multiple_of(4)..)?;
        Some(payload)
    }

    /// Whether the next section has this tag.
    pub fn is_at(&self, tag: Tag) -> bool {
        self.rest.first_chunk() == Some(&tag)
    }

    /// The next section, which must be text.
    pub fn names(&mut self, tag: Tag) -> Result<Names<'a>, Error> {
        str::from_utf8(self.section(tag)?).map(Names).map_err(|_| Error::Malformed)
    }

    /// Refuses sections that nothing has read.
    pub fn close(self) -> Result<(), Error> {
        ensure(self.rest.is_empty(), Error::Malformed)
    }
}

/// The bytes that these sections take, envelope included.
pub(crate) fn length(sections: &[(Tag, &[u8])]) -> usize {
    let body: usize =
        sections.iter().map(|(_, payload)| 8 + payload.len().next_multiple_of(4)).sum();
    size_of::<Header>() + body + size_of::<u32>()
}

/// Writes a whole model, and returns its length.
pub(crate) fn write(sections: &[(Tag, &[u8])], buffer: &mut [u8]) -> Result<usize, Error> {
    let needed = length(sections);
    let header = Header {
        magic: MAGIC,
        version: VERSION,
        length: needed.try_into().map_err(|_| Error::Limit)?,
    };
    let whole = buffer.get_mut(..needed).and_then(<[u8]>::split_last_chunk_mut);
    let (covered, checksum) = whole.ok_or(Error::Buffer { needed })?;
    let mut slots = covered.iter_mut();
    let mut put = |bytes: &[u8]| {
        let padding = core::iter::repeat_n(&0, bytes.len().wrapping_neg() % 4);
        bytes.iter().chain(padding).zip(&mut slots).for_each(|(byte, slot)| *slot = *byte);
    };
    put(bytemuck::bytes_of(&header));
    for (tag, payload) in sections {
        put(tag);
        put(&(payload.len() as u32).to_le_bytes());
        put(payload);
    }
    *checksum = CHECKSUM.checksum(covered).to_le_bytes();
    Ok(needed)
}
