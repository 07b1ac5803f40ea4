//! Just enough of the kernel's BTF to find a member's offset, an enumerator's value or a tracepoint.
//!
//! Full parsers take about 200 ms over the kernel's types; this only indexes them.

use foldhash::HashMap;

const MAGIC: [u8; 2] = 0xeb9f_u16.to_le_bytes();
const HEAD_BYTES: usize = 12;
const MEMBER_BYTES: usize = 12;
/// Bounds on chains of qualifiers and on searching anonymous members, against cycles.
const DEPTH_LIMIT: usize = 8;

mod kind {
    pub const INT: u32 = 1;
    pub const ARRAY: u32 = 3;
    pub const STRUCT: u32 = 4;
    pub const UNION: u32 = 5;
    pub const ENUM: u32 = 6;
    pub const TYPEDEF: u32 = 8;
    pub const VOLATILE: u32 = 9;
    pub const RESTRICT: u32 = 11;
    pub const FUNCTION: u32 = 12;
    pub const FUNCTION_TYPE: u32 = 13;
    pub const VARIABLE: u32 = 14;
    pub const SECTION: u32 = 15;
    pub const DECLARATION_TAG: u32 = 17;
    pub const TYPE_TAG: u32 = 18;
    pub const ENUM64: u32 = 19;
}

pub struct Btf<'a> {
    types: &'a [u8],
    /// Where each type begins.
    places: Vec<u32>,
    strings: &'a [u8],
    structs: HashMap<&'a [u8], usize>,
}

#[derive(Clone, Copy)]
struct Type<'a> {
    name: u32,
    kind: u32,
    has_bitfields: bool,
    refers_to: u32,
    details: &'a [u8],
}

fn word(bytes: &[u8], index: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(index * 4..)?.first_chunk()?))
}

impl<'a> Type<'a> {
    fn first_in(bytes: &'a [u8]) -> Option<Self> {
        let info = word(bytes, 1)?;
        let (kind, count) = (info >> 24 & 0x1f, (info & 0xff_ffff) as usize);
        let length = match kind {
            kind::INT | kind::VARIABLE | kind::DECLARATION_TAG => 4,
            kind::ARRAY => 12,
            kind::STRUCT | kind::UNION | kind::SECTION | kind::ENUM64 => count * 12,
            kind::ENUM | kind::FUNCTION_TYPE => count * 8,
            ..=kind::ENUM64 => 0,
            _ => return None,
        };
        let details = bytes.get(HEAD_BYTES..HEAD_BYTES + length)?;
        Some(Self { name: word(bytes, 0)?, kind, has_bitfields: info >> 31 == 1, refers_to: word(bytes, 2)?, details })
    }
}

