//! One line of a Go program's log, behind whatever the collector has put before it.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

/// `I0312 09:41:07`.
const HEADER_BYTES: usize = 14;
/// Room for a time, a host and a unit, or a pod's name, before the header.
const LONGEST_PREFIX: usize = 160;
/// Stands in where a line has no year. It has a 29 February.
const ANY_YEAR: i16 = 2000;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// The collector's prefix and the header.
    pub head: &'a [u8],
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

impl<'a> Line<'a> {
    /// `header_at` is where the line before had its header, which is where nearly every line of a file has it.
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
}

/// A line without a header, and without the time and stream that the collector has put before it.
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
pub struct Stamp {
    pub time: Timestamp,
    pub has_year: bool,
}

impl Stamp {
    pub fn exact(time: Timestamp) -> Self {
        Self { time, has_year: true }
    }

    pub fn of_head(head: &[u8]) -> Option<Self> {
        let at = header_position(head)?;
        let prefix = str::from_utf8(&head[..at]).ok()?;
        if let Some(time) = prefix.split(' ').find_map(|word| word.parse().ok()) {
            return Some(Self::exact(time));
        }
        let number = |from: usize| str::from_utf8(&head[at + from..at + from + 2]).ok()?.parse::<i8>().ok();
        let time = DateTime::new(ANY_YEAR, number(1)?, number(3)?, number(6)?, number(9)?, number(12)?, 0).ok()?;
        Some(Self { time: TimeZone::UTC.to_timestamp(time).ok()?, has_year: false })
    }

    /// With the year that puts it nearest to `reference`, if it has none.
    pub fn near(self, reference: Option<Timestamp>) -> Self {
        let Some(reference) = reference.filter(|_| !self.has_year) else { return self };
        let (own, year) = (TimeZone::UTC.to_datetime(self.time), TimeZone::UTC.to_datetime(reference).year());
        let in_year = |year| TimeZone::UTC.to_timestamp(own.with().year(year).build().ok()?).ok();
        let distance = |time: &Timestamp| -> SignedDuration { time.duration_since(reference).abs() };
        (year - 1..=year + 1).filter_map(in_year).min_by_key(distance).map_or(self, Self::exact)
    }
}
