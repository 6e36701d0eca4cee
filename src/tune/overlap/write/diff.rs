//! A unified diff that `patch -p1` and `git apply` take.

use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};
use std::ops::Range;

const CONTEXT_LINES: usize = 3;

fn heading(side: char, path: &str) -> String {
    if path.contains(|c: char| c.is_control() || c == '"' || c == '\\') {
        format!(
            "\"{side}/{}\"",
            path.bytes().map(|byte| format!("\\{byte:03o}")).collect::<String>()
        )
    } else {
        // The tab tells `patch` where a name with spaces ends.
        format!("{side}/{path}{}", if path.contains(' ') { "\t" } else { "" })
    }
}

/// The two lines that name the file.
pub fn header(path: &str) -> String {
    format!("--- {}\n+++ {}\n", heading('a', path), heading('b', path))
}

pub fn hunks(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut diff = String::new();
    for group in group_diff_ops(capture_diff_slices(Algorithm::Patience, &old, &new), CONTEXT_LINES)
    {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let range = |from: Range<usize>, to: Range<usize>| {
            format!("{},{}", from.start + 1, to.end - from.start)
        };
        diff += &format!(
            "@@ -{} +{} @@\n",
            range(first.old_range(), last.old_range()),
            range(first.new_range(), last.new_range())
        );
        for (tag, before, after) in group.iter().map(|own| own.as_tag_tuple()) {
            let (sign, after) = if tag == DiffTag::Equal { (" ", 0..0) } else { ("-", after) };
            for (sign, line) in old[before]
                .iter()
                .map(|own| (sign, own))
                .chain(new[after].iter().map(|own| ("+", own)))
            {
                diff.extend([
                    sign,
                    line,
                    if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" },
                ]);
            }
        }
    }
    diff
}
