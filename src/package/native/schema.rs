//! The schema of `problem.toml`. The doc comments are the descriptions in the JSON schema.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use toml::Spanned;

use crate::base::units::{Size, TextOrNumber, Time};
use crate::problem::{Comparison, Tolerance, Verdicts};

/// The contents of `problem.toml`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProblemSettings {
    /// The name of the problem. Default: the name of its directory.
    pub name: Option<String>,
    /// The title that reports display.
    pub title: Option<String>,
    /// The CPU time limit for each test.
    pub time_limit: Option<Time>,
    /// The memory limit for each test.
    pub memory_limit: Option<Size>,
    /// The output limit for each test.
    pub output_limit: Option<Size>,
    /// The file that a submission reads instead of standard input.
    pub input_file: Option<PathComponent>,
    /// The file that a submission writes instead of standard output.
    pub output_file: Option<PathComponent>,
    /// If true, a submission may also use the standard streams instead of those files.
    #[serde(default)]
    pub standard_streams: bool,
    /// The reference solution, which generates the answers.
    #[schemars(with = "Option<StringOrTable<ProgramSettings>>")]
    pub solver: Option<ProgramEntry>,
    /// The default generator, for recipes that do not start with a generator's name.
    #[schemars(with = "Option<StringOrTable<ProgramSettings>>")]
    pub generator: Option<ProgramEntry>,
    /// Additional generators, by the name with which a recipe starts.
    #[serde(default)]
    #[schemars(with = "IndexMap<String, StringOrTable<ProgramSettings>>")]
    pub generators: IndexMap<String, ProgramEntry>,
    /// The input validator. It exits with 0 or 42 if an input is valid.
    #[schemars(with = "Option<StringOrTable<ProgramSettings>>")]
    pub validator: Option<ProgramEntry>,
    /// The program that judges a submission's output, or the name of a built-in checker.
    #[schemars(with = "Option<StringOrTable<ProgramSettings>>")]
    pub checker: Option<ProgramEntry>,
    /// The program that communicates with a submission through its standard streams.
    #[schemars(with = "Option<StringOrTable<ProgramSettings>>")]
    pub interactor: Option<ProgramEntry>,
    /// The time limit of the checker or interactor.
    pub checker_time_limit: Option<Time>,
    /// The maximum number of times that a submission is run on one test.
    #[schemars(with = "Option<usize>")]
    pub passes: Option<Spanned<usize>>,
    /// How output is compared with the answer, such as `lines`, `tokens` or `exact`.
    #[serde(default, deserialize_with = "deserialize_comparison")]
    #[schemars(with = "Option<String>")]
    pub compare: Option<Comparison>,
    /// The default for both `absolute_tolerance` and `relative_tolerance`.
    #[schemars(with = "Option<TextOrNumber>")]
    pub tolerance: Option<Tolerance>,
    /// The absolute error that is accepted in a number.
    #[schemars(with = "Option<TextOrNumber>")]
    pub absolute_tolerance: Option<Tolerance>,
    /// The relative error that is accepted in a number.
    #[schemars(with = "Option<TextOrNumber>")]
    pub relative_tolerance: Option<Tolerance>,
    /// The files and directories that are compiled with each submission.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub submission_files: Vec<Spanned<PathBuf>>,
    /// The time limit multiplier for each language.
    #[serde(default)]
    pub time_factors: BTreeMap<String, LimitFactor>,
    /// The memory limit multiplier for each language.
    #[serde(default)]
    pub memory_factors: BTreeMap<String, LimitFactor>,
    /// The test groups, in suite order.
    #[serde(default)]
    pub groups: Vec<GroupSettings>,
    /// The expected results of solutions, by path under `solutions/`.
    #[serde(default)]
    #[schemars(with = "IndexMap<String, SolutionSettings>")]
    pub solutions: IndexMap<Spanned<String>, SolutionSettings>,
    /// The text of inputs that the validator must reject, by name.
    #[serde(default)]
    pub invalid_inputs: IndexMap<String, String>,
    /// The required margins between the time limit and the solutions' times.
    #[serde(default)]
    pub margins: MarginSettings,
}

/// The expected results of one solution.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SolutionSettings {
    /// The expected verdict, such as `WA` or `TLE or MLE`. Default: determined by the solution's
    /// directory.
    pub verdict: Option<Verdicts>,
    /// The expected score.
    pub score: Option<ScoreSettings>,
    /// The expected verdict of individual groups, by group name.
    #[serde(default)]
    #[schemars(with = "IndexMap<String, Verdicts>")]
    pub groups: IndexMap<Spanned<String>, Verdicts>,
    /// The language, if the file extension does not determine it.
    pub language: Option<String>,
}

/// An expected score.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a score, or [min, max]")]
pub enum ScoreSettings {
    /// An exact score.
    Exactly(f64),
    /// An inclusive range, `[min, max]`.
    Between(f64, f64),
}

/// The required margins between the time limit and the solutions' times.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MarginSettings {
    /// The minimum ratio of the time limit to the slowest accepted run. Default: 2.
    pub accepted: Option<LimitFactor>,
    /// The minimum ratio of a too-slow solution's time to the time limit. Default: 1.5.
    pub too_slow: Option<LimitFactor>,
}

/// A multiplier from 1 to 100.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(rename = "Factor")]
pub struct LimitFactor(pub f64);

impl TryFrom<f64> for LimitFactor {
    type Error = &'static str;

