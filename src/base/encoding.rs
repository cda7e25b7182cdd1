//! Converting bytes to text. No other module knows about encodings or the byte-order mark.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;
use encoding_rs::{Encoding, GBK, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::diagnostic::{Diagnostic, diagnostic};

/// The length of the longest byte-order mark, which is UTF-8's.
pub const MAX_BOM_BYTES: usize = 3;

/// Removes a byte-order mark from `source`, and converts UTF-16 that has one to UTF-8. All other
/// bytes pass through unchanged, even if they are not valid UTF-8.
pub fn decode_stream<R: Read>(source: R) -> impl Read + use<R> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.utf8_passthru(true).strip_bom(true).build(source)
}

/// Returns the length of the UTF-8 byte-order mark at the start of `bytes`, or 0 if there is none.
pub fn get_utf8_bom_length(bytes: &[u8]) -> usize {
    let utf8_bom = Encoding::for_bom(bytes).filter(|&(encoding, _)| encoding == UTF_8);
    utf8_bom.map_or(0, |(_, length)| length)
}

/// Returns `UTF-16LE` or `UTF-16BE` if `bytes` start with the byte-order mark of that encoding.
pub fn find_utf16_encoding(bytes: &[u8]) -> Option<&'static str> {
    let (encoding, _) = Encoding::for_bom(bytes)?;
    (encoding != UTF_8).then(|| encoding.name())
}

/// Converts `bytes`, the contents of the settings file at `path`, to text. Fails unless they are
/// valid UTF-8.
pub fn decode_utf8(path: &Path, bytes: Vec<u8>) -> Result<String, Diagnostic> {
    String::from_utf8(bytes).map_err(|error| {
        let (valid, invalid) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
        let byte = invalid[0];
        diagnostic!("the encoding is not UTF-8 (byte 0x{byte:02X}); it may be GBK")
            .with_location(path, memchr::memchr_iter(b'\n', valid).count() + 1)
            .with_help("save the file as UTF-8, or convert it with `iconv -f GBK -t UTF-8`")
    })
}

/// Decodes a file name that is UTF-8 or else GBK, the encoding of Chinese editions of Windows.
pub fn decode_name(name: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(name) {
        Ok(name) => name.into(),
        Err(_) => GBK.decode_without_bom_handling(name).0,
    }
}

/// Decodes the last component of `path` with [`decode_name`].
pub fn decode_file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or(path.as_os_str());
    decode_name(name.as_encoded_bytes()).into()
}

/// Decodes each component of `path` with [`decode_name`].
pub fn decode_path(path: &Path) -> String {
    let names = path.as_os_str().as_encoded_bytes().split_str("/");
    names.map(decode_name).collect::<Vec<_>>().join("/")
}
