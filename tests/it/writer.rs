//! What the writer lays out by hand, the parquet crate must read back.

use arrow::array::{ArrayRef, Int32Array};
use arrow::compute::{cast, take};
use arrow::datatypes::DataType;
use featmill::arrays::{dictionary, join};
use featmill::io::output::PartWriter;
use featmill::kernels::random::{uniform, word};

use crate::mill::{Mill, floats, ints, read_parts, table, texts};

#[test]
fn random_columns_come_back_as_they_were() {
    let mill = Mill::empty();
    for seed in 0..150 {
        let pick = |purpose: u64, choices: &[usize]| choices[word(seed, purpose) as usize % choices.len()];
        let (levels, gaps) = (pick(0, &[1, 2, 3, 17, 300, 5000]), pick(1, &[0, 0, 10, 100]) as f64 / 100.0);
        let entries: ArrayRef = match pick(2, &[0, 1, 2, 3, 4]) {
            0 => floats((0..levels).map(|level| if level == 2 { f64::NAN } else { level as f64 / 3.0 })),
            1 => texts((0..levels).map(|level| "é".repeat(level % 19) + &(level / 2).to_string())),
            2 => ints((0..levels as i64).map(|level| i64::MIN + level * pick(3, &[1, 1 << 40]) as i64)),
            3 => cast(&ints((0..levels as i64).map(|level| level % 200 - 100)), &DataType::Int8).unwrap(),
            _ => cast(&ints((0..levels as i64).map(|level| level - 1)), &DataType::Int32).unwrap(),
        };
        let block = |block: u64| {
            let key = |row| {
                (uniform(seed + block, row) >= gaps).then(|| (word(1000 + seed + block, row) % levels as u64) as i32)
            };
            let keys: Int32Array = (0..3 + pick(4 + block, &[1, 7, 32, 33, 4000]) as u64).map(key).collect();
            let values = if pick(9, &[0, 1, 2]) > block as usize {
                take(&entries, &keys, None).unwrap()
            } else {
                dictionary(keys, entries.clone()).unwrap()
            };
            values.slice(3, values.len() - 3)
        };
        let blocks: Vec<_> = (0..3).map(block).collect();
        let want = table([("x", join(&blocks, entries.data_type()).unwrap())]);
        let mut writer = PartWriter::create(&mill.path("part.parquet"), &want.schema(), None).unwrap();
        writer.write(vec![blocks]).unwrap();
        writer.close().unwrap();
        assert_eq!(read_parts(&mill.path("")).columns(), want.columns(), "seed {seed}");
    }
}
