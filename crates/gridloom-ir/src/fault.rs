//! The record in which a lowered kernel reports its first fault.

use crate::{Constant, MAX_RANK, Site, SiteId, SiteKind, SourceLine, Value};

/// What the first item to fail a check wrote down.
///
/// In memory it is a row of `u64`s. The first has the site plus one in its first four bytes. An item
/// claims a record by exchanging its zero site, so all zeros means no fault. Three axes of the item
/// and two details follow, which is all that an exported kernel has, and then the rest of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FaultRecord {
    /// The check that failed.
    pub site: SiteId,
    /// The item's global id, row-major. Only as many entries as the grid has axes are used.
    pub item: [u64; MAX_RANK],
    /// See [`SiteKind`].
    pub details: [u64; Self::MAX_DETAILS],
}

impl FaultRecord {
    /// The size of a record.
    pub const BYTES: usize = 8 * (1 + MAX_RANK + Self::MAX_DETAILS);
    /// The most details that a check has.
    pub const MAX_DETAILS: usize = 6;
    /// Where each axis of the item lies, in `u64`s.
    pub(crate) const ITEM: [usize; MAX_RANK] = [1, 2, 3, 6, 7, 8, 9, 10];
    /// Where each detail lies, in `u64`s.
    pub(crate) const DETAILS: [usize; Self::MAX_DETAILS] = [4, 5, 11, 12, 13, 14];

    /// Reads the record at the start of `bytes`, if a fault has claimed it.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (words, _) = bytes.get(..Self::BYTES)?.as_chunks::<8>();
        let word = |position: usize| u64::from_ne_bytes(words[position]);
        let site = u32::from_ne_bytes(*bytes.first_chunk()?).checked_sub(1)?;
        Some(Self {
            site: SiteId(site),
            item: Self::ITEM.map(word),
            details: Self::DETAILS.map(word),
        })
    }

    /// The message for a fault of the kernel that has these sites, on a grid of `rank` axes.
    pub fn describe(&self, sites: &[Site], kernel_name: &str, rank: usize) -> String {
        let item = match &self.item[..rank.min(self.item.len())] {
            [only] => only.to_string(),
            axes => format!("{axes:?}"),
        };
        let heading = format!("kernel `{kernel_name}` faulted in item {item}");
        let Some(site) = sites.get(self.site.0 as usize) else { return heading };
        let [index, length, ..] = self.details;
        let cause = match &site.kind {
            SiteKind::Index(name) => {
                format!("index {index} is out of bounds for `{name}` of length {length}")
            }
            SiteKind::NegativeIndex(name) => {
                format!("index {} of `{name}` is negative", index.cast_signed())
            }
            SiteKind::Assertion(message) => message.clone(),
            SiteKind::Formatted(pieces, scalars) => {
                let detail = |Value(position)| {
                    Constant::from_bits(scalars[position as usize], self.details[position as usize])
                };
                let mut message = String::new();
                pieces.iter().for_each(|piece| piece.show(&mut message, detail));
                message
            }
        };
        match site.at {
            SourceLine::NOWHERE => format!("{heading}: {cause}"),
            at => format!("{heading}: {cause}\n  at {at}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zeros_are_no_fault() {
        assert_eq!(FaultRecord::decode(&[0; FaultRecord::BYTES]), None);
    }

    #[test]
    fn a_message_names_the_kernel_item_index_length_and_line() {
        let mut bytes = [0u64, 2, 5, 0, 9, 3].map(u64::to_ne_bytes).concat();
        bytes.resize(FaultRecord::BYTES, 0);
        bytes[..4].copy_from_slice(&1u32.to_ne_bytes());
        let at = SourceLine { file: "src/main.rs", line: 7, column: 5 };
        let sites = [Site { kind: SiteKind::Index("bins".into()), at }];
        assert_eq!(
            FaultRecord::decode(&bytes).unwrap().describe(&sites, "histogram", 2),
            "kernel `histogram` faulted in item [2, 5]: \
             index 9 is out of bounds for `bins` of length 3\n  at src/main.rs:7:5"
        );
    }
}
