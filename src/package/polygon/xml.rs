//! Parses `problem.xml` within size limits, and provides element accessors whose errors give the
//! line.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Error, Result, ensure};
use roxmltree::{Document, Node, ParsingOptions};

use crate::base::diagnostic::{Diagnostic, diagnostic};
use crate::base::units::Size;
use crate::base::{files, text};
use crate::package::{external, path_validation};

const MAX_FILE_SIZE: Size = Size::from_mib(16);
const MAX_NODE_COUNT: u32 = 1_000_000;
/// The parser takes quadratic time in the numbers of attributes and namespaces. Polygon writes only
/// a few.
const MAX_ATTRIBUTE_COUNT: u32 = 64;
const MAX_NAMESPACE_COUNT: u32 = 1_000;
const MAX_DEPTH: usize = 64;

/// An element of `problem.xml`, with the path of that file for error messages.
#[derive(Clone, Copy)]
pub struct XmlElement<'a> {
    node: Node<'a, 'a>,
    file: &'a Path,
}

/// Parses `file` and calls `read` with its root element.
pub fn with_root_element(file: &Path, read: impl FnOnce(XmlElement) -> Result<()>) -> Result<()> {
    let bytes = files::read_normalized(file, MAX_FILE_SIZE)?;
    let source = String::from_utf8_lossy(&bytes);
    ensure!(
        !is_too_deep(&source),
        diagnostic!(
            "{} is nested deeper than the limit of {MAX_DEPTH} levels",
            file.display()
        )
        .with_help("download the package again")
    );
    let options = ParsingOptions {
        nodes_limit: MAX_NODE_COUNT,
        attributes_limit: MAX_ATTRIBUTE_COUNT,
        namespaces_limit: MAX_NAMESPACE_COUNT,
        ..ParsingOptions::default()
    };
    let document = Document::parse_with_options(source.trim_start(), options).map_err(|cause| {
        let help = format!(
            "it must be XML with no DTD, and at most {MAX_NODE_COUNT} nodes, \
             {MAX_NAMESPACE_COUNT} namespaces and {MAX_ATTRIBUTE_COUNT} attributes per element"
        );
        diagnostic!("{cause}")
            .with_location(file, cause.pos().row as usize)
            .with_help(help)
    })?;
    read(XmlElement {
        node: document.root_element(),
        file,
    })
}

/// Returns true if the elements in the XML text `rest` nest deeper than [`MAX_DEPTH`]. It runs
/// before the parser, which is recursive and could overflow the stack.
fn is_too_deep(mut rest: &str) -> bool {
    let mut depth = 0_usize;
    while let Some((_, tag)) = rest.split_once('<') {
        let non_element_delimiters = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")];
        if let Some((start, end)) = non_element_delimiters
            .iter()
            .find(|(start, _)| tag.starts_with(start))
        {
            rest = tag[start.len()..]
                .split_once(end)
                .map_or_default(|(_, rest)| rest);
            continue;
        }
        let mut quote = None;
        let end = tag.find(|c| {
            match quote {
                None if c == '"' || c == '\'' => quote = Some(c),
                Some(open_quote) if c == open_quote => quote = None,
                _ => {}
            }
            c == '>' && quote.is_none()
        });
        let tag_body;
        (tag_body, rest) = tag.split_at(end.unwrap_or(tag.len()));
        depth = match tag_body.starts_with('/') {
            true => depth.saturating_sub(1),
            false => depth + usize::from(!tag_body.ends_with('/')),
        };
        if depth > MAX_DEPTH {
            return true;
        }
    }
    false
}

impl<'a> XmlElement<'a> {
    /// Returns the descendants at a slash-separated `path` of tag names, such as `tests/test`.
    pub fn find_all(self, path: &str) -> Vec<Self> {
        path.split('/').fold(vec![self], |parents, name| {
            let children = parents.iter().flat_map(|parent| parent.node.children());
            let matching = children.filter(|node| node.has_tag_name(name));
            matching.map(|node| Self { node, ..self }).collect()
        })
    }

    /// Returns the first descendant at `path`.
    pub fn find_first(self, path: &str) -> Option<Self> {
        self.find_all(path).first().copied()
    }

