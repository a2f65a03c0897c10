//! How numbers are written to a save and read from it.

use serde::{Serialize, Serializer};

/// Most of a place's numbers are 0 or 1, which are quicker to write and to read without a fraction.
pub fn write_place<S: Serializer>(place: &Option<[f32; 12]>, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Number {
        Whole(i32),
        Other(f32),
    }

    let shortest = |&number: &f32| {
        let whole = number as i32;
        if whole as f32 == number { Number::Whole(whole) } else { Number::Other(number) }
    };
    serializer.collect_seq(place.iter().flatten().map(shortest))
}

/// A count, which Godot's JSON may have turned from 1 into 1.0.
pub mod count {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(count: &usize, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(*count as u64)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
        let number = f64::deserialize(deserializer)?;
        // No larger than a `unique_id` can be, so that adding to it cannot overflow on any platform.
        let count = number as i32;
        if f64::from(count) == number && count >= 0 {
            Ok(count as usize)
        } else {
            Err(D::Error::custom("expected a count"))
        }
    }
}

/// The same, for a field that is left out when it is `None`.
pub mod optional_count {
    use serde::{Deserializer, Serializer};

    pub fn serialize<S: Serializer>(count: &Option<usize>, serializer: S) -> Result<S::Ok, S::Error> {
        super::count::serialize(&count.unwrap_or_default(), serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
        super::count::deserialize(deserializer).map(Some)
    }
}
