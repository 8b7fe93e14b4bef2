//! Dremio wrote a list into a field of the column metadata that Parquet has since given to an integer. Thrift readers
//! are meant to skip a field of the wrong type, but the `parquet` crate loses its place in the footer.

/// Row groups, columns, their metadata, and there the length of the Bloom filter.
const PATH: [i64; 4] = [4, 1, 3, 15];
const MAX_DEPTH: usize = 16;

/// Gives each such list a field number that nothing uses. `None` if there is none.
pub fn renumber_foreign_lists(footer: &[u8]) -> Option<Vec<u8>> {
    let mut walk = Walk { footer: footer.to_vec(), position: 0, path: Vec::new() };
    walk.value(STRUCT, 0)?;
    (walk.footer != footer).then_some(walk.footer)
}

const LIST: u8 = 9;
const STRUCT: u8 = 12;

/// A pass over Thrift's compact protocol.
struct Walk {
    footer: Vec<u8>,
    position: usize,
    path: Vec<i64>,
}

impl Walk {
    fn byte(&mut self) -> Option<u8> {
        self.position = self.position.checked_add(1)?;
        self.footer.get(self.position - 1).copied()
    }

    fn varint(&mut self) -> Option<usize> {
        let mut value = 0;
        for shift in (0..usize::BITS).step_by(7) {
            let byte = self.byte()?;
            value |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    fn value(&mut self, kind: u8, depth: usize) -> Option<()> {
        match kind {
            1..=3 => self.byte().map(drop),
            4..=6 => self.varint().map(drop),
            7 => (0..8).try_for_each(|_| self.byte().map(drop)),
            8 => {
                let length = self.varint()?;
                self.position.checked_add(length).map(|end| self.position = end)
            }
            LIST if depth < MAX_DEPTH => {
                let header = self.byte()?;
                let count = if header >> 4 == 15 { self.varint()? } else { usize::from(header >> 4) };
                (0..count).try_for_each(|_| self.value(header & 15, depth + 1))
            }
            STRUCT if depth < MAX_DEPTH => self.fields(depth + 1),
            _ => None,
        }
    }

    fn fields(&mut self, depth: usize) -> Option<()> {
        let mut field = 0;
        loop {
            // A field's header is the step from the last field's number, and its type. A boolean is all header.
            let header = self.byte()?;
            let (step, kind) = (header >> 4, header & 15);
            if step == 0 {
                return (kind == 0).then_some(());
            }
            field += i64::from(step);
            self.path.push(field);
            if kind == LIST && self.path == PATH {
                self.footer[self.position - 1] |= 0xf0;
            }
            if kind > 2 {
                self.value(kind, depth)?;
            }
            self.path.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_list_in_that_field_is_renumbered() {
        let footer = |field: [u8; 2]| [&[0x49, 0x1c, 0x19, 0x1c, 0x3c, 0xd5, 2][..], &field, &[0, 0, 0, 0]].concat();
        assert_eq!(super::renumber_foreign_lists(&footer([0x29, 0x0c])), Some(footer([0xf9, 0x0c])));
        assert_eq!(super::renumber_foreign_lists(&footer([0x25, 8])), None);
    }
}
