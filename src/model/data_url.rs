//! `data:` URLs, by the grammar of the library that Ignition and the operator use.
//!
//! That grammar is much stricter than a browser's: no spaces, `+` is a plus sign, and base64 needs its padding.
//! Error texts are the library's, so that they match what a cluster logs.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};

/// Standard base64 as Go reads it: padding is required and unused bits are not checked.
pub const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::RequireCanonical),
);

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

const MEDIA_TYPES: [&str; 9] = ["text", "image", "audio", "video", "application", "message", "multipart", "x-", "X-"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Percent,
    Base64,
}

/// A URL whose header has been checked.
#[derive(Clone, Copy, Debug)]
pub struct DataUrl<'a> {
    /// Up to and including the comma.
    pub header: &'a str,
    pub payload: &'a str,
    pub encoding: Encoding,
}

/// Never quotes more than one character of the payload, which may be a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause} at character {}{}", offset + 1, hint.as_ref().map(|hint| format!(" ({hint})")).unwrap_or_default())]
pub struct UrlError {
    pub cause: String,
    pub offset: usize,
    pub hint: Option<String>,
}

impl UrlError {
    fn new(cause: &str, offset: usize) -> Self {
        Self { cause: cause.to_owned(), offset, hint: None }
    }

    fn hinting(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

pub fn decode(url: &str) -> Result<Vec<u8>, UrlError> {
    DataUrl::parse(url)?.decode()
}

/// Escapes `bytes` as the operator does.
pub fn percent_encode(bytes: &[u8]) -> String {
    percent_encoding::percent_encode(bytes, ESCAPED).collect()
}

impl<'a> DataUrl<'a> {
    pub fn parse(url: &'a str) -> Result<Self, UrlError> {
        if !url.starts_with("data:") {
            return Err(UrlError::new("missing data prefix", 0));
        }
        let mut header = Header { url, at: "data:".len() };
        header.media_type()?;
        let encoding = header.parameters()?;
        let (header, payload) = url.split_at(header.at + 1);
        Ok(Self { header, payload, encoding })
    }

    pub fn decode(&self) -> Result<Vec<u8>, UrlError> {
        let bytes = self.payload.as_bytes();
        let bad = match self.encoding {
            Encoding::Percent => bytes.iter().position(|byte| !IS_URL_CHARACTER[usize::from(*byte)]),
            Encoding::Base64 => match BASE64.decode(bytes) {
                Ok(decoded) => return Ok(decoded),
                Err(_) => bytes.iter().position(|byte| !byte.is_ascii_alphanumeric() && !b"+/=\n".contains(byte)),
            },
        };
        if let Some(index) = bad {
            let character = self.payload[index..].chars().next().unwrap_or_default();
            let hint = match self.encoding {
                Encoding::Percent => format!("{character:?} must be percent-encoded"),
                Encoding::Base64 => format!("{character:?} is not base64"),
            };
            return Err(UrlError::new("invalid data character", self.header.len() + index).hinting(hint));
        }
        match self.encoding {
            Encoding::Percent => unescape(self.payload, self.header.len()),
            Encoding::Base64 => BASE64.decode(self.payload.replace('\n', "")).map_err(|error| {
                let index = match error {
                    base64::DecodeError::InvalidByte(index, _) => index,
                    _ => bytes.len() - bytes.len() % 4,
                };
                UrlError::new("illegal base64 data", self.header.len() + index)
                    .hinting("the text is cut short, or its = padding is missing or misplaced")
            }),
        }
    }
}

const IS_URL_CHARACTER: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = b'!';
    while byte <= b'~' {
        table[byte as usize] = !matches!(byte, b'<' | b'>' | b'#' | b'"' | b'{'..=b'}' | b'['..=b'^' | b'`');
        byte += 1;
    }
    table
};

fn unescape(text: &str, offset: usize) -> Result<Vec<u8>, UrlError> {
    let bytes = text.as_bytes();
    let (mut decoded, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    let digit = |byte: u8| char::from(byte).to_digit(16);
    for index in memchr::memchr_iter(b'%', bytes) {
        let cause = match bytes.get(index + 1..index + 3).map(|pair| digit(pair[0]).zip(digit(pair[1]))) {
            Some(Some((high, low))) => {
                decoded.extend_from_slice(&bytes[copied..index]);
                decoded.push((high * 16 + low) as u8);
                copied = index + 3;
                continue;
            }
            Some(None) => "invalid char in unescape sequence",
            None => "unexpected end of unescape sequence",
        };
        return Err(UrlError::new(cause, offset + index).hinting("% needs two hex digits; a percent sign is %25"));
    }
    decoded.extend_from_slice(&bytes[copied..]);
    Ok(decoded)
}

/// A cursor over the part before the payload.
struct Header<'a> {
    url: &'a str,
    at: usize,
}

impl<'a> Header<'a> {
    fn peek(&self) -> Option<u8> {
        self.url.as_bytes().get(self.at).copied()
    }

    fn fail<T>(&self, cause: &str) -> Result<T, UrlError> {
        Err(UrlError::new(cause, self.at))
    }

