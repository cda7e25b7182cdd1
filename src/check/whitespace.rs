//! The sets of bytes that the comparisons treat as whitespace.

/// Returns true for the bytes that C's `isspace` accepts: space, tab, LF, VT, FF and CR.
#[inline]
pub fn is_c_whitespace(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// Returns true for the bytes that separate tokens in testlib, which exclude VT and FF.
#[inline]
pub fn is_testlib_whitespace(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

/// Returns true for the bytes that the NOIP comparison ignores at the end of a line. As on Luogu,
/// these are space, CR and NUL; a trailing tab is significant.
#[inline]
pub fn is_noip_trailing_whitespace(byte: u8) -> bool {
    matches!(byte, b' ' | b'\r' | 0)
}
