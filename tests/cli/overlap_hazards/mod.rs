//! Programs in which a patch would be wrong, each beside the harmless one that it differs from.

mod builds;
mod memory;
mod messages;
mod other_languages;
mod parsing;
mod results;
mod sources;
mod text;

use crate::sandbox::Sandbox;

const RECEIVE: &str = "MPI_Recv(a, 900, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);";
const COPY_A: &str = "for (int i = 1; i < 900; i++) c[i] = a[1];";
const COPY_B: &str = "for (int i = 0; i < 900; i++) c[i] = b[i];";
const WORK: &str = "for (int i = 0; i < 900; i++) c[i] += 1;";
const WAIT: &str = "MPI_Waitall(2, r, MPI_STATUSES_IGNORE);";
const MAIN: &str = "int main(void) { return 0; }";

fn patch(head: &str, body: &str) -> String {
    patch_beside(&[], head, body)
}

/// With other files, as names and texts, in its folder.
fn patch_beside(files: &[(&str, &str)], head: &str, body: &str) -> String {
    let sandbox = Sandbox::empty();
    for (name, text) in files {
        sandbox.write(name, text);
    }
    let arrays = "static double a[900], b[900], c[900];";
    sandbox.write(
        "a.c",
        &format!("#include <mpi.h>\n{arrays}\n{head}\nvoid f(int n) {{\n{body}\n}}\n"),
    );
    sandbox.text("overlap --patch .")
}

/// Whether a wait is put before the line that has this text.
fn waits_before(patch: &str, text: &str) -> bool {
    patch.split_once("+MPI_Wait").is_some_and(|(_, rest)| rest.contains(text))
}

/// Each body is patched with the harmless text in place of its `@`, and with none of the others.
fn assert_only_harmless(head: &str, body: &str, harmless: &str, others: &[&str]) {
    let filled = |text| patch(&head.replace('@', text), &body.replace('@', text));
    assert_ne!(filled(harmless), "", "{harmless}");
    others.iter().for_each(|own| assert_eq!(filled(own), "", "{own}"));
}
