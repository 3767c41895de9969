//! Splits one line of a Go program's log into its head and its message, and reads its time.
//!
//! The header is klog's, as in `I0312 09:41:07.000000 1 file.go:12] message`. Whatever collected the log may have put a
//! prefix of its own before that.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

/// The length of a header's level, date and time, such as `I0312 09:41:07`.
const HEADER_BYTES: usize = 14;
/// Room for a time, a host and a unit, or a pod's name, before the header.
const LONGEST_PREFIX: usize = 160;
/// The year that stands in where a line has none. It is a leap year, so that every date exists in it.
const ANY_YEAR: i16 = 2000;

/// A line that has a klog header.
#[derive(Clone, Copy)]
pub struct KlogLine<'a> {
    /// The collector's prefix and the header.
    pub head: &'a [u8],
    /// Whether the level is `I`, as opposed to a warning or an error.
    pub is_info: bool,
    pub message: &'a [u8],
}

fn is_header(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [
            b'I' | b'W' | b'E' | b'F',
            b'0' | b'1',
            b'0'..=b'9',
            b'0'..=b'3',
            b'0'..=b'9',
            b' ',
            _,
            _,
            b':',
            _,
            _,
            b':',
            _,
            _,
            ..
        ]
    )
}

fn header_position(line: &[u8]) -> Option<usize> {
    // The first colon of its time lies eight bytes in.
    let colons = memchr::memchr_iter(b':', &line[..line.len().min(LONGEST_PREFIX)]);
    colons.filter_map(|colon| colon.checked_sub(8)).find(|at| is_header(&line[*at..]))
}

impl<'a> KlogLine<'a> {
    /// Returns `None` if the line has no header. `header_at` is where the previous line had its header; that is tried
    /// first, since it is the same for nearly every line of a file.
    #[inline]
    pub fn parse(line: &'a [u8], header_at: &mut usize) -> Option<Self> {
        if !line.get(*header_at..).is_some_and(is_header) {
            *header_at = header_position(line)?;
        }
        let rest = *header_at + HEADER_BYTES;
        let end = rest + memchr::memchr(b']', &line[rest..])?;
        let message = &line[end + 1..];
        let message = message.strip_prefix(b" ").unwrap_or(message);
        Some(Self { head: &line[..end], is_info: line[*header_at] == b'I', message })
    }

    /// Returns the message without the quotes that newer daemons put around what they also send to the journal.
    #[inline]
    pub fn unquoted_message(&self) -> &'a [u8] {
        match self.message {
            [b'"', rest @ ..] if self.is_info => rest.trim_ascii_end().strip_suffix(b"\"").unwrap_or(rest),
            message => message,
        }
    }
}

/// Takes the time and the stream's name that the collector has added off a line that has no header.
pub fn without_prefix(line: &str) -> &str {
    match line.split_once(' ') {
        Some((time, rest)) if time.parse::<Timestamp>().is_ok() => {
            ["stderr F ", "stdout F "].iter().find_map(|stream| rest.strip_prefix(stream)).unwrap_or(rest)
        }
        _ => line,
    }
}

/// When a line was logged. Only a collector's prefix has the year.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LogTime {
    pub time: Timestamp,
    pub has_year: bool,
}

impl LogTime {
    pub fn exact(time: Timestamp) -> Self {
        Self { time, has_year: true }
    }

    /// Reads the time from the collector's prefix if it has one, and else from the header.
    pub fn from_line_head(head: &[u8]) -> Option<Self> {
        let at = header_position(head)?;
        let prefix = str::from_utf8(&head[..at]).ok()?;
        if let Some(time) = prefix.split(' ').find_map(|word| word.parse().ok()) {
            return Some(Self::exact(time));
        }
        let number = |from: usize| str::from_utf8(&head[at + from..at + from + 2]).ok()?.parse::<i8>().ok();
        let time = DateTime::new(ANY_YEAR, number(1)?, number(3)?, number(6)?, number(9)?, number(12)?, 0).ok()?;
        Some(Self { time: TimeZone::UTC.to_timestamp(time).ok()?, has_year: false })
    }

    /// Reads the time with which a line of the journal begins, such as `May 04 09:20:06` or `2026-05-04T09:20:06+0000`.
    pub fn from_journal_prefix(prefix: &str) -> Option<Self> {
        let words: Vec<&str> = prefix.split_whitespace().collect();
        if let Some(time) = words.iter().find_map(|word| word.parse().ok()) {
            return Some(Self::exact(time));
        }
        let time = words.array_windows().find_map(|[month, day, clock]| {
            DateTime::strptime("%Y %b %d %T", format!("{ANY_YEAR} {month} {day} {}", clock.get(..8)?)).ok()
        })?;
        Some(Self { time: TimeZone::UTC.to_timestamp(time).ok()?, has_year: false })
    }

    /// Returns how long after `earlier` this is. A time without a year is taken to lie near the other.
    pub fn duration_since(self, earlier: Self) -> SignedDuration {
        let own = self.with_year_near(Some(earlier.time));
        own.time.duration_since(earlier.with_year_near(Some(own.time)).time)
    }

    /// If the year is unknown, picks the one that puts the time nearest to `reference`.
    pub fn with_year_near(self, reference: Option<Timestamp>) -> Self {
        let Some(reference) = reference.filter(|_| !self.has_year) else { return self };
        let own = TimeZone::UTC.to_datetime(self.time);
        let year = TimeZone::UTC.to_datetime(reference).year();
        let in_year = |year| TimeZone::UTC.to_timestamp(own.with().year(year).build().ok()?).ok();
        let distance = |time: &Timestamp| -> SignedDuration { time.duration_since(reference).abs() };
        (year - 1..=year + 1).filter_map(in_year).min_by_key(distance).map_or(self, Self::exact)
    }
}
