//! Sparse vectors: `struct<indices: list<int32>, values: list<float32>>`, with indices ascending.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Float32Array, Int32Array, ListArray, NullBufferBuilder, StructArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, Field, FieldRef, Fields, Float32Type, Int32Type};

use crate::kernels::runs::count_runs;
use crate::{Error, Result};

/// The key of a vector's size in its field's metadata.
const SIZE: &str = "size";

fn item(data_type: DataType) -> FieldRef {
    Arc::new(Field::new_list_field(data_type, true))
}

fn parts() -> Fields {
    let list = |name, of| Field::new(name, DataType::List(item(of)), true);
    vec![list("indices", DataType::Int32), list("values", DataType::Float32)].into()
}

pub fn vector_type() -> DataType {
    DataType::Struct(parts())
}

/// How a column of vectors with indices in `0..size` is declared.
pub fn vector_field(size: usize) -> FieldRef {
    Arc::new(Field::new("", vector_type(), true).with_metadata([(SIZE.to_owned(), size.to_string())]))
}

/// The size that [`vector_field`] recorded.
pub fn vector_size(field: &Field) -> Option<usize> {
    field.metadata().get(SIZE)?.parse().ok()
}

/// A row's indices and values, in a plain array of [`vector_type`]. `None` for a missing row.
pub fn vector_rows<'a>(array: &'a ArrayRef) -> impl Fn(usize) -> Option<(&'a [i32], &'a [f32])> {
    let [indices, values] = [0, 1].map(|part| array.as_struct().column(part).as_list::<i32>());
    let all_indices = indices.values().as_primitive::<Int32Type>().values();
    let all_values = values.values().as_primitive::<Float32Type>().values();
    let span = |list: &ListArray, row: usize| list.offsets()[row] as usize..list.offsets()[row + 1] as usize;
    move |row| array.is_valid(row).then(|| (&all_indices[span(indices, row)], &all_values[span(values, row)]))
}

/// A block from a [`VectorBuilder`] with other values, which `row` appends, given a row's indices and old values.
#[inline]
pub fn revalued(array: &ArrayRef, mut row: impl FnMut(&[i32], &[f32], &mut Vec<f32>)) -> Result<ArrayRef> {
    let (indices, old) = (array.as_struct().column(0), array.as_struct().column(1).as_list::<i32>());
    let mut values = Vec::with_capacity(old.values().len());
    (0..array.len()).filter_map(vector_rows(array)).for_each(|(indices, old)| row(indices, old, &mut values));
    let (values, nulls) = (Arc::new(Float32Array::from(values)), array.nulls().cloned());
    let values = ListArray::try_new(item(DataType::Float32), old.offsets().clone(), values, nulls.clone())?;
    Ok(Arc::new(StructArray::try_new(parts(), vec![Arc::clone(indices), Arc::new(values)], nulls)?))
}

/// Builds a block of vectors: push a row's entries by ascending index, then end the row.
pub struct VectorBuilder {
    ends: Vec<i32>,
    indices: Vec<i32>,
    values: Vec<f32>,
    present: NullBufferBuilder,
}

impl VectorBuilder {
    pub fn with_capacity(rows: usize, entries: usize) -> Self {
        let mut ends = Vec::with_capacity(rows + 1);
        ends.push(0);
        let (indices, values) = (Vec::with_capacity(entries), Vec::with_capacity(entries));
        Self { ends, indices, values, present: NullBufferBuilder::new(rows) }
    }

    #[inline]
    pub fn push(&mut self, index: i32, value: f32) {
        self.indices.push(index);
        self.values.push(value);
    }

    /// Pushes how often each index occurs. It may reorder them.
    #[inline]
    pub fn push_counts(&mut self, indices: &mut [i32]) {
        count_runs(indices, &mut self.indices, &mut self.values);
    }

    /// The entries of the row that is being built, for weighting them.
    #[inline]
    pub fn row(&mut self) -> (&[i32], &mut [f32]) {
        let start = self.ends[self.ends.len() - 1] as u32 as usize;
        (&self.indices[start..], &mut self.values[start..])
    }

    #[inline]
    pub fn end_row(&mut self) {
        self.ends.push(self.indices.len() as i32);
        self.present.append_non_null();
    }

    #[inline]
    pub fn missing_row(&mut self) {
        self.ends.push(self.indices.len() as i32);
        self.present.append_null();
    }

    pub fn finish(mut self) -> Result<ArrayRef> {
        if self.indices.len() > i32::MAX as usize {
            return Err(Error::data(format!("a block of vectors has more than the limit of {} entries", i32::MAX)));
        }
        let (offsets, nulls) = (OffsetBuffer::new(self.ends.into()), self.present.finish());
        let list = |items: ArrayRef| -> Result<ArrayRef> {
            Ok(Arc::new(ListArray::try_new(item(items.data_type().clone()), offsets.clone(), items, nulls.clone())?))
        };
        let indices = list(Arc::new(Int32Array::from(self.indices)))?;
        let values = list(Arc::new(Float32Array::from(self.values)))?;
        Ok(Arc::new(StructArray::try_new(parts(), vec![indices, values], nulls)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_come_back_as_they_were_built() {
        let mut builder = VectorBuilder::with_capacity(3, 0);
        builder.end_row();
        builder.missing_row();
        builder.push_counts(&mut [7, 2, 7]);
        builder.row().1[0] = 0.5;
        builder.end_row();
        let array = builder.finish().unwrap();
        let row = vector_rows(&array);
        assert_eq!([row(0), row(1), row(2)], [Some((&[][..], &[][..])), None, Some((&[2, 7][..], &[0.5, 2.0][..]))]);
        assert_eq!((array.data_type(), vector_size(&vector_field(8))), (&vector_type(), Some(8)));
    }
}
