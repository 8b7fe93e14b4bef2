//! Parquet input: encodings, many files, partitions and replay.

use std::sync::Arc;

use arrow::array::*;
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int32Type, TimeUnit};
use featmill::ErrorKind::{Data, Recipe};
use featmill::io::input::{Dataset, Reading, Wanted};
use featmill::resources::Resources;
use parquet::basic::Compression;
use parquet::file::properties::{WriterProperties, WriterVersion};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::input_support::*;

fn ints(values: &[i64]) -> ArrayRef {
    Arc::new(Int64Array::from(values.to_vec()))
}

fn typed(values: &[f64], data_type: DataType) -> ArrayRef {
    cast(&Float64Array::from(values.to_vec()), &data_type).unwrap()
}

fn strings(values: &[&str]) -> ArrayRef {
    Arc::new(StringArray::from(values.to_vec()))
}

/// The same random levels in many types. `run` rows in a row are equal.
fn random_columns(seed: u64, rows: usize, levels: u64, nulls: u64, run: usize) -> Vec<(&'static str, ArrayRef)> {
    let draw = |row: usize, salt: u64| xxh3_64_with_seed(&(row / run).to_le_bytes(), seed ^ salt);
    let codes = || (0..rows).map(|row| (draw(row, 1) % 10 >= nulls).then(|| (draw(row, 2) % levels) as i64 - 3));
    let numbers: ArrayRef = Arc::new(codes().collect::<Int64Array>());
    let spell =
        |code: i64| format!("{}{code}", ["", "é", "a rather long prefix of a string"][code.rem_euclid(3) as usize]);
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>(
        codes().map(|code| Some(vec![Some(1); code?.rem_euclid(3) as usize])),
    );
    let types = [
        ("int8", DataType::Int8),
        ("uint16", DataType::UInt16),
        ("int64", DataType::Int64),
        ("float32", DataType::Float32),
        ("float64", DataType::Float64),
        ("flag", DataType::Boolean),
        ("decimal", DataType::Decimal128(20, 2)),
        ("time", DataType::Timestamp(TimeUnit::Millisecond, Some("UTC".into()))),
    ];
    let mut columns = vec![("list", Arc::new(lists) as ArrayRef)];
    columns.extend(types.map(|(name, data_type)| (name, cast(&numbers, &data_type).unwrap())));
    columns.push(("string", Arc::new(codes().map(|code| code.map(spell)).collect::<StringArray>())));
    columns
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_layout_reads_back_from_any_row(
        (seed, rows, bits, nulls, run) in (any::<u64>(), 1..3000usize, 0..14u32, 0..=10u64, prop::sample::select(vec![1, 1, 20])),
        (group, page, dictionary_bytes, v2, codec) in (50..3000usize, 1..900usize, 1..40_000usize, any::<bool>(), 0..3usize),
        (first, step) in (0.0..1.0, 1..1500usize),
    ) {
        let columns = random_columns(seed, rows, 1 << bits, nulls, run);
        let properties = WriterProperties::builder()
            .set_max_row_group_row_count(Some(group))
            .set_data_page_row_count_limit(page)
            .set_write_batch_size(page)
            .set_dictionary_page_size_limit(dictionary_bytes)
            .set_writer_version(if v2 { WriterVersion::PARQUET_2_0 } else { WriterVersion::PARQUET_1_0 })
            .set_compression([Compression::UNCOMPRESSED, Compression::SNAPPY, Compression::LZ4_RAW][codec]);
        let folder = Folder::new();
        folder.write("a.parquet", parquet_bytes(&columns, properties.build()));
        let dataset = folder.open("a.parquet", "{}").unwrap();
        let first = (first * rows as f64) as usize;
        for (name, written) in columns {
            prop_assert_eq!(&read_from(&dataset, name, first, step).unwrap(), &written.slice(first, rows - first), "{}", name);
        }
    }

    #[test]
    fn a_damaged_byte_never_panics(seed in any::<u64>(), places in prop::collection::vec((0.0..1.0, any::<u8>()), 8)) {
        let columns = random_columns(seed, 200, 30, 2, 1);
        let whole = parquet_bytes(&columns, WriterProperties::default());
        let folder = Folder::new();
        for (place, byte) in places {
            let mut bytes = whole.clone();
            bytes[(place * whole.len() as f64) as usize] = byte;
            folder.write("a.parquet", bytes);
            let read_all = |dataset: Arc<Dataset>| {
                (0..dataset.schema().fields().len()).try_for_each(|column| dataset.cursor(column, 0).read(dataset.rows().min(200)).map(drop))
            };
            if let Err(error) = folder.open("a.parquet", "{}").and_then(read_all) {
                prop_assert!(error.kind == Data && error.to_string().contains("a.parquet"), "{}", error);
            }
        }
    }
}

