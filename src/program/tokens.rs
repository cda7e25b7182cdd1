//! An approximate tokenizer for languages with C-style comments, used to find entry points.

use bstr::ByteSlice;

/// Returns the identifiers and the punctuation `{}()[;,` that are outside comments and literals. An
/// identifier may contain dots, as in `a.b.Main`.
pub fn split_tokens(mut rest: &[u8]) -> Vec<&[u8]> {
    let is_identifier_byte =
        |byte: &u8| byte.is_ascii_alphanumeric() || b"_$.".contains(byte) || *byte > 127;
    let mut tokens = Vec::new();
    while let Some(first_byte) = rest.first() {
        let find_end = |terminator: &str, start_offset: usize| {
            rest[start_offset..]
                .find(terminator)
                .map(|offset| start_offset + offset + terminator.len())
        };
        let length = match rest {
            [b'/', b'/', ..] => find_end("\n", 2),
            [b'/', b'*', ..] => find_end("*/", 2),
            [b'"', b'"', b'"', ..] => find_end("\"\"\"", 3),
            // An unmatched quotation mark, as in a Rust lifetime, extends only to the end of its
            // line.
            [b'"' | b'\'', literal @ ..] => {
                let mut is_escaped = false;
                let closing_index = literal.iter().position(|byte| {
                    let is_closing = (byte == first_byte && !is_escaped) || *byte == b'\n';
                    is_escaped = *byte == b'\\' && !is_escaped;
                    is_closing
                });
                closing_index.map(|index| index + 2)
            }
            _ => {
                let length = rest
                    .iter()
                    .take_while(|byte| is_identifier_byte(byte))
                    .count()
                    .max(1);
                if is_identifier_byte(first_byte) || b"{}()[;,".contains(first_byte) {
                    tokens.push(&rest[..length]);
                }
                Some(length)
            }
        };
        rest = &rest[length.unwrap_or(rest.len())..];
    }
    tokens
}

/// Returns true if `text` contains the tokens `main(` outside comments and literals.
pub fn defines_main(text: &[u8]) -> bool {
    (split_tokens(text).array_windows()).any(|[name, next]| *name == b"main" && *next == b"(")
}

/// Returns the name in a Pascal source's `unit NAME;` line, which only comments may precede.
pub fn find_pascal_unit(text: &[u8]) -> Option<&str> {
    let mut rest = text.trim_ascii_start();
    while let Some((_, terminator)) = [("{", "}"), ("(*", "*)"), ("//", "\n")]
        .iter()
        .find(|(start, _)| rest.starts_with_str(start))
    {
        rest = rest.split_once_str(terminator)?.1.trim_ascii_start();
    }
    let [keyword, name] = *split_tokens(rest).first_chunk()?;
    keyword
        .eq_ignore_ascii_case(b"unit")
        .then(|| name.to_str().ok())?
}
