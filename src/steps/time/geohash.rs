use arrow::array::StringBuilder;

use super::{OFF_EARTH, on_earth};
use crate::steps::On;
use crate::steps::prelude::*;

const NAME: &str = "geohash";
const DIGITS: &[u8; 32] = b"0123456789bcdefghjkmnpqrstuvwxyz";
const MOST_DIGITS: usize = 12;
/// Each coordinate gives half the bits of the longest hash.
const CELLS: i64 = 1 << 30;

/// Names the map cell that a point lies in, as a category to encode or to group by. Coordinates out of range give null.
///
/// ```yaml
/// - geohash: {lat: lat, lon: lon, precision: 4}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Geohash {
    /// The column of latitudes, in degrees.
    lat: String,
    /// The column of longitudes, in degrees.
    lon: String,
    /// How many characters; 6 by default. Cells are about 5 km wide at 5, 1 km at 6, and 150 m at 7.
    #[schemars(range(min = 1, max = 12))]
    precision: Option<usize>,
}

impl Step for Geohash {
    fn signature(&self) -> Signature {
        Signature::new(On::Nothing).adds(NAME, Kind::Categorical).reads("lat", [&self.lat]).reads("lon", [&self.lon])
    }
}

impl TableStep for Geohash {
    async fn fit(&self, _: &[Column], fit: &Fit<'_>) -> Result<()> {
        let (lat, lon) = (fit.table.find(&self.lat)?, fit.table.find(&self.lon)?);
        let cells = Cell { precision: self.precision.unwrap_or(6) };
        let node = Node::map(cells, DataType::Utf8, [lat.number()?, lon.number()?]);
        fit.warn_of_faults(&lat.name, &node, OFF_EARTH);
        fit.add([lat, lon], fit.name(NAME, &[]), node, Kind::Categorical);
        fit.drop_unless_kept([lat, lon]);
        Ok(())
    }
}

/// A coordinate's cell, with its bits moved to every other place.
fn spread_cell(degrees: f64, range: f64) -> u64 {
    let cell = ((degrees / range * CELLS as f64).floor() as i64 + CELLS / 2).min(CELLS - 1) as u64;
    let steps = [(16, 0x1_0001), (8, 0x101), (4, 0x11), (2, 5), (1, 3)];
    steps.into_iter().fold(cell, |bits, (shift, pattern)| (bits | bits << shift) & (u64::MAX / pattern))
}

#[derive(Serialize, Deserialize)]
struct Cell {
    precision: usize,
}

#[typetag::serde(name = "geohash")]
impl Op for Cell {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (mut hashes, mut hash) =
            (StringBuilder::with_capacity(block.rows, block.rows * self.precision), String::new());
        for (&lat, &lon) in block.floats(0).iter().zip(block.floats(1)) {
            if !on_earth(lat, lon) {
                hashes.append_null();
                continue;
            }
            let bits = spread_cell(lon, 360.0) << 1 | spread_cell(lat, 180.0);
            hash.clear();
            hash.extend(
                (0..MOST_DIGITS)
                    .rev()
                    .take(self.precision)
                    .map(|digit| char::from(DIGITS[(bits >> (5 * digit)) as usize & 31])),
            );
            hashes.append_value(&hash);
        }
        Ok(std::sync::Arc::new(hashes.finish()))
    }

    fn worth_caching(&self) -> bool {
        true
    }
}
