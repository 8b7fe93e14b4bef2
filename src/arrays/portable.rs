//! Arrays that can travel between processes.

use arrow::array::ArrayRef;
use bytes::Bytes;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::resources::{array_from_bytes, array_to_bytes};

/// Serialises as Arrow IPC.
#[derive(Clone, Debug)]
pub struct Portable(pub ArrayRef);

impl Serialize for Portable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&array_to_bytes(self.0.clone()).map_err(ser::Error::custom)?)
    }
}

impl<'de> Deserialize<'de> for Portable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        array_from_bytes(&Bytes::deserialize(deserializer)?).map(Self).map_err(de::Error::custom)
    }
}
