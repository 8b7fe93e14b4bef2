//! INT96 times span more years than 64-bit nanoseconds, in which they would wrap around unnoticed.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef, Fields, TimeUnit};
use parquet::basic::Type;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::Int96Type;
use parquet::errors::Result;

use super::{Footer, damaged};

/// Gives INT96 leaves microseconds where nanoseconds cannot hold them.
pub fn choose_units(footer: &Footer, fields: Fields) -> Result<Fields> {
    let leaves = footer.0.metadata.file_metadata().schema_descr().columns();
    if leaves.iter().all(|leaf| leaf.physical_type() != Type::INT96) {
        return Ok(fields);
    }
    let mut leaf = 0;
    fields.iter().map(|field| choose(footer, field, &mut leaf)).collect()
}

fn choose(footer: &Footer, field: &FieldRef, leaf: &mut usize) -> Result<FieldRef> {
    use DataType::*;
    let data_type = match field.data_type() {
        Struct(fields) => Struct(fields.iter().map(|field| choose(footer, field, leaf)).collect::<Result<_>>()?),
        List(item) => List(choose(footer, item, leaf)?),
        LargeList(item) => LargeList(choose(footer, item, leaf)?),
        FixedSizeList(item, size) => FixedSizeList(choose(footer, item, leaf)?, *size),
        Map(entries, sorted) => Map(choose(footer, entries, leaf)?, *sorted),
        other => {
            *leaf += 1;
            match other {
                Timestamp(TimeUnit::Nanosecond, zone) => Timestamp(unit(footer, *leaf - 1)?, zone.clone()),
                _ => other.clone(),
            }
        }
    };
    Ok(Arc::new(Field::clone(field).with_data_type(data_type)))
}

fn unit(footer: &Footer, leaf: usize) -> Result<TimeUnit> {
    let about = footer.0.metadata.file_metadata();
    let column = about.schema_descr().column(leaf);
    if column.physical_type() != Type::INT96 {
        return Ok(TimeUnit::Nanosecond);
    }
    // Spark's times are microseconds, so its files need no look at the values.
    if about.key_value_metadata().into_iter().flatten().any(|entry| entry.key.starts_with("org.apache.spark.")) {
        return Ok(TimeUnit::Microsecond);
    }
    let (mut fits_nanos, mut fits_micros) = (true, true);
    for group in 0..footer.0.metadata.num_row_groups() {
        let pages = footer.pages(group, footer.chunk(group, leaf))?;
        let mut reader = ColumnReaderImpl::<Int96Type>::new(Arc::clone(&column), Box::new(pages));
        let (mut defined, mut repeated, mut times) = (Vec::new(), Vec::new(), Vec::new());
        while reader.read_records(8192, Some(&mut defined), Some(&mut repeated), &mut times)?.0 > 0 {
            for time in times.drain(..) {
                fits_nanos &= time.to_seconds().abs_diff(time.to_nanos() / 1_000_000_000) <= 1;
                fits_micros &= (u64::from(time.data()[1]) << 32 | u64::from(time.data()[0])) % 1000 == 0;
            }
            defined.clear();
            repeated.clear();
        }
    }
    match (fits_nanos, fits_micros) {
        (true, _) => Ok(TimeUnit::Nanosecond),
        (_, true) => Ok(TimeUnit::Microsecond),
        _ => Err(damaged(format!(
            "column `{}` has times with nanoseconds and times outside the years 1678 to 2261; no timestamp type holds both",
            column.name()
        ))),
    }
}
