//! Lists of CPU numbers, as Linux and libvirt write them: `0-3,8`.

pub const MOST_CPUS: u32 = 4096;

/// Ascending. Spaces separate as commas do.
pub fn parse(text: &str) -> Result<Vec<u32>, String> {
    let malformed = || format!("`{text}` is not a list of CPU numbers such as 0-3,8");
    let number =
        |part: &str| part.parse::<u32>().ok().filter(|cpu| *cpu < MOST_CPUS).ok_or_else(malformed);
    let spans = text.replace('–', "-").replace(" - ", "-");
    let mut cpus = std::collections::BTreeSet::new();
    for span in spans.split([',', ';', ' ']).filter(|span| !span.is_empty()) {
        let (first, last) = span.split_once('-').unwrap_or((span, span));
        let span = number(first)?..=number(last)?;
        if span.is_empty() {
            return Err(malformed());
        }
        cpus.extend(span);
    }
    if cpus.is_empty() { Err(malformed()) } else { Ok(cpus.into_iter().collect()) }
}

pub fn ranges(numbers: &[u32]) -> String {
    let mut numbers = numbers.to_vec();
    numbers.sort_unstable();
    let spans = numbers.chunk_by(|a, b| a + 1 == *b).map(|span| match span {
        [first, .., last] => format!("{first}-{last}"),
        _ => span[0].to_string(),
    });
    spans.collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_spaces_and_ranges_mix() {
        assert_eq!(ranges(&parse("8 0-2, 3").unwrap()), "0-3,8");
        for text in [",", "4-2", "1-", "x", "1.5", "0-99999"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
