//! Parsing and formatting of times and sizes with units.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::{self, Deserialize, Deserializer};

/// The largest [`Time`] that parsing or deserializing produces.
const MAX_TIME: Duration = Duration::from_hours(24);
/// The largest [`Size`] that parsing or deserializing produces: 1024 GiB.
const MAX_BYTES: u64 = 1 << 40;

/// A duration that is written with a unit, such as `500ms`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[schemars(
    with = "TextOrNumber",
    description = "Such as 500ms or 2s; a bare number is seconds."
)]
pub struct Time(pub Duration);

/// A number of bytes that is written with a unit, such as `64MiB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[schemars(
    with = "TextOrNumber",
    description = "Such as 64MiB or 1G; a bare number is MiB."
)]
pub struct Size(pub u64);

impl Time {
    /// Rounds a measured `time` for display: to 0.1 ms below 10 ms, and otherwise to 1 ms.
    pub fn from_measurement(time: Duration) -> Self {
        let step = if time < Duration::from_millis(10) {
            100
        } else {
            1000
        };
        Self(Duration::from_micros(
            (time.as_micros() as u64 + step / 2) / step * step,
        ))
    }
}

impl Size {
    /// Returns the size of `count` mebibytes.
    pub const fn from_mib(count: u64) -> Self {
        Self(count << 20)
    }
}

/// Splits text such as "1.5 s" into its number and its unit in lower case.
fn split_unit(text: &str) -> Option<(f64, String)> {
    let text = text.trim();
    let unit_start = text.find(|c: char| !c.is_ascii_digit() && c != '.');
    let (number, unit) = text.split_at(unit_start.unwrap_or(text.len()));
    Some((number.parse().ok()?, unit.trim().to_lowercase()))
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let seconds = split_unit(text).and_then(|(number, unit)| match unit.as_str() {
            "ms" => Some(number / 1000.0),
            "" | "s" | "sec" | "second" | "seconds" => Some(number),
            "m" | "min" => Some(number * 60.0),
            "h" => Some(number * 3600.0),
            _ => None,
        });
        match seconds {
            Some(seconds @ 0.001..) if seconds <= MAX_TIME.as_secs_f64() => {
                Ok(Self(Duration::from_secs_f64(seconds)))
            }
            Some(_) => Err("a time must be between 1 ms and 24 h".into()),
            None => Err("expected a time such as 500ms or 2s".into()),
        }
    }
}

impl FromStr for Size {
    type Err = String;

    /// As on every judge, `M` and `MB` mean MiB, and so does a bare number.
    fn from_str(text: &str) -> Result<Self, String> {
        let bytes = split_unit(text).and_then(|(number, unit)| match unit.as_str() {
            "b" => Some(number),
            "k" | "kb" | "kib" => Some(number * 1024.0),
            "" | "m" | "mb" | "mib" => Some(number * 1024_f64.powi(2)),
            "g" | "gb" | "gib" => Some(number * 1024_f64.powi(3)),
            _ => None,
        });
        match bytes.map(|bytes| bytes as u64) {
            Some(bytes @ 1..=MAX_BYTES) => Ok(Self(bytes)),
            Some(_) => Err("a size must be between 1 B and 1024 GiB (a bare number is MiB)".into()),
            None => Err("expected a size such as 64MiB or 1GiB".into()),
        }
    }
}

/// Formats `number` with at most `precision` decimals and no trailing zeros.
pub fn format_decimal(number: f64, precision: usize) -> String {
    let text = format!("{number:.precision$}");
    match precision {
        0 => text,
        _ => text.trim_end_matches('0').trim_end_matches('.').into(),
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_secs_f64() {
            seconds @ 1.0.. => write!(f, "{} s", format_decimal(seconds, 3)),
            seconds => write!(f, "{} ms", format_decimal(seconds * 1000.0, 1)),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, shift) = match self.0 {
            0..0x400 => ("B", 0),
            0x400..0x10_0000 => ("KiB", 10),
            _ => ("MiB", 20),
        };
        let number = self.0 as f64 / f64::from(1 << shift);
        write!(f, "{} {unit}", format_decimal(number, 1))
    }
}

/// A quoted string with a unit, or a bare number.
#[derive(serde::Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number with its unit, in quotes")]
#[schemars(inline)]
pub enum TextOrNumber {
    Text(String),
    Number(f64),
}

/// Deserializes a string or a bare number through the `FromStr` implementation of `T`.
pub fn deserialize_from_str<'de, T: FromStr<Err = String>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    let text = match TextOrNumber::deserialize(deserializer)? {
        TextOrNumber::Text(text) => text,
        TextOrNumber::Number(number) => number.to_string(),
    };
    text.parse().map_err(de::Error::custom)
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            true => deserialize_from_str(deserializer),
            false => Ok(Self(Duration::deserialize(deserializer)?.min(MAX_TIME))),
        }
    }
}

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            true => deserialize_from_str(deserializer),
            false => Ok(Self(u64::deserialize(deserializer)?.min(MAX_BYTES))),
        }
    }
}