    /// Like [`Self::find_first`], but fails if there is none.
    pub fn require_child(self, path: &str) -> Result<Self> {
        self.find_first(path)
            .ok_or_else(|| self.make_missing_error(format_args!("<{path}>")))
    }

    /// Returns the attribute `name`, or `None` if it is absent or empty.
    pub fn get_attribute(self, name: &str) -> Option<&'a str> {
        self.node.attribute(name).filter(|value| !value.is_empty())
    }

    /// Like [`Self::get_attribute`], but fails if there is none.
    pub fn require_attribute(self, name: &str) -> Result<&'a str> {
        self.get_attribute(name)
            .ok_or_else(|| self.make_missing_error(format_args!("`{name}`")))
    }

    /// Parses the attribute `name` as a number. Returns `None` if it is absent or empty.
    pub fn get_number<T: FromStr>(self, name: &str) -> Result<Option<T>> {
        let parse_number = |value: &str| {
            let number = value.trim().parse();
            number.map_err(|_| {
                self.make_error(diagnostic!("`{name}` is not a number").with_help("correct it"))
            })
        };
        self.get_attribute(name).map(parse_number).transpose()
    }

    /// Returns the boolean attribute `name`, which is false if it is absent or empty. Fails on a
    /// value other than `true` or `false`.
    pub fn get_boolean(self, name: &str) -> Result<bool> {
        (self.get_attribute(name).unwrap_or("false").parse()).map_err(|_| {
            self.make_error(
                diagnostic!("`{name}` is not a boolean").with_help("write true or false"),
            )
        })
    }

    /// Fails on an attribute or child element whose name is not in the space-separated
    /// `known_names`.
    pub fn reject_unknown_names(self, known_names: &str) -> Result<()> {
        let attributes = self.node.attributes().map(|attribute| attribute.name());
        let children = self.node.children().filter(Node::is_element);
        let mut names = attributes.chain(children.map(|child| child.tag_name().name()));
        let Some(name) =
            names.find(|name| !known_names.split(' ').any(|known_name| known_name == *name))
        else {
            return Ok(());
        };
        let (name, parent) = (text::truncate_end(name, 100), self.node.tag_name().name());
        Err(self.make_error(
            diagnostic!("`{name}` in <{parent}> is not supported")
                .with_help("remove it if it changes no verdict or score"),
        ))
    }

    /// Returns the trimmed text content, or "" if there is none.
    pub fn get_text(self) -> &'a str {
        self.node.text().unwrap_or_default().trim()
    }

    /// Resolves `raw_path` against the package root. Fails, with this element's line, if it leads
    /// outside the package.
    pub fn resolve_path(self, raw_path: &str) -> Result<PathBuf> {
        let root = self.file.parent().unwrap_or(self.file);
        path_validation::resolve_path(root, raw_path).map_err(|cause| self.make_error(&cause))
    }

    /// Returns `cause` as an error at this element's line.
    pub fn make_error(self, cause: impl Into<Diagnostic>) -> Error {
        let line_number = self
            .node
            .document()
            .text_pos_at(self.node.range().start)
            .row;
        cause
            .into()
            .with_location(self.file, line_number as usize)
            .into()
    }

    /// Returns an error at this element's line which says that `feature` is not supported.
    pub fn make_unsupported_error(self, feature: impl Display) -> Error {
        self.make_error(&external::make_unsupported_error(feature))
    }

    fn make_missing_error(self, missing_item: impl Display) -> Error {
        let name = text::truncate_end(self.node.tag_name().name(), 100);
        self.make_error(
            diagnostic!("<{name}> has no {missing_item}")
                .with_help("add it, or download the package again"),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_counts_only_open_elements() {
        let prefix = "<a>".repeat(MAX_DEPTH);
        for (suffix, expected) in [
            ("", false),
            ("<b>", true),
            ("<b/>", false),
            ("</a><b>", false),
            ("<!-- <b> -->", false),
            ("<![CDATA[<b>]]>", false),
            ("<b c='/>'>", true),
        ] {
            assert_eq!(
                is_too_deep(&format!("{prefix}{suffix}")),
                expected,
                "{suffix}"
            );
        }
    }
}
