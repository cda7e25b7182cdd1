//! Finding the class names that determine a Java source's file name and entry point.

use bstr::ByteSlice;

use super::tokens::split_tokens;

/// The top-level classes that the Java commands refer to. Both default to `Main`.
pub struct JavaClasses {
    /// The public class, after which the file must be named.
    pub public_class: String,
    /// The fully qualified name of the class to run.
    pub main_class: String,
    /// True if `main_class` declares `static void main(String[])`.
    pub is_launchable: bool,
}

/// Finds the public class of `source`, and the top-level class to run. Among classes with a `main`
/// method, it prefers a launchable method, then a public one, then the public class or `Main`.
pub fn find_classes(source: &[u8]) -> JavaClasses {
    let tokens = split_tokens(source);
    let (mut depth, mut is_public) = (0_usize, false);
    let (mut current_class, mut public_class, mut best_main) = (None, None, None);
    let mut package = String::new();
    for (index, &token) in tokens.iter().enumerate() {
        let next_token = tokens
            .get(index + 1)
            .and_then(|next_token| next_token.to_str().ok());
        match token {
            b"{" => (depth, is_public) = (depth + 1, false),
            b"}" => depth = depth.saturating_sub(1),
            b"package" if depth == 0 => package = format!("{}.", next_token.unwrap_or_default()),
            b"public" if depth == 0 => is_public = true,
            b"class" | b"enum" | b"interface" | b"record" if depth == 0 => {
                current_class = next_token;
                public_class = public_class.or(next_token.filter(|_| is_public));
            }
            b"void" if depth == 1 && next_token == Some("main") => {
                let (is_launchable, is_public_method) = inspect_main_method(&tokens, index);
                let is_expected_class =
                    current_class == public_class || current_class == Some("Main");
                let rank = (
                    is_launchable,
                    is_public_method,
                    is_expected_class,
                    current_class == public_class,
                );
                if best_main.is_none_or(|(best_rank, _)| rank > best_rank) {
                    best_main = Some((rank, current_class));
                }
            }
            _ => {}
        }
    }
    let main_class = best_main.and_then(|(_, class)| class);
    JavaClasses {
        public_class: public_class.unwrap_or("Main").into(),
        main_class: package + main_class.or(public_class).unwrap_or("Main"),
        is_launchable: best_main.is_some_and(|(rank, _)| rank.0),
    }
}

/// Inspects the method whose `void` token is at `index`. Returns whether it is static with one
/// `String[]` parameter, and whether it is public.
fn inspect_main_method(tokens: &[&[u8]], index: usize) -> (bool, bool) {
    /// An upper bound on the tokens in the modifiers, or in the parameters, of a `main` method.
    const MAX_TOKEN_COUNT: usize = 16;
    let preceding_tokens = tokens[..index].iter().rev().take(MAX_TOKEN_COUNT);
    let modifiers = preceding_tokens.take_while(|token| !matches!(**token, b"{" | b"}" | b";"));
    let has_modifier = |modifier: &[u8]| modifiers.clone().any(|token| *token == modifier);
    let following_tokens = tokens[index..].iter().take(MAX_TOKEN_COUNT);
    let parameters = bstr::join(" ", following_tokens.take_while(|token| **token != b")"));
    let takes_string_array = parameters.contains_str("String")
        && (parameters.contains(&b'[') || parameters.contains_str("..."))
        && !parameters.contains(&b',');
    (
        has_modifier(b"static") && takes_string_array,
        has_modifier(b"public"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn main_class_has_a_launchable_main_method_and_is_qualified_by_its_package() {
        let entry = "class Main { static public void main(final String... args) {} }";
        for helper in [
            "void main() {}",
            "public void main(String[] args) {}",
            "public static void main(int[] numbers) {}",
            "public static void main(String text) {}",
            "public static void main(String[] args, int count) {}",
            "public static void main(String[] args) {}",
            "static class Inner { public static void main(String[] args) {} }",
        ] {
            let helper = format!("class Helper {{ {helper} }}");
            for source in [format!("{helper} {entry}"), format!("{entry} {helper}")] {
                assert_eq!(
                    find_classes(source.as_bytes()).main_class,
                    "Main",
                    "{source}"
                );
            }
        }
        let source = "package a.b; public class Io { void main() {} } \
            class Run { public static void main(String a[]) {} }";
        let classes = find_classes(source.as_bytes());
        assert_eq!(
            [classes.public_class, classes.main_class],
            ["Io", "a.b.Run"]
        );
    }
}
