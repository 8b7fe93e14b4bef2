//! The type that holds a column of two files.

use std::sync::Arc;

use arrow::datatypes::{DataType, FieldRef, TimeUnit};

use super::logical_type;

/// `None` for a real conflict. Where no type holds every value of both, as for Int64 and Float64, each value is
/// checked as it is read.
pub fn widen(a: &DataType, b: &DataType) -> Option<DataType> {
    if a == b || b.is_null() {
        return Some(a.clone());
    }
    if a.is_null() {
        return Some(b.clone());
    }
    let (a, b) = (logical_type(a), logical_type(b));
    if a == b { Some(a) } else { one_way(&a, &b).or_else(|| one_way(&b, &a)) }
}

fn one_way(a: &DataType, b: &DataType) -> Option<DataType> {
    use DataType::*;
    let bytes = |data_type: &DataType| data_type.primitive_width().unwrap_or(0);
    Some(match (a, b) {
        _ if a.is_unsigned_integer() && b.is_signed_integer() => match bytes(b).max(2 * bytes(a)) {
            2 => Int16,
            4 => Int32,
            _ => Int64,
        },
        _ if a.is_signed_integer() && b.is_unsigned_integer() => return None,
        _ if a.is_integer() && b.is_integer() || a.is_floating() && b.is_floating() => {
            std::cmp::max_by_key(a, b, |data_type| bytes(data_type)).clone()
        }
        _ if a.is_floating() && b.is_numeric() => Float64,
        _ if let (Some((whole_a, scale_a)), Some((whole_b, scale_b))) = (digits(a), digits(b)) => {
            let scale = scale_a.max(scale_b);
            match u8::try_from(whole_a.max(whole_b) + i16::from(scale)).ok()? {
                precision @ ..=38 => Decimal128(precision, scale),
                precision => Decimal256(precision.min(76), scale),
            }
        }
        (Date32, Date64) | (Date32 | Date64, Timestamp(_, None)) | (Time32(_), Time64(_)) => b.clone(),
        (Timestamp(unit_a, zone_a), Timestamp(unit_b, zone_b)) if zone_a.is_some() == zone_b.is_some() => {
            Timestamp(*unit_a.max(unit_b), if zone_a == zone_b { zone_a.clone() } else { Some("UTC".into()) })
        }
        (Duration(unit_a), Duration(unit_b)) => Duration(*unit_a.max(unit_b)),
        (Time32(_), Time32(_)) => Time32(TimeUnit::Millisecond),
        (Time64(_), Time64(_)) => Time64(TimeUnit::Nanosecond),
        (FixedSizeBinary(_), Binary | FixedSizeBinary(_)) => Binary,
        (List(a) | FixedSizeList(a, _), List(b) | FixedSizeList(b, _)) => List(widen_field(a, b)?),
        (LargeList(a), List(b) | LargeList(b)) => LargeList(widen_field(a, b)?),
        (Struct(a), Struct(b)) if a.len() == b.len() => {
            Struct(a.iter().map(|a| widen_field(a, b.find(a.name())?.1)).collect::<Option<_>>()?)
        }
        (Map(a, _), Map(b, _)) => Map(widen_field(a, b)?, false),
        _ => return None,
    })
}

fn widen_field(a: &FieldRef, b: &FieldRef) -> Option<FieldRef> {
    let field = a.as_ref().clone().with_data_type(widen(a.data_type(), b.data_type())?);
    Some(Arc::new(field.with_nullable(a.is_nullable() || b.is_nullable())))
}

/// The digits before and after the point that an integer or decimal type can need.
fn digits(data_type: &DataType) -> Option<(i16, i8)> {
    use DataType::*;
    match data_type {
        Decimal32(precision, scale)
        | Decimal64(precision, scale)
        | Decimal128(precision, scale)
        | Decimal256(precision, scale) => Some((i16::from(*precision) - i16::from(*scale), *scale)),
        Int8 | UInt8 => Some((3, 0)),
        Int16 | UInt16 => Some((5, 0)),
        Int32 | UInt32 => Some((10, 0)),
        Int64 | UInt64 => Some((20, 0)),
        _ => None,
    }
}