#[test]
fn blocks_of_one_dictionary_share_its_values() {
    let folder = Folder::new();
    folder.parquet("a.parquet", &[("k", strings(&["a", "b", "a", "c"]))]);
    let mut cursor = folder.open("a.parquet", "{}").unwrap().cursor(0, 0);
    let (first, second) = (cursor.read(2).unwrap(), cursor.read(2).unwrap());
    assert!(Arc::ptr_eq(first.as_any_dictionary().values(), second.as_any_dictionary().values()));
}

#[test]
fn files_bind_by_name_in_path_order_and_widen() {
    let folder = Folder::new();
    folder.parquet("in/b.parquet", &[("k", strings(&["b"])), ("x", ints(&[(1 << 53) + 1]))]);
    folder.parquet(
        "in/a.parquet",
        &[("x", typed(&[1.0], DataType::UInt8)), ("k", cast(&strings(&["a"]), &DataType::LargeUtf8).unwrap())],
    );
    folder.parquet("in/c/d.parquet", &[("x", Arc::new(NullArray::new(1))), ("k", strings(&["d"]))]);
    folder.write("in/_SUCCESS", "");
    folder.write("in/.hidden/a.parquet", "not Parquet");
    for path in ["in", "in/*", "in/**/*.parquet"] {
        let dataset = folder.open(path, "{}").unwrap();
        assert_eq!(shown(&dataset, "x"), "Int64: 1|9007199254740993|~");
        assert_eq!(shown(&dataset, "k"), "Utf8: a|b|d");
    }
    folder.parquet("in/e.parquet", &[("x", typed(&[0.5], DataType::Float32))]);
    assert_refused(read(&folder.open("in", "{}").unwrap(), "x"), Data, &["b.parquet", "`x`", "9007199254740993"]);
    folder.parquet("in/e.parquet", &[("x", strings(&["one"]))]);
    assert_refused(folder.open("in", "{}"), Data, &["e.parquet", "`x`"]);
}

#[test]
fn a_column_of_some_files_fails_only_when_it_is_read() {
    let folder = Folder::new();
    folder.parquet("in/old.parquet", &[("id", ints(&[0]))]);
    folder.parquet("in/recent.parquet", &[("id", ints(&[1])), ("k", ints(&[7]))]);
    let dataset = folder.open("in", "{}").unwrap();
    assert_eq!(shown(&dataset, "id"), "Int64: 0|1");
    assert_refused(read(&dataset, "k"), Data, &["old.parquet", "`k`", "absent_as_missing"]);
    assert_eq!(shown(&folder.open("in", "absent_as_missing: true").unwrap(), "k"), "Int64: ~|7");
}

#[test]
fn absent_cut_and_changed_files_are_named() {
    let folder = Folder::new();
    assert_refused(folder.open("none.parquet", "{}"), Data, &["none.parquet"]);
    assert_refused(folder.open("none*.parquet", "{}"), Data, &["no file matches"]);
    let whole = parquet_bytes(&[("x", ints(&(0..50_000).collect::<Vec<_>>()))], WriterProperties::default());
    folder.write("a.parquet", &whole);
    let dataset = folder.open("a.parquet", "{}").unwrap();
    folder.write("a.parquet", &whole[..whole.len() - 1]);
    assert_refused(read(&dataset, "x"), Data, &["a.parquet", "changed"]);
    assert_refused(folder.open("a.parquet", "{}"), Data, &["a.parquet", "not a whole Parquet file"]);
}

