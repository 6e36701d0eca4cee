//! Numbers as spreadsheets write them, in any locale.

/// The decimal mark of a sheet, as far as its cells give it away.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DecimalMark {
    Point,
    Comma,
    Unknown,
}

/// The value of a cell under each mark; `None` where the cell is no number under it.
struct Readings {
    point: Option<f64>,
    comma: Option<f64>,
}

impl Readings {
    fn of(cell: &str) -> Self {
        match cell.parse::<u64>() {
            Ok(digits) => Self { point: Some(digits as f64), comma: Some(digits as f64) },
            Err(_) => Self { point: read(cell, '.', ','), comma: read(cell, ',', '.') },
        }
    }
}

fn read(cell: &str, mark: char, grouping: char) -> Option<f64> {
    let cell = cell.trim_matches(|c: char| c == '$' || c.is_whitespace()).trim_start_matches('\'');
    let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
    let is_grouping = |c: char| c == grouping || c == '\'' || c == '’' || c.is_whitespace();
    if fraction.contains(is_grouping) {
        return None;
    }
    let groups: Vec<&str> = whole.split(is_grouping).collect();
    if let [first, rest @ ..] = groups.as_slice()
        && !rest.is_empty()
    {
        let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
        if !leads || rest.iter().any(|group| group.len() != 3) {
            return None;
        }
    }
    let mark = if fraction.is_empty() { "" } else { "." };
    let plain = format!("{}{mark}{fraction}", groups.concat());
    plain.parse().ok().filter(|number: &f64| number.is_finite())
}

impl DecimalMark {
    /// The mark that the cells which can be read only one way agree on. With no such cell, a
    /// comma-separated sheet uses points unless it has numbers such as `1,234`.
    pub fn of_sheet<'a>(cells: impl Iterator<Item = &'a str>, separator: u8) -> Self {
        let (mut points, mut commas, mut doubtful_commas) = (false, false, false);
        for cell in cells.filter(|cell| cell.contains(['.', ','])) {
            let digits = cell.trim_end_matches(|c: char| c.is_alphabetic() || c == '%');
            let Readings { point, comma } = Readings::of(digits);
            points |= point.is_some() && comma.is_none();
            commas |= comma.is_some() && point.is_none();
            doubtful_commas |= point.is_some() && comma.is_some() && cell.contains(',');
        }
        match (points, commas) {
            (true, false) => Self::Point,
            (false, true) => Self::Comma,
            (false, false) if separator == b',' && !doubtful_commas => Self::Point,
            _ => Self::Unknown,
        }
    }

    pub fn number(self, cell: &str) -> Result<f64, String> {
        let Readings { point, comma } = Readings::of(cell);
        self.choose(cell, point, comma, "a number")
    }

    /// Only one reading of `1,024` is whole, so it needs no known mark.
    pub fn whole_number(self, cell: &str) -> Result<f64, String> {
        let Readings { point, comma } = Readings::of(cell);
        let whole = |reading: Option<f64>| reading.filter(|number| number.fract() == 0.0);
        let (point, comma) = match self {
            Self::Point if point.is_some() => (whole(point), None),
            Self::Comma if comma.is_some() => (None, whole(comma)),
            _ => (whole(point), whole(comma)),
        };
        self.choose(cell, point, comma, "a whole number")
    }

    fn choose(
        self,
        cell: &str,
        point: Option<f64>,
        comma: Option<f64>,
        wanted: &str,
    ) -> Result<f64, String> {
        match (point, comma, self) {
            (Some(a), Some(b), Self::Unknown) if a != b => Err(format!(
                "`{cell}` could be {a} or {b}; write it as {}, or add a zero after its decimals",
                a.max(b)
            )),
            (_, Some(number), Self::Comma) | (Some(number), _, _) | (_, Some(number), _) => {
                Ok(number)
            }
            _ => Err(format!("`{cell}` is not {wanted}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{self, *};

    #[test]
    fn clear_numbers_need_no_known_mark() {
        for cell in ["1234.5", "1234,5", "1,234.5", "1.234,5", "1 234,5", "1'234.5", "1.2345E+03"] {
            assert_eq!(Unknown.number(cell), Ok(1234.5), "{cell}");
        }
        assert_eq!(Unknown.number("$0,398"), Ok(0.398));
        assert_eq!(Unknown.whole_number("1,024"), Ok(1024.0));
        assert_eq!(Unknown.whole_number("4.0"), Ok(4.0));
    }

    #[test]
    fn other_cells_settle_an_ambiguous_one() {
        let mark = |cells: &[&str], by| DecimalMark::of_sheet(cells.iter().copied(), by);
        assert_eq!(mark(&["1.234", "12,5"], b';').number("1.234"), Ok(1234.0));
        assert_eq!(mark(&["1,234", "12.5"], b',').number("1,234"), Ok(1234.0));
        assert_eq!(mark(&["1.234"], b',').number("1.234"), Ok(1.234));
        assert!(mark(&["1.234"], b';').number("1.234").unwrap_err().contains("could be"));
        assert_eq!(mark(&["1,500 s", "2,5 s"], b',').number("1,500"), Ok(1.5));
        assert!(mark(&["1,500 s"], b',').number("1,500").is_err());
        assert!(mark(&["1,234"], b',').number("1,234").is_err());
    }

    #[test]
    fn what_is_no_number_is_refused() {
        for cell in ["", "NaN", "inf", "1,2,3", "12 5", "1.2.3", "fast"] {
            assert!(Unknown.number(cell).is_err(), "{cell}");
        }
        assert!(Point.whole_number("2.500").is_err());
    }
}
