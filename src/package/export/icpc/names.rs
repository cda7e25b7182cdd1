//! File names, language codes and identifiers in the forms that the ICPC format requires.

/// Converts `name` to a file name that the format allows.
pub fn sanitize_file_name(name: &str) -> String {
    let is_legal = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    let name = name.replace('/', "-").replace(|c| !is_legal(c), "_");
    name.trim_start_matches(['.', '-']).into()
}

/// Returns `name`, sanitized and prefixed with `index + 1`, which is zero-padded to the width of
/// `count`.
pub fn format_numbered_name(index: usize, count: usize, name: &str) -> String {
    let width = count.to_string().len();
    format!("{:0width$}-{}", index + 1, sanitize_file_name(name))
}

/// Returns the format's code for the language `id`, or `None` for PyPy, which has no separate code.
pub fn get_language_code(id: &str) -> Option<&str> {
    match id {
        "python" => Some("python3"),
        "pypy" => None,
        other => Some(other),
    }
}

/// Returns a version 8 UUID that depends only on `identity`, so that a judge recognises a repeated
/// export as an update of the same problem.
pub fn derive_uuid(identity: &str) -> String {
    let hex = blake3::hash(identity.as_bytes()).to_hex();
    let [a, b, c, d, e] = [0..8, 8..12, 13..16, 17..20, 20..32].map(|range| &hex[range]);
    format!("{a}-{b}-8{c}-8{d}-{e}")
}

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn numbered_names_are_padded_and_sanitized() {
        for (index, count, name, expected) in [
            (0, 9, "a", "1-a"),
            (0, 10, "a/b c", "01-a-b_c"),
            (99, 100, ".-é.x", "100-_.x"),
        ] {
            assert_eq!(format_numbered_name(index, count, name), expected);
        }
    }

    #[test]
    fn uuid_is_a_hash_with_the_version_and_variant_digits_set() {
        // The BLAKE3 hash of the empty input starts with af1349b9 f5f9 a1a6 a040 4dea36dcc949.
        assert_eq!(derive_uuid(""), "af1349b9-f5f9-81a6-8040-4dea36dcc949");
    }
}
