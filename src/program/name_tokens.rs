//! [`NameTokenSet`], which tests whether a program's text mentions a file name.

use std::collections::HashSet;

/// The lower-case tokens of some texts. Tokenizing ignores syntax, so comments and strings count.
#[derive(Default)]
pub struct NameTokenSet(HashSet<Vec<u8>>);

/// Splits `text` into the tokens that could be file names, such as `seg-tree.hpp`.
pub fn split_names(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_name_byte =
        |byte: &u8| byte.is_ascii_alphanumeric() || b"_.-+".contains(byte) || *byte > 127;
    text.split(move |byte| !is_name_byte(byte))
        .filter(|name| !name.is_empty())
}

impl NameTokenSet {
    /// Adds each name in `text`, and each of its components between `.`, `-` and `+`.
    pub fn add_text(&mut self, text: &[u8]) {
        for name in split_names(&text.to_ascii_lowercase()) {
            if !self.0.contains(name) {
                let tokens = name.split(|byte| b".-+".contains(byte));
                self.0.extend(tokens.chain([name]).map(<[u8]>::to_vec));
            }
        }
    }

    /// Returns true if `name` occurs, in any letter case. A name with spaces or brackets occurs if
    /// all of its tokens do.
    pub fn contains_name(&self, name: &str) -> bool {
        split_names(name.to_ascii_lowercase().as_bytes()).all(|part| self.0.contains(part))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn contains_name_matches_full_names_and_their_components() {
        let mut tokens = NameTokenSet::default();
        tokens.add_text(b"#include \"../Lib/seg-tree (2).hpp\"\nimport graphs.flow");
        for name in ["lib", "seg-tree (2).hpp", "graphs", "flow", ".."] {
            assert!(tokens.contains_name(name), "{name}");
        }
        for name in ["li", "tree.hpp", "flow.py"] {
            assert!(!tokens.contains_name(name), "{name}");
        }
    }
}
