//! Verdicts, and sets of them.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::text;

/// The outcome of a test, a group or a submission.
///
/// The variants are: accepted (`Ac`), wrong answer (`Wa`), partially correct (`Pc`), time, memory
/// or output limit exceeded (`Tle`, `Mle`, `Ole`), runtime error (`Re`), compile error (`Ce`), not
/// run (`Skip`) and judge error (`Je`). Stored hashes depend on their order, and `Display` on their
/// names.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "UPPERCASE")]
#[schemars(description = "")]
pub enum Verdict {
    Ac,
    Wa,
    Pc,
    Tle,
    Mle,
    Ole,
    Re,
    Ce,
    Skip,
    Je,
}

impl Verdict {
    /// Returns true for every verdict except AC and SKIP.
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Ac | Self::Skip)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_uppercase())
    }
}

/// A set of alternative verdicts, written as in `TLE or MLE`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(description = "Alternatives, written `TLE or MLE`.")]
pub struct Verdicts(pub Vec<Verdict>);

impl Verdicts {
    /// The verdicts with which a program that compiles can fail a test.
    pub const FAILURES: &[Verdict] = {
        use Verdict::*;
        &[Wa, Pc, Tle, Mle, Ole, Re]
    };

    /// Returns true if `verdict` is one of the alternatives.
    pub fn contains(&self, verdict: Verdict) -> bool {
        self.0.contains(&verdict)
    }

    /// Returns true if every alternative is AC or PC.
    pub fn are_all_ac_or_pc(&self) -> bool {
        (self.0.iter()).all(|verdict| matches!(verdict, Verdict::Ac | Verdict::Pc))
    }

    /// Returns true if `verdict` is the only alternative.
    pub fn is_only(&self, verdict: Verdict) -> bool {
        self.0 == [verdict]
    }
}

impl From<&[Verdict]> for Verdicts {
    fn from(verdicts: &[Verdict]) -> Self {
        Self(verdicts.to_vec())
    }
}

impl FromStr for Verdicts {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let allowed = [&[Verdict::Ac], Self::FAILURES, &[Verdict::Ce]].concat();
        let names: Vec<_> = allowed.iter().map(Verdict::to_string).collect();
        let tokens = text.split([' ', ',', '|', '/']);
        let tokens = tokens.filter(|token| !token.is_empty() && !token.eq_ignore_ascii_case("or"));
        let verdicts = tokens.map(|token| {
            let index = names
                .iter()
                .position(|name| name.eq_ignore_ascii_case(token));
            let help = || text::suggest_alternative(token, names.iter().map(String::as_str));
            index
                .map(|index| allowed[index])
                .ok_or_else(|| format!("unknown verdict `{token}`; {}", help()))
        });
        let verdicts: Vec<_> = verdicts.collect::<Result<_, _>>()?;
        match verdicts.is_empty() {
            true => Err("expected a verdict, such as \"WA\" or \"TLE or MLE\"".into()),
            false => Ok(Self(verdicts)),
        }
    }
}

impl TryFrom<String> for Verdicts {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Verdicts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == Self::FAILURES {
            return f.write_str("a failure");
        }
        let names: Vec<_> = self.0.iter().map(Verdict::to_string).collect();
        f.write_str(&names.join(" or "))
    }
}
