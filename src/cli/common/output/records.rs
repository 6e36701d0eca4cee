//! Results as JSON and CSV.

use crate::sheet;
use serde::Serialize;
use serde_json::{Map, Value};

const JSON_FORMAT: u32 = 1;

pub fn json(body: &impl Serialize) -> String {
    #[derive(Serialize)]
    struct Versioned<'a, T> {
        format: u32,
        #[serde(flatten)]
        body: &'a T,
    }
    let text = serde_json::to_string(&Versioned { format: JSON_FORMAT, body });
    text.expect("results are numbers and names") + "\n"
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => sheet::guard(text),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(" "),
        _ => value.to_string(),
    }
}

/// The fields of a record. Those of a nested one follow, where their names are free.
fn flattened(record: impl Serialize) -> Map<String, Value> {
    let Ok(Value::Object(fields)) = serde_json::to_value(record) else { return Map::new() };
    let (nested, mut flat): (Map<_, _>, Map<_, _>) =
        fields.into_iter().partition(|f| f.1.is_object());
    for (name, value) in nested.values().filter_map(Value::as_object).flatten() {
        flat.entry(name).or_insert_with(|| value.clone());
    }
    flat
}

/// The same records as JSON has, the `first` columns first, and those even with no records.
pub fn csv<T: Serialize>(first: &[&str], records: &[T]) -> String {
    let mut names: Vec<String> = first.iter().map(|name| (*name).to_owned()).collect();
    for (name, _) in records.iter().flat_map(flattened) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    let mut csv = csv::Writer::from_writer(Vec::new());
    let in_memory = "writing to memory cannot fail";
    csv.write_record(names.iter().map(|name| sheet::guard(name))).expect(in_memory);
    for record in records.iter().map(flattened) {
        let cells = names.iter().map(|name| record.get(name).map(cell).unwrap_or_default());
        csv.write_record(cells).expect(in_memory);
    }
    String::from_utf8(csv.into_inner().expect(in_memory)).expect("the cells are text")
}

/// For a chance or a ratio, of which more digits are noise.
pub fn rounded(value: impl Into<f64>) -> f64 {
    (value.into() * 1000.0).round() / 1000.0
}
