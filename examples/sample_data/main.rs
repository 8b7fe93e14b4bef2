//! Writes the synthetic files in `sample_data/`: `cargo run --example sample_data [FOLDER]`.
//!
//! A new sample is one file and one line in `SAMPLES`.

mod crabs;
mod deliveries;
mod impressions;
mod loans;
mod random;
mod reviews;

use std::error::Error;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use arrow::array::RecordBatch;
use arrow::error::ArrowError;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use random::Random;

type Sample = fn(&mut Random) -> Result<RecordBatch, ArrowError>;

const SAMPLES: &[(&str, Sample)] = &[
    ("crabs", crabs::generate),
    ("deliveries", deliveries::generate),
    ("impressions", impressions::generate),
    ("loans", loans::generate),
    ("reviews", reviews::generate),
];

fn main() -> Result<(), Box<dyn Error>> {
    let in_repository = || Path::new(env!("CARGO_MANIFEST_DIR")).join("sample_data");
    let folder = std::env::args_os().nth(1).map_or_else(in_repository, PathBuf::from);
    fs::create_dir_all(&folder)?;
    for (name, generate) in SAMPLES {
        let rows = generate(&mut Random::seeded_by(name))?;
        let path = folder.join(format!("{name}.parquet"));
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let mut writer = ArrowWriter::try_new(File::create(&path)?, rows.schema(), Some(properties))?;
        writer.write(&rows)?;
        writer.close()?;
        println!("{}: {} rows", path.display(), rows.num_rows());
    }
    Ok(())
}
