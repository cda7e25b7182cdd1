//! Escaping, truncating and formatting text for display.

use std::collections::BTreeMap;
use std::fmt::Write;

use bstr::ByteSlice;
use unicode_width::UnicodeWidthChar;

/// Converts `bytes` to one line of text in which control characters, invisible characters and
/// invalid UTF-8 are escaped.
pub fn escape_nonprintable(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::new();
    for chunk in bytes.as_ref().utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                ' '..='~' => text.push(character),
                '\t' | '\r' | '\n' | '\0' | '\u{80}'.. => text.extend(character.escape_debug()),
                _ => drop(write!(text, "\\x{:02X}", character as u32)),
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02X}");
        }
    }
    text
}

/// Does the same as [`escape_nonprintable`], but keeps line breaks and expands tabs to spaces.
pub fn escape_lines(bytes: impl AsRef<[u8]>) -> String {
    let lines = bytes.as_ref().lines();
    let lines = lines.map(|line| escape_nonprintable(line.replace("\t", "    ")));
    lines.collect::<Vec<_>>().join("\n")
}

/// Returns the number of terminal columns that `text` occupies.
pub fn get_display_width(text: &str) -> usize {
    text.chars().filter_map(UnicodeWidthChar::width).sum()
}

/// Shortens `text` to at most `max_width` columns, replacing its end with an ellipsis.
pub fn truncate_end(text: &str, max_width: usize) -> String {
    if get_display_width(text) <= max_width {
        return text.into();
    }
    let mut used_width = 1;
    let prefix = text.chars().take_while(|character| {
        used_width += character.width().unwrap_or(0);
        used_width <= max_width
    });
    prefix.chain(['…']).collect()
}

/// Shortens `text` to at most `max_width` columns, replacing its start with an ellipsis.
pub fn truncate_start(text: &str, max_width: usize) -> String {
    let reverse = |text: &str| text.chars().rev().collect::<String>();
    reverse(&truncate_end(&reverse(text), max_width))
}

/// Replaces each `{{name}}` that `constants` defines, without expanding the replacement again.
/// Returns `None` if the result exceeds `max_bytes`.
pub fn substitute_constants(
    text: &[u8],
    constants: &BTreeMap<String, String>,
    max_bytes: u64,
) -> Option<Vec<u8>> {
    let mut output = Vec::new();
    for chunk in text.split_inclusive(|&byte| byte == b'{') {
        let placeholder = chunk
            .split_once_str("}}")
            .filter(|_| output.ends_with(b"{{"));
        match placeholder.and_then(|(name, rest)| Some((constants.get(name.to_str().ok()?)?, rest)))
        {
            Some((value, rest)) => {
                output.truncate(output.len() - 2);
                output.extend(value.as_bytes().iter().chain(rest));
            }
            None => output.extend(chunk),
        }
        if output.len() as u64 > max_bytes {
            return None;
        }
    }
    Some(output)
}

/// Formats `count` with the singular or plural of `noun`, as in "1 test" and "2 tests".
pub fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Returns a help text for a `name` that is not among `candidates`. It names the nearest candidate
/// if that is similar or there are too many to list, and otherwise lists them all.
pub fn suggest_alternative<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> String {
    const MAX_LISTED_CANDIDATES: usize = 24;
    let candidates: Vec<_> = candidates.into_iter().collect();
    let name = truncate_end(name, 100).to_lowercase();
    let get_similarity = |candidate: &&str| strsim::jaro_winkler(&name, &candidate.to_lowercase());
    let nearest =
        (candidates.iter()).max_by(|a, b| get_similarity(a).total_cmp(&get_similarity(b)));
    match nearest {
        None => "there are none to choose from".into(),
        Some(nearest) if get_similarity(nearest) > 0.75 => {
            format!("did you mean `{nearest}`?")
        }
        Some(nearest) if candidates.len() > MAX_LISTED_CANDIDATES => {
            format!("the nearest is `{nearest}`")
        }
        Some(_) => format!("choose from {}", candidates.join(", ")),
    }
}

/// Joins `argv` into a command line, quoted so that a shell splits it into the same arguments.
pub fn format_shell_command<'a>(argv: impl IntoIterator<Item = &'a str>) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "+-./:=@_,".contains(c);
    let quote = |argument: &str| match argument {
        _ if !argument.is_empty() && argument.chars().all(is_plain) => argument.to_owned(),
        // Only `$'…'` quoting can express a control character as an escape sequence.
        _ if escape_nonprintable(argument) != argument => {
            format!("$'{}'", argument.as_bytes().escape_ascii())
        }
        _ => format!("'{}'", argument.replace('\'', r"'\''")),
    };
    argv.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// Formats `error` and its causes as one escaped line, without the help text.
pub fn summarize_error(error: &anyhow::Error) -> String {
    escape_nonprintable(format!("{error:#}"))
}
