//! Names, memory and times, which several of the tables have.

use crate::sheet::{self, Column, Row, RowResult, Sheet};
use crate::units::{Gib, Seconds};

const MOST_MIB: f64 = (1u64 << 30) as f64;
const MOST_NAME_BYTES: usize = 200;
const LONGEST: Seconds = Seconds(1e9);

/// Names become files, arguments and `zone:host` pairs.
pub fn name<'a>(row: Row<'a>, column: &str) -> RowResult<Option<&'a str>> {
    let Some(name) = row.text(column) else { return Ok(None) };
    let is_barred = |c: char| c.is_control() || "/:\u{fffe}\u{ffff}".contains(c);
    if name.contains(is_barred) || name.starts_with(['.', '-']) || name.len() > MOST_NAME_BYTES {
        let shown: String = name.escape_debug().take(60).collect();
        return Err(format!(
            "{column} `{shown}` cannot be a name; use at most {MOST_NAME_BYTES} bytes on one line, without / or :, and no . or - first"
        ));
    }
    Ok(Some(name))
}

pub fn required<T>(value: Option<T>, column: &str) -> RowResult<T> {
    value.ok_or_else(|| format!("{column} is empty; fill it in"))
}

/// A count that may be 0.
pub fn whole(row: Row, column: &str) -> RowResult<Option<u32>> {
    let whole = |number: f64| match number.fract() == 0.0 && number <= u32::MAX.into() {
        true => Ok(number as u32),
        false => Err(format!("{column} `{number}` is not a whole number of a usual size")),
    };
    row.number(column)?.map(whole).transpose()
}

/// An amount of memory, whose unit is in its heading or else in its cells. OpenStack's `RAM` is in MiB
/// and most people's is in GiB, so none is assumed.
pub struct Memory {
    /// The name and aliases of the column in GiB, the one in MiB, and the one with no unit.
    columns: [(&'static str, &'static [&'static str]); 3],
}

pub const MEMORY: Memory = Memory {
    columns: [
        (
            "memory_gib",
            &[
                "memorygb",
                "memgib",
                "memgb",
                "ramgib",
                "ramgb",
                "memoryingb",
                "memorypervmgib",
                "memorypervmgb",
            ],
        ),
        (
            "memory_mib",
            &[
                "memorymb",
                "memmib",
                "memmb",
                "rammib",
                "rammb",
                "memoryinmb",
                "memorypervmmib",
                "memorypervmmb",
            ],
        ),
        ("memory", &["mem", "ram", "memorypervm"]),
    ],
};

pub const RESERVED_MEMORY: Memory = Memory {
    columns: [
        ("reserved_memory_gib", &["reservedmemorygb", "reservedgib", "reservedgb"]),
        (
            "reserved_memory_mib",
            &["reservedmemorymb", "reservedhostmemorymb", "reservedmib", "reservedmb"],
        ),
        ("reserved_memory", &["reservedmem", "reservedram"]),
    ],
};

impl Memory {
    pub fn columns(&self) -> [Column; 3] {
        self.columns.map(|(name, aliases)| Column::optional(name, aliases).of_numbers())
    }

    pub fn require_in(&self, sheet: &Sheet) -> crate::error::Result<()> {
        let [(gib, _), (mib, _), _] = self.columns;
        match self.columns.iter().any(|(name, _)| sheet.heading(name).is_some()) {
            true => Ok(()),
            false => Err(sheet.error(format!(
                "no column is called `{gib}` or `{mib}`; add one, or rename the one that holds it"
            ))),
        }
    }

    pub fn mib(&self, row: Row) -> RowResult<Option<f64>> {
        let units = self.columns.iter().zip([Some(Gib(1.0)), Some(Gib(1.0 / 1024.0)), None]);
        let mut filled =
            units.filter_map(|((column, _), unit)| Some((*column, row.text(column)?, unit)));
        let Some((column, cell, unit)) = filled.next() else { return Ok(None) };
        if let Some((other, ..)) = filled.next() {
            return Err(format!("it has both {column} and {other}; leave one empty"));
        }
        let size = row.memory(column, unit).map_err(|cause| match (unit, row.number(column)) {
            (None, Ok(_)) => format!(
                "{column} `{cell}` has no unit; write {cell}GiB or {cell}MiB, or call the column {column}_gib"
            ),
            _ => cause,
        })?;
        match size.unwrap_or_default().0 * 1024.0 {
            mib @ ..=MOST_MIB => Ok(Some(mib)),
            _ => Err(format!("{column} `{cell}` is over the limit of 1 PiB; check its unit")),
        }
    }

    pub fn positive_mib(&self, row: Row) -> RowResult<f64> {
        match required(self.mib(row)?, "the memory")? {
            mib @ 1.0.. => Ok(mib),
            _ => Err("the memory is under 1 MiB; check it and its unit".to_owned()),
        }
    }
}

pub fn remaining_column() -> Column {
    let aliases = &[
        "remainingtime",
        "remainingruntime",
        "timeleft",
        "runtime",
        "walltime",
        "duration",
        "lifetime",
        "time",
    ];
    Column::optional("remaining", aliases).of_time()
}

/// A bare number needs a unit in the heading, as in `remaining_hours`.
pub fn remaining(sheet: &Sheet, row: Row) -> RowResult<Option<Seconds>> {
    let Some(cell) = row.text("remaining") else { return Ok(None) };
    if ["unlimited", "infinite", "forever"].contains(&cell.to_lowercase().as_str()) {
        return Ok(None);
    }
    let words = sheet::words(sheet.heading("remaining").unwrap_or_default());
    let of_heading = words.last().and_then(|word| Seconds::of_unit(word));
    let time = row.time("remaining", of_heading)?.unwrap_or_default();
    if time > LONGEST {
        return Err(format!(
            "remaining `{cell}` is over 30 years; leave it empty if there is no end"
        ));
    }
    Ok(Some(time))
}
