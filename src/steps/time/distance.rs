use std::borrow::Cow;

use super::{OFF_EARTH, on_earth};
use crate::arrays::number_array;
use crate::kernels::simd::vectorized;
use crate::kernels::trig::{arcsine, cosine, sine};
use crate::steps::On;
use crate::steps::prelude::*;

const NAME: &str = "distance_km";
/// The Earth's mean radius in kilometres.
const RADIUS: f64 = 6371.0088;

/// The distance in kilometres between two points, such as a shop and a customer, or a row and a landmark. Coordinates
/// out of range give null.
///
/// ```yaml
/// - distance: {from: [lat, lon], to: [31.23, 121.47]}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Distance {
    /// Latitude and longitude in degrees, each a column or a number.
    from: [Coordinate; 2],
    /// Likewise.
    to: [Coordinate; 2],
    /// haversine, the default, follows the great circle. manhattan adds the way north or south to the way east or west
    /// at the mean latitude, as on a grid of streets.
    #[serde(default)]
    method: Method,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
enum Coordinate {
    Degrees(f64),
    Column(String),
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Method {
    #[default]
    Haversine,
    Manhattan,
}

impl Coordinate {
    fn column(&self) -> Option<&String> {
        if let Self::Column(name) = self { Some(name) } else { None }
    }

    fn degrees(&self) -> Option<f64> {
        if let Self::Degrees(degrees) = self { Some(*degrees) } else { None }
    }
}

impl Distance {
    fn coordinates(&self) -> [&Coordinate; 4] {
        [&self.from[0], &self.from[1], &self.to[0], &self.to[1]]
    }
}

impl Step for Distance {
    fn signature(&self) -> Signature {
        let [from, to] = [&self.from, &self.to].map(|point| point.iter().filter_map(Coordinate::column));
        Signature::new(On::Nothing).adds(NAME, Kind::Numeric).reads("from", from).reads("to", to)
    }

    fn check(&self) -> Result<()> {
        for (option, [lat, lon]) in [("from", &self.from), ("to", &self.to)] {
            if !on_earth(lat.degrees().unwrap_or(0.0), lon.degrees().unwrap_or(0.0)) {
                let message = "a point is a latitude from -90 to 90, and then a longitude from -180 to 180";
                return Err(Error::recipe(message).in_option(option));
            }
        }
        if self.coordinates().iter().all(|coordinate| coordinate.column().is_none()) {
            return Err(Error::recipe("`from` or `to` must name a column"));
        }
        Ok(())
    }
}

impl TableStep for Distance {
    async fn fit(&self, _: &[Column], fit: &Fit<'_>) -> Result<()> {
        let names = self.coordinates().into_iter().filter_map(Coordinate::column);
        let columns = names.map(|name| fit.table.find(name)).collect::<Result<Vec<_>>>()?;
        let way = Way { method: self.method, fixed: self.coordinates().map(Coordinate::degrees) };
        let node = Node::numbers(way, columns.iter().map(|column| column.number()).collect::<Result<Vec<_>>>()?);
        fit.warn_of_faults(&columns[0].name, &node, OFF_EARTH);
        fit.add(columns.iter().copied(), fit.name(NAME, &[]), node, Kind::Numeric);
        fit.drop_unless_kept(columns);
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct Way {
    method: Method,
    /// The inputs fill the gaps, in order.
    fixed: [Option<f64>; 4],
}

/// `measure` gets both latitudes and the angle between the longitudes, and gives radians.
#[inline(always)]
fn kilometres([lats, lons, to_lats, to_lons]: [&[f64]; 4], measure: impl Fn(f64, f64, f64) -> f64) -> Vec<f64> {
    let mut distances = vec![0.0; lats.len()];
    let points = distances.iter_mut().zip(lats.iter().zip(lons)).zip(to_lats.iter().zip(to_lons));
    vectorized! {
        for ((distance, (&lat, &lon)), (&to_lat, &to_lon)) in points {
            let apart = (to_lon - lon).abs();
            let angle = measure(lat, to_lat, if apart > 180.0 { 360.0 - apart } else { apart });
            *distance = if on_earth(lat, lon) & on_earth(to_lat, to_lon) { RADIUS * angle } else { f64::NAN };
        }
    }
    distances
}

#[typetag::serde(name = "distance")]
impl Op for Way {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let mut inputs = 0..;
        let coordinates = self.fixed.map(|fixed| match fixed {
            Some(degrees) => Cow::Owned(vec![degrees; block.rows]),
            None => Cow::Borrowed(block.floats(inputs.next().unwrap_or_default())),
        });
        let coordinates = coordinates.each_ref().map(AsRef::as_ref);
        Ok(number_array(match self.method {
            Method::Haversine => kilometres(
                coordinates,
                #[inline(always)]
                |lat, to_lat, apart| {
                    let (north, east) = (sine(0.5 * (to_lat - lat).abs()), sine(0.5 * apart));
                    let haversine = north * north + cosine(lat) * cosine(to_lat) * (east * east);
                    2.0 * arcsine(if haversine < 1.0 { haversine.sqrt() } else { 1.0 })
                },
            ),
            Method::Manhattan => kilometres(
                coordinates,
                #[inline(always)]
                |lat, to_lat, apart| ((to_lat - lat).abs() + apart * cosine(0.5 * (lat + to_lat))).to_radians(),
            ),
        }))
    }
}