    fn token(&mut self) -> &'a str {
        let start = self.at;
        while self.peek().is_some_and(|byte| byte.is_ascii_graphic() && !b"()<>@,;:\\\"/[]?=".contains(&byte)) {
            self.at += 1;
        }
        &self.url[start..self.at]
    }

    fn media_type(&mut self) -> Result<(), UrlError> {
        let name = self.token();
        match self.peek() {
            Some(b';' | b',') if name.is_empty() => return Ok(()),
            None if name.is_empty() => return self.fail("missing comma before data"),
            _ if name.is_empty() => return self.fail("invalid character after data prefix"),
            Some(b'/') if MEDIA_TYPES.iter().any(|known| name.starts_with(known)) => self.at += 1,
            Some(b'/') => return self.fail("invalid media type"),
            Some(b',') if name == "base64" => {
                let error = UrlError::new("invalid character for media type", self.at);
                return Err(error.hinting("write data:;base64, with the semicolon"));
            }
            Some(_) => return self.fail("invalid character for media type"),
            None => return self.fail("missing media type slash"),
        }
        self.token();
        match self.peek() {
            Some(b';' | b',') => Ok(()),
            Some(_) => self.fail("invalid character for media subtype"),
            None => self.fail("incomplete media type"),
        }
    }

    /// Ends on the comma.
    fn parameters(&mut self) -> Result<Encoding, UrlError> {
        while self.peek() == Some(b';') {
            self.at += 1;
            let name = self.token();
            match (name, self.peek()) {
                (_, None) | ("", Some(b'=' | b',')) => return self.fail("unterminated parameter sequence"),
                ("base64", Some(b',')) => return Ok(Encoding::Base64),
                (_, Some(b',')) => {
                    return self.fail(&format!("expected base64, got {}", super::words::clipped(name, 10)));
                }
                (_, Some(b'=')) => self.at += 1,
                _ => return self.fail("invalid character for parameter attribute"),
            }
            self.parameter_value()?;
        }
        Ok(Encoding::Percent)
    }

    fn parameter_value(&mut self) -> Result<(), UrlError> {
        let start = self.at;
        if self.peek() == Some(b'"') {
            self.quoted_value()?;
        } else {
            unescape(self.token(), start)?;
        }
        match self.peek() {
            Some(b';' | b',') if self.at > start => Ok(()),
            Some(_) => self.fail("invalid character for parameter value"),
            None => self.fail("missing comma before data"),
        }
    }

    /// The library reads a quoted value as a Go string literal.
    fn quoted_value(&mut self) -> Result<(), UrlError> {
        loop {
            self.at += 1;
            match self.peek() {
                Some(b'"') => break,
                Some(b'\\') => match go_escape_length(&self.url[self.at + 1..]) {
                    Some(length) => self.at += length,
                    None => return self.fail("invalid escaped character"),
                },
                Some(byte) if byte.is_ascii() && byte != b'\n' => {}
                Some(_) => return self.fail("invalid character for parameter value"),
                None => return self.fail("unclosed quoted string"),
            }
        }
        self.at += 1;
        Ok(())
    }
}

/// The length of the escape at the start of `text`, which follows a backslash.
fn go_escape_length(text: &str) -> Option<usize> {
    let number = |digits: std::ops::Range<usize>, radix| {
        let digits = text.get(digits).filter(|digits| !digits.starts_with('+'))?;
        u32::from_str_radix(digits, radix).ok()
    };
    match text.bytes().next()? {
        b'a' | b'b' | b'f' | b'n' | b'r' | b't' | b'v' | b'\\' | b'"' => Some(1),
        b'x' => number(1..3, 16).map(|_| 3),
        b'u' => number(1..5, 16).and_then(char::from_u32).map(|_| 5),
        b'U' => number(1..9, 16).and_then(char::from_u32).map(|_| 9),
        _ => number(0..3, 8).filter(|value| *value < 256).map(|_| 3),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn errors_give_the_place_and_not_the_payload() {
        let error = decode("data:,hunter2 x").unwrap_err();
        assert_eq!(error.to_string(), "invalid data character at character 14 (' ' must be percent-encoded)");
    }

    #[test]
    fn quoted_parameters_follow_go() {
        assert_eq!(decode(r#"data:;a="\x41\"",b"#).unwrap(), b"b");
        assert!(decode(r#"data:;a="\q",b"#).is_err());
        assert!(decode("data:;a=,b").is_err());
        assert!(decode("data:;a=%4,b").is_err());
    }

    proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn both_encodings_round_trip(bytes: Vec<u8>) {
            prop_assert_eq!(&decode(&format!("data:,{}", percent_encode(&bytes))).unwrap(), &bytes);
            prop_assert_eq!(&decode(&format!("data:;base64,{}", BASE64.encode(&bytes))).unwrap(), &bytes);
        }

        #[test]
        fn errors_point_inside_the_url(url in "data:(text/|x-|;|base64|=|\"|\\\\|,|%|[a-fé0 \n]){0,12}") {
            if let Err(error) = decode(&url) {
                prop_assert!(error.offset <= url.len());
            }
        }
    }
}
