//! A configuration's values, as environment variables and as `{name}` in the job's shell text.

use crate::configuration::{self, Configuration, THREADS};
use crate::launch::quoting::Scanner;
use regex::{Captures, Regex};
use std::sync::LazyLock;

pub struct Value {
    pub placeholder: String,
    pub variable: String,
    pub text: String,
}

pub fn values(configuration: &Configuration, steps: Option<u32>) -> Vec<Value> {
    let own = |name: &str, prefix: &str, text: String| Value {
        placeholder: format!("{{{name}}}"),
        variable: format!("MPICK_{prefix}{}", name.to_uppercase()),
        text,
    };
    let Configuration { instance_type, nodes, ranks, factors } = configuration;
    let counts = [
        ("nodes", *nodes),
        ("ranks", *ranks),
        ("ranks_per_node", configuration.ranks_per_node()),
        (THREADS, configuration::threads(factors)),
    ];
    let counts = counts.into_iter().chain(steps.map(|steps| ("steps", steps)));
    let factors = factors.iter().filter(|(name, _)| *name != THREADS);
    (counts.map(|(name, count)| own(name, "", count.to_string())))
        .chain([own("instance_type", "", instance_type.clone())])
        .chain(factors.map(|(name, level)| own(name, "FACTOR_", level.clone())))
        .collect()
}

/// A here-document's first line, from its `<<`: the word that ends it, and whether that is quoted.
static HERE_DOCUMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^<<-?[ \t]*(['"\\]?)([A-Za-z_.][\w.-]*)"#).expect("it is valid")
});

static BRACED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$?\{\w+\}").expect("it is valid"));

/// Takes a here-document off the front of `rest`. Quotes mean nothing in one. In a quoted one nor do
/// variables, so the value itself goes in, unless it could end the document.
fn here_document(rest: &mut &str, end: &str, is_quoted: bool, values: &[Value]) -> String {
    let mut body = String::new();
    for line in rest.split_inclusive('\n') {
        *rest = &rest[line.len()..];
        if line.trim() == end {
            return body + line;
        }
        let filled = BRACED.replace_all(line, |found: &Captures| {
            match values.iter().find(|own| own.placeholder == found[0]) {
                Some(own) if is_quoted => own.text.clone(),
                Some(own) => format!("${{{}}}", own.variable),
                None => found[0].to_owned(),
            }
        });
        body += if filled.lines().any(|own| own.trim() == end) { line } else { &filled };
    }
    body
}

/// Turns each placeholder into its variable, quoted to suit where it stands. The shell never
/// reads the value as code, so it stays one word whatever it holds.
pub fn expand(text: &str, values: &[Value]) -> String {
    let (mut expanded, mut rest, mut scanner) = (String::new(), text, Scanner::default());
    let mut documents = Vec::new();
    loop {
        if scanner.quote().is_none() && rest.starts_with("<<") && !expanded.ends_with('<') {
            documents.extend(HERE_DOCUMENT.captures(rest).map(|found| found.extract().1));
        }
        let value = values.iter().find(|value| rest.starts_with(&value.placeholder));
        if let Some(Value { placeholder, variable, .. }) =
            value.filter(|_| !expanded.ends_with('$'))
        {
            expanded += &match scanner.quote() {
                None => format!("\"${{{variable}}}\""),
                Some('"') => format!("${{{variable}}}"),
                Some(_) => format!("'\"${{{variable}}}\"'"),
            };
            scanner.skip(&mut rest, placeholder.len());
            continue;
        }
        let Some(taken) = scanner.take(&mut rest) else { return expanded };
        expanded += taken;
        if taken == "\n" && scanner.quote().is_none() {
            for [quote, end] in documents.drain(..) {
                expanded += &here_document(&mut rest, end, !quote.is_empty(), values);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_one_word_in_any_quoting() {
        let level = "a 'b' \"c\" $(echo no) `no` \\ *";
        let mut configuration = Configuration::new("t", 2, 8);
        configuration.factors.insert("fs".into(), level.into());
        let values = values(&configuration, None);
        for (text, expected) in [
            (
                "# it's\nranks=x; printf '[%s]' {fs} \"-{fs}\" '{ranks}-{fs}' \\\"{nodes} ${ranks} {other}",
                format!("[{level}][-{level}][8-{level}][\"2][x][{{other}}]"),
            ),
            (
                "cat <<A; cat <<'B'\nit's {ranks} {fs}\nA\n$x {fs}\nB\necho {nodes}",
                format!("it's 8 {level}\n$x {level}\n2\n"),
            ),
            (
                "printf %s \"$(echo N | sed 's/N/{ranks}/') $(printf '[%s]' {fs}) $(({ranks} / 2))\"",
                format!("8 [{level}] 4"),
            ),
        ] {
            let mut shell = std::process::Command::new("bash");
            shell.arg("-c").arg(expand(text, &values));
            let printed =
                shell.envs(values.iter().map(|own| (&own.variable, &own.text))).output().unwrap();
            assert_eq!(String::from_utf8(printed.stdout).unwrap(), expected);
        }
    }
}
