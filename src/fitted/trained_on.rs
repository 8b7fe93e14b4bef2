//! Fingerprints of the training files, by which `apply` knows them again under any name.

use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::Fitted;
use crate::io::input::InputFile;
use crate::io::storage;
use crate::resources::Resources;
use crate::{Error, Result};

pub const FILE: &str = "trained_on.json";
/// A file that is longer than all pieces together is sampled at even steps, from its first byte to its last. So a
/// Parquet file's footer is covered, with the place and range of its column chunks.
const PIECES: u64 = 64;
const PIECE_BYTES: u64 = 32 << 10;

#[derive(Serialize, Deserialize)]
pub struct TrainedOn {
    files: Vec<Fingerprint>,
}

#[derive(Serialize, Deserialize)]
struct Fingerprint {
    name: String,
    bytes: u64,
    rows: usize,
    fingerprint: Option<String>,
}

fn fingerprint(InputFile { path, bytes, .. }: &InputFile) -> Result<String> {
    let (length, pieces) = (PIECE_BYTES.min(*bytes), bytes.div_ceil(PIECE_BYTES).min(PIECES));
    let starts = (0..pieces).map(|index| (bytes - length) * index / (pieces - 1).max(1));
    let (ranges, mut hasher): (Vec<_>, _) = (starts.map(|start| start..start + length).collect(), Xxh3::new());
    storage::read_ranges(path, &ranges, |piece| hasher.update(piece))?;
    Ok(format!("{:032x}", hasher.digest128()))
}

impl TrainedOn {
    /// Only a recipe that is `folded` ever needs the fingerprints, so no other fetches them from a server.
    pub fn new(files: &[InputFile], folded: bool, resources: &Resources) -> Result<Self> {
        let resources = storage::side_by_side(resources, files.iter().map(|file| &*file.path));
        let files: Vec<_> = files.iter().filter(|file| file.rows > 0).collect();
        let describe = |index: usize| {
            let file @ InputFile { path, bytes, rows } = files[index];
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let fingerprint = (folded || !storage::is_remote(path)).then(|| fingerprint(file)).transpose()?;
            Ok(Fingerprint { name, bytes: *bytes, rows: *rows, fingerprint })
        };
        Ok(Self { files: resources.map(files.len(), describe).into_iter().collect::<Result<_>>()? })
    }

    /// Fails if `files` include one that `run` trained on. Returns a warning if that cannot be told.
    pub fn refuse(run: &Path, files: &[InputFile], resources: &Resources) -> Result<Option<String>> {
        let path = Fitted::folder(run)?.join(FILE);
        let Some(text) = storage::read(&path)? else {
            return Ok(Some(format!("{} is absent, so training files cannot be told from new ones", path.display())));
        };
        let damaged = |cause| Error::data(format!("{} is damaged: {cause}", path.display()));
        let trained: Self = serde_json::from_slice(&text).map_err(damaged)?;
        let by_size = itertools::Itertools::into_group_map_by(trained.files.iter(), |file| (file.bytes, file.rows));
        let check = |index: usize| {
            let file = &files[index];
            let Some(alike) = by_size.get(&(file.bytes, file.rows)) else { return Ok(()) };
            let own = Some(fingerprint(file)?);
            alike.iter().find(|trained| trained.fingerprint == own).map_or(Ok(()), |trained| {
                Err(Error::data(format!(
                    "{} is a file that this recipe trained on ({}), so its rows would be encoded with their own \
                     targets; their features are in the run's features/, and --allow-training-rows goes ahead anyway",
                    file.path.display(),
                    trained.name
                )))
            })
        };
        resources.map(files.len(), check).into_iter().collect::<Result<()>>().map(|()| None)
    }
}