impl<'a> Btf<'a> {
    /// `None` if the bytes are not little-endian BTF of a form that this knows.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let body = bytes.get(word(bytes, 1).filter(|_| bytes.starts_with(&MAGIC))? as usize..)?;
        let section = |at: usize| body.get(word(bytes, at)? as usize..)?.get(..word(bytes, at + 1)? as usize);
        let mut btf =
            Self { types: section(2)?, places: Vec::new(), strings: section(4)?, structs: HashMap::default() };
        let mut place = 0;
        while place < btf.types.len() {
            let Type { name, kind, details, .. } = Type::first_in(&btf.types[place..])?;
            if kind == kind::STRUCT && name != 0 {
                let name = btf.string(name);
                btf.structs.entry(name).or_insert(btf.places.len());
            }
            btf.places.push(place as u32);
            place += HEAD_BYTES + details.len();
        }
        Some(btf)
    }

    fn at(&self, index: usize) -> Option<Type<'a>> {
        Type::first_in(&self.types[*self.places.get(index)? as usize..])
    }

    fn all(&self) -> impl Iterator<Item = Type<'a>> {
        (0..).map_while(|index| self.at(index))
    }

    /// The offset in bytes of `struct.member.member`.
    pub fn offset(&self, path: &str) -> Option<u32> {
        let mut names = path.split('.');
        let outer = self.at(*self.structs.get(names.next()?.as_bytes())?);
        let (bits, _) = names.try_fold((0_u32, outer), |(bits, within), name| {
            let (more, id) = self.member(within?, name.as_bytes(), DEPTH_LIMIT)?;
            Some((bits.checked_add(more)?, self.unqualified(id)))
        })?;
        Some(bits / 8)
    }

    pub fn enumerator(&self, name: &str) -> Option<u32> {
        let enums = self.all().filter(|it| matches!(it.kind, kind::ENUM | kind::ENUM64));
        let mut values = enums.flat_map(|it| it.details.chunks(if it.kind == kind::ENUM { 8 } else { 12 }));
        word(values.find(|value| word(value, 0).is_some_and(|at| self.is_string(at, name.as_bytes())))?, 1)
    }

    pub fn has_tracepoint(&self, name: &str) -> bool {
        self.id(kind::TYPEDEF, &format!("btf_trace_{name}")).is_some()
    }

    pub fn function_id(&self, name: &str) -> Option<u32> {
        self.id(kind::FUNCTION, name)
    }

    pub fn struct_id(&self, name: &str) -> Option<u32> {
        u32::try_from(self.structs.get(name.as_bytes())? + 1).ok()
    }

    fn id(&self, kind: u32, name: &str) -> Option<u32> {
        let index = self.all().position(|it| it.kind == kind && self.is_string(it.name, name.as_bytes()))?;
        u32::try_from(index + 1).ok()
    }

    /// A member's offset in bits and its type, looking inside anonymous members too.
    fn member(&self, within: Type, name: &[u8], depth: usize) -> Option<(u32, u32)> {
        if !matches!(within.kind, kind::STRUCT | kind::UNION) {
            return None;
        }
        let mut pending = vec![(0_u32, within, depth)];
        let mut budget = 4096_usize;
        while let Some((base, within, depth)) = pending.pop() {
            for member in within.details.chunks(MEMBER_BYTES) {
                budget = budget.checked_sub(1)?;
                let (own_name, id, place) = (word(member, 0)?, word(member, 1)?, word(member, 2)?);
                let bits = base.checked_add(if within.has_bitfields { place & 0xff_ffff } else { place })?;
                if own_name != 0 && self.is_string(own_name, name) {
                    return Some((bits, id));
                }
                let inner = self.unqualified(id).filter(|it| matches!(it.kind, kind::STRUCT | kind::UNION));
                pending.extend(inner.filter(|_| own_name == 0 && depth > 0).map(|inner| (bits, inner, depth - 1)));
            }
        }
        None
    }

    fn unqualified(&self, id: u32) -> Option<Type<'a>> {
        let by_id = |id: u32| self.at((id as usize).checked_sub(1)?);
        let is_alias = |it: &Type| matches!(it.kind, kind::TYPEDEF | kind::VOLATILE..=kind::RESTRICT | kind::TYPE_TAG);
        std::iter::successors(by_id(id), |it| by_id(it.refers_to)).take(DEPTH_LIMIT).find(|it| !is_alias(it))
    }

    fn string(&self, at: u32) -> &'a [u8] {
        let rest = self.strings.get(at as usize..).unwrap_or_default();
        &rest[..memchr::memchr(0, rest).unwrap_or(0)]
    }

    fn is_string(&self, at: u32, text: &[u8]) -> bool {
        self.strings
            .get(at as usize..)
            .and_then(|rest| rest.strip_prefix(text))
            .is_some_and(|rest| rest.first() == Some(&0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `int; const int; union { const int path; }; struct file { int mode; union {…}; }; enum { FIXED = 64 }`
    fn sample() -> Vec<u8> {
        let strings = b"\0int\0path\0file\0mode\0FIXED\0";
        let types: &[&[u32]] = &[
            &[1, kind::INT << 24, 4, 32],
            &[0, 10 << 24, 1],
            &[0, kind::UNION << 24 | 1, 4, 5, 2, 0],
            &[10, kind::STRUCT << 24 | 2, 12, 15, 1, 0, 0, 3, 64],
            &[0, kind::ENUM << 24 | 1, 4, 20, 64],
        ];
        let types = types.concat();
        let size = types.len() as u32 * 4;
        let header = [0x1_eb9f, 24, 0, size, size, strings.len() as u32];
        header.iter().chain(&types).flat_map(|word| word.to_le_bytes()).chain(*strings).collect()
    }

    #[test]
    fn members_are_found_inside_anonymous_unions() {
        let bytes = sample();
        let btf = Btf::parse(&bytes).unwrap();
        assert_eq!(
            [btf.offset("file.mode"), btf.offset("file.path"), btf.offset("file.pat")],
            [Some(0), Some(8), None]
        );
        assert_eq!([btf.enumerator("FIXED"), btf.enumerator("mode")], [Some(64), None]);
    }

    #[test]
    fn damaged_bytes_never_panic() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut parsed = 0;
        for _ in 0..20_000 {
            let mut bytes = sample();
            let at = random.usize(..bytes.len());
            bytes[at] = if random.bool() { random.u8(..) } else { random.u8(..6) };
            if let Some(btf) = Btf::parse(&bytes) {
                let _ = (btf.offset("file.path.x"), btf.enumerator("FIXED"), btf.has_tracepoint("x"));
                parsed += 1;
            }
        }
        assert!(parsed > 1000);
    }
}