    fn try_from(factor: f64) -> Result<Self, Self::Error> {
        let is_in_range = (1.0..=100.0).contains(&factor);
        is_in_range
            .then_some(Self(factor))
            .ok_or("a factor must be between 1 and 100")
    }
}

/// One test group.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GroupSettings {
    /// The name of the group. Its test files are in `tests/NAME/`.
    #[schemars(with = "PathComponent")]
    pub name: Spanned<PathComponent>,
    /// The maximum score of the group.
    pub points: Option<GroupPoints>,
    /// If true, the group runs only with `--all` or when it is selected by name.
    #[serde(default)]
    pub opt_in: bool,
    /// If false, generated tests are created in the cache on first use, instead of in `tests/`.
    pub stored: Option<bool>,
    /// If true, the tests of the group are samples.
    #[serde(default)]
    pub sample: bool,
    /// How the group's score is computed from its tests.
    #[serde(default)]
    pub scoring: ScoringSettings,
    /// The names of earlier groups. Unless all their tests pass, this group scores 0.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub requires: Vec<Spanned<String>>,
    /// The CPU time limit for each test of the group.
    pub time_limit: Option<Time>,
    /// The memory limit for each test of the group.
    pub memory_limit: Option<Size>,
    /// The allowed `[min, max]` of each quantity that the validator prints.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, (i64, i64)>")]
    pub bounds: BTreeMap<String, Spanned<(i64, i64)>>,
    /// The tests by name, in suite order. Each is a recipe or a table.
    #[serde(default)]
    #[schemars(with = "IndexMap<String, StringOrTable<TestSettings>>")]
    pub tests: IndexMap<Spanned<PathComponent>, StringOrTable<TestSettings>>,
}

/// One test. Without `recipe` or `input`, its input is a stored file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TestSettings {
    /// The generator command line that produces the input.
    pub recipe: Option<String>,
    /// The text of the input.
    pub input: Option<String>,
    /// If true, the test is a sample.
    #[serde(default)]
    pub sample: bool,
    /// The CPU time limit for this test.
    pub time_limit: Option<Time>,
    /// The memory limit for this test.
    pub memory_limit: Option<Size>,
}

impl From<&str> for TestSettings {
    fn from(recipe: &str) -> Self {
        Self {
            recipe: Some(recipe.into()),
            ..Self::default()
        }
    }
}

/// How a group's score is computed. `sum`: the tests share the points equally. `min`: the points
/// are multiplied by the lowest fraction that any test earns. `all-or-nothing`: the points are
/// awarded only if every test passes.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ScoringSettings {
    #[default]
    Sum,
    Min,
    #[serde(alias = "all")]
    AllOrNothing,
}

/// A program in `problem.toml`, with its position for error messages.
pub type ProgramEntry = Spanned<StringOrTable<ProgramSettings>>;

/// A program of the problem.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "RoleSettings")]
pub struct ProgramSettings {
    /// The path of the source, relative to the problem directory, or the name of a built-in
    /// program.
    pub path: String,
    /// The language, if the file extension does not determine it.
    pub language: Option<String>,
    /// The calling convention of a checker or interactor, such as `testlib` or `icpc`.
    pub protocol: Option<String>,
}

impl From<&str> for ProgramSettings {
    fn from(path: &str) -> Self {
        Self {
            path: path.into(),
            ..Self::default()
        }
    }
}

/// A `T` that is written as a table, or as a string that is the value of its main key.
pub struct StringOrTable<T>(pub T);

impl<T: JsonSchema> JsonSchema for StringOrTable<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("TextOr{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "string"}, generator.subschema_for::<T>()]})
    }
}

impl<'de, T: Deserialize<'de> + for<'a> From<&'a str>> Deserialize<'de> for StringOrTable<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // An untagged enum would lose the name and the line of a misspelt key.
        struct StringOrTableVisitor<T>(PhantomData<T>);
        impl<'de, T> Visitor<'de> for StringOrTableVisitor<T>
        where
            T: Deserialize<'de> + for<'a> From<&'a str>,
        {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("text in quotes, or a table")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
                Ok(text.into())
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(table))
            }
        }
        deserializer
            .deserialize_any(StringOrTableVisitor(PhantomData))
            .map(Self)
    }
}

/// A file or directory name: 1 to 200 bytes, with no slash, control character or leading dot.
#[derive(Deserialize, PartialEq, Eq, Hash, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(rename = "Name")]
pub struct PathComponent(pub String);

impl TryFrom<String> for PathComponent {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_forbidden = |c: char| c.is_control() || c == '/' || c == '\\';
        match name.is_empty()
            || name.len() > 200
            || name.starts_with('.')
            || name.contains(is_forbidden)
        {
            true => Err("a name has 1 to 200 bytes, no slash, and no dot at the start"),
            false => Ok(Self(name)),
        }
    }
}

/// A number of points from 0 to 1e9.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(rename = "Points")]
pub struct GroupPoints(pub f64);

impl TryFrom<f64> for GroupPoints {
    type Error = &'static str;

    fn try_from(points: f64) -> Result<Self, Self::Error> {
        let is_in_range = (0.0..=1e9).contains(&points);
        is_in_range
            .then_some(Self(points))
            .ok_or("points must be between 0 and 1e9")
    }
}

fn deserialize_comparison<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Comparison>, D::Error> {
    let result = String::deserialize(deserializer)?.parse();
    result.map(Some).map_err(serde::de::Error::custom)
}