#[test]
fn partitions_become_columns_and_can_be_picked() {
    let folder = Folder::new();
    for day in [1, 2, 3, 5] {
        folder.parquet(&format!("run=7/in/day=2026-01-0{day}/shop=a%2Fb/part.parquet"), &[("x", ints(&[day]))]);
    }
    let pick = |pick: &str| folder.open("run=7/in", &format!("partitions: {pick}"));
    assert_eq!(shown(&pick("{day: {last: 2, until: 2026-01-03}}").unwrap(), "day"), "Date32: 2026-01-02|2026-01-03");
    assert_eq!(shown(&pick("{day: [2026-01-05, 2026-01-01], shop: a/b}").unwrap(), "x"), "Int64: 1|5");
    assert_refused(pick("{day: {last: 3, until: 2026-01-05}}"), Data, &["day=2026-01-04"]);
    assert_refused(pick("{dya: 2026-01-05}"), Recipe, &["`day`"]);
    let one = folder.open("run=7/in/day=2026-01-02", "{}").unwrap();
    assert_eq!(one.schema().fields().iter().map(|field| field.name()).collect::<Vec<_>>(), ["x", "day", "shop"]);
    assert_eq!(shown(&one, "shop"), "Utf8: a/b");
}

#[test]
fn missing_and_types_hold_for_parquet() {
    let folder = Folder::new();
    folder.parquet("a.parquet", &[("x", ints(&[-200, 4])), ("k", strings(&["lost", "b"]))]);
    let dataset = folder.open("a.parquet", "{missing: [-200.0, lost], types: {x: float, k: text}}").unwrap();
    assert_eq!([shown(&dataset, "x"), shown(&dataset, "k")], ["Float64: ~|4.0", "Utf8: ~|b"]);
    assert_eq!([dataset.is_text(0), dataset.is_text(1)], [false, true]);
}

#[test]
fn replay_converts_without_loss_or_refuses() {
    let folder = Folder::new();
    let replay = |stored_as: &str, values: ArrayRef, data_type: DataType, any_number: bool| {
        let path =
            folder.parquet("new.parquet", &[("extra", Arc::new(NullArray::new(values.len()))), (stored_as, values)]);
        let wanted = [Wanted { name: "x".into(), data_type, any_number, required: true }];
        let dataset = Arc::new(Dataset::open_as(&[path], &Reading::default(), &wanted, &Resources::default())?);
        assert_eq!(dataset.schema().fields().len(), 1);
        read(&dataset, "x").map(|_| shown(&dataset, "x"))
    };
    let floats = |values: &[f64]| typed(values, DataType::Float64);
    assert_eq!(replay(" X", floats(&[2.0, f64::NAN]), DataType::Int32, false).unwrap(), "Int32: 2|~");
    assert_eq!(replay("x", floats(&[2.0]), DataType::Utf8, false).unwrap(), "Utf8: 2");
    assert_eq!(replay("x", floats(&[2.5]), DataType::Int32, true).unwrap(), "Float64: 2.5");
    assert_eq!(replay("x", Arc::new(NullArray::new(1)), DataType::Date32, false).unwrap(), "Date32: ~");
    assert_eq!(replay("x", floats(&[]), DataType::Utf8, false).unwrap(), "Utf8: ");
    assert_refused(replay("x", floats(&[2.0, 2.5]), DataType::Int32, false), Data, &["`x`", "2.5"]);
    assert_refused(replay("x", ints(&[300]), DataType::Int8, false), Data, &["`x`", "300"]);
    assert_refused(replay("x", ints(&[300]), DataType::Date32, false), Data, &["`x`", "300"]);
    assert_refused(replay("y", ints(&[1]), DataType::Int64, false), Data, &["new.parquet", "`x`"]);
}

