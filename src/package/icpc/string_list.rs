//! Deserializes arguments and names that ICPC packages write as either a string or a list.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};

/// A list of strings, written as a YAML list or as one whitespace-separated string.
#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "ValidatorArguments")]
pub struct StringList(pub Vec<String>);

/// The arguments of a package's validators.
#[derive(Clone)]
pub enum ValidatorArguments {
    /// The same arguments for every validator.
    ForAll(Vec<String>),
    /// The arguments by validator name. The legacy map `{name: NAME, flags: FLAGS}` is one entry.
    ByName(BTreeMap<String, StringList>),
}

impl TryFrom<ValidatorArguments> for StringList {
    type Error = &'static str;

    fn try_from(arguments: ValidatorArguments) -> Result<Self, Self::Error> {
        match arguments {
            ValidatorArguments::ForAll(tokens) => Ok(Self(tokens)),
            ValidatorArguments::ByName(_) => Err("expected a string or a list"),
        }
    }
}

// An untagged enum would parse `1e-6` in a list as a number, and lose its original text.
impl<'de> Deserialize<'de> for ValidatorArguments {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ArgumentsVisitor)
    }
}

struct ArgumentsVisitor;

impl<'de> Visitor<'de> for ArgumentsVisitor {
    type Value = ValidatorArguments;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a list")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        let tokens = text.split_whitespace().map(String::from);
        Ok(ValidatorArguments::ForAll(tokens.collect()))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self::Value, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Self::Value, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Self::Value, E> {
        self.visit_str(&format!("{number:?}"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, sequence: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(sequence)).map(Self::Value::ForAll)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        let mut entries = BTreeMap::<String, StringList>::deserialize(
            de::value::MapAccessDeserializer::new(map),
        )?;
        if !entries.is_empty() && entries.keys().all(|key| key == "name" || key == "flags") {
            let flags = entries.remove("flags").unwrap_or_default();
            let Some(StringList(name)) = entries.remove("name") else {
                return Ok(Self::Value::ForAll(flags.0));
            };
            entries = [(name.join(" "), flags)].into();
        }
        Ok(Self::Value::ByName(entries))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::package::yaml;

    #[test]
    fn string_list_and_flags_map_give_the_same_tokens() {
        for source in [
            "float_tolerance  1e-6",
            "[float_tolerance, 1e-6]",
            "flags: float_tolerance 1e-6",
        ] {
            let list: StringList = yaml::parse_text(source, "a.yaml".as_ref()).unwrap();
            assert_eq!(list.0, ["float_tolerance", "1e-6"], "{source}");
        }
    }
}
