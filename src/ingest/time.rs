//! Times as logs write them.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

/// A machine with no zone is in UTC. One whose `TZ` cannot be found is not known to be.
static LOCAL: LazyLock<Option<TimeZone>> =
    LazyLock::new(|| TimeZone::try_system().ok().or(std::env::var_os("TZ").is_none().then_some(TimeZone::UTC)));

/// Whether `text` would be a time if the local zone were known.
pub fn lacks_zone(text: &str) -> bool {
    LOCAL.is_none() && parse(&format!("{text} UTC")).is_some()
}

/// Reads RFC 3339, a local `2027-01-02 03:04:05`, or a count since 1970 in any usual unit.
pub fn parse(text: &str) -> Option<Timestamp> {
    let text = text.trim();
    if !matches!(text.as_bytes().get(4), Some(b'-' | b'/')) {
        // The wrapper is how Windows PowerShell writes a date in JSON.
        return epoch(
            text.strip_prefix("/Date(").and_then(|rest| rest.strip_suffix(")/")).unwrap_or(text).parse().ok()?,
        );
    }
    if let Ok(time) = text.parse() {
        return Some(time);
    }
    let text = text.replacen('/', "-", 2).replacen(" +", "+", 1).replacen(" -", "-", 1);
    match text.strip_suffix(" UTC").or_else(|| text.strip_suffix(" GMT")).or_else(|| text.strip_suffix(" Z")) {
        Some(utc) => TimeZone::UTC.to_timestamp(utc.parse().ok()?).ok(),
        None => text.parse().ok().or_else(|| LOCAL.as_ref()?.to_timestamp(text.parse::<DateTime>().ok()?).ok()),
    }
}

/// The unit is whichever puts the time between 1973 and 2286. A number that fits none, such as
/// seconds since boot or `20270102`, is not a time.
fn epoch(number: f64) -> Option<Timestamp> {
    let seconds =
        [1.0, 1e3, 1e6, 1e9].iter().map(|unit| number / unit).find(|seconds| (1e8..1e10).contains(seconds))?;
    Timestamp::from_microsecond((seconds * 1e6).round() as i64).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_instant_in_every_spelling() {
        let spellings = [
            "2027-01-02T03:04:05Z",
            "2027-01-02t03:04:05.000z",
            "2027-01-02T12:04:05+09:00",
            "2027-01-01 22:04:05,000-0500",
            "2027-01-02 04:04:05 +0100",
            "2027-01-02 03:04:05+00",
            "2027/01/02 03:04:05 UTC",
            "1798859045",
            " 1798859045.0 ",
            "1.798859045e9",
            "1798859045000",
            "1798859045000000",
            "1798859045000000000",
            "/Date(1798859045000)/",
        ];
        for text in spellings {
            assert_eq!(parse(text), Timestamp::from_second(1_798_859_045).ok(), "{text}");
        }
    }

    #[test]
    fn what_is_ambiguous_or_no_time_is_refused() {
        for text in [
            "",
            "0",
            "3600.5",
            "20270102",
            "20270102030405",
            "01/02/2027",
            "Jan  2 03:04:05",
            "2027-01-02 03:04:05 EST",
            "NaN",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