#[test]
fn decimals_times_and_nested_columns_widen() {
    let list = |item: &str, data_type| DataType::List(Arc::new(arrow::datatypes::Field::new(item, data_type, true)));
    let time = |unit, zone: &str| cast(&ints(&[1000]), &DataType::Timestamp(unit, Some(zone.into()))).unwrap();
    let record = |fields: Vec<(&str, ArrayRef)>| Arc::new(StructArray::try_from(fields).unwrap()) as ArrayRef;
    let cases = [
        (
            typed(&[1.5], DataType::Decimal128(4, 1)),
            typed(&[0.25], DataType::Decimal128(3, 2)),
            "Decimal128(5, 2): 1.50|0.25",
        ),
        (typed(&[7.0], DataType::UInt64), typed(&[-1.0], DataType::Int8), "Int64: 7|-1"),
        (
            time(TimeUnit::Millisecond, "Asia/Tokyo"),
            time(TimeUnit::Microsecond, "UTC"),
            "1970-01-01T00:00:01Z|1970-01-01T00:00:00.001Z",
        ),
        (
            typed(&[1.0], list("item", DataType::Int32)),
            typed(&[2.0], list("element", DataType::Int64)),
            "List(Int64): [1]|[2]",
        ),
        (
            record(vec![("a", ints(&[1])), ("b", ints(&[2]))]),
            record(vec![("b", ints(&[4])), ("a", ints(&[3]))]),
            "{a: 1, b: 2}|{a: 3, b: 4}",
        ),
    ];
    for (first, second, want) in cases {
        let folder = Folder::new();
        folder.parquet("in/a.parquet", &[("x", first)]);
        folder.parquet("in/b.parquet", &[("x", second)]);
        let got = shown(&folder.open("in", "{}").unwrap(), "x");
        assert!(got.ends_with(want), "{got}");
    }
}

#[test]
fn int96_times_take_the_finest_unit_that_holds_them() {
    use parquet::data_type::{Int96, Int96Type};
    const EPOCH: u32 = 2_440_588;
    let open = |times: &[(u32, u32)]| {
        let schema = Arc::new(parquet::schema::parser::parse_message_type("message m { required int96 t; }").unwrap());
        let mut writer =
            parquet::file::writer::SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
        let mut group = writer.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        let times: Vec<_> = times.iter().map(|&(day, nanos)| Int96::from(vec![nanos, 0, EPOCH + day])).collect();
        column.typed::<Int96Type>().write_batch(&times, None, None).unwrap();
        column.close().unwrap();
        group.close().unwrap();
        let folder = Folder::new();
        folder.write("a.parquet", writer.into_inner().unwrap());
        folder.open("a.parquet", "{}").map(|dataset| shown(&dataset, "t"))
    };
    assert_eq!(open(&[(0, 1)]).unwrap(), "Timestamp(ns): 1970-01-01T00:00:00.000000001");
    assert_eq!(open(&[(2_932_896, 1000)]).unwrap(), "Timestamp(µs): 9999-12-31T00:00:00.000001");
    assert_refused(open(&[(0, 1), (2_932_896, 0)]), Data, &["a.parquet", "`t`"]);
}

#[test]
fn times_stored_in_another_unit_keep_their_zone() {
    use arrow::datatypes::{Field, Schema};
    use parquet::arrow::{ArrowWriter, add_encoded_arrow_schema_to_metadata, arrow_writer::ArrowWriterOptions};
    let zoned = |unit| DataType::Timestamp(unit, Some("Asia/Tokyo".into()));
    let mut properties = WriterProperties::default();
    add_encoded_arrow_schema_to_metadata(
        &Schema::new(vec![Field::new("t", zoned(TimeUnit::Second), false)]),
        &mut properties,
    );
    let batch = RecordBatch::try_from_iter([("t", cast(&ints(&[0]), &zoned(TimeUnit::Millisecond)).unwrap())]).unwrap();
    let options = ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
    let mut writer = ArrowWriter::try_new_with_options(Vec::new(), batch.schema(), options).unwrap();
    writer.write(&batch).unwrap();
    let folder = Folder::new();
    folder.write("a.parquet", writer.into_inner().unwrap());
    assert_eq!(
        shown(&folder.open("a.parquet", "{}").unwrap(), "t"),
        "Timestamp(ms, \"Asia/Tokyo\"): 1970-01-01T09:00:00+09:00"
    );
}
