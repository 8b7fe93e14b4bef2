//! The crab recipe and its data, laid out as in the repository.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// Writes the files into `folder` and returns their paths, the recipe's first. It overwrites nothing.
pub fn write_example(folder: &Path) -> Result<Vec<PathBuf>> {
    let schema = format!("{:#}\n", crate::recipe::json_schema());
    let files: [(_, &[u8]); 3] = [
        (folder.join("pipelines/crabs.yaml"), include_bytes!("../../../pipelines/crabs.yaml")),
        (folder.join("sample_data/crabs.parquet"), include_bytes!("../../../sample_data/crabs.parquet")),
        (folder.join("schemas/recipe.schema.json"), schema.as_bytes()),
    ];
    let in_the_way =
        files.iter().filter(|(path, bytes)| path.exists() && !fs::read(path).is_ok_and(|held| held == *bytes));
    Error::all(in_the_way.map(|(path, _)| {
        Error::recipe(format!("will not replace {}; write the example in another folder", path.display()))
    }))?;
    let write = |(path, bytes): (PathBuf, &[u8])| {
        let written = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, bytes));
        written.map_err(|cause| Error::io("write", &path, cause)).map(|()| path)
    };
    files.into_iter().map(write).collect()
}
