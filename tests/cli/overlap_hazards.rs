//! Programs in which a patch would be wrong, each beside the harmless one that it differs from.

use crate::sandbox::Sandbox;

const RECEIVE: &str = "MPI_Recv(a, 900, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);";
const WORK: &str = "for (int i = 0; i < 900; i++) c[i] += 1;";
const WAIT: &str = "MPI_Waitall(2, r, MPI_STATUSES_IGNORE);";

fn patch(head: &str, body: &str) -> String {
    let sandbox = Sandbox::empty();
    let arrays = "static double a[900], b[900], c[900];";
    sandbox.write(
        "a.c",
        &format!("#include <mpi.h>\n{arrays}\n{head}\nvoid f(int n) {{\n{body}\n}}\n"),
    );
    sandbox.text("overlap --patch a.c")
}

/// Whether a wait is put before the line that has this text.
fn waits_before(patch: &str, text: &str) -> bool {
    patch.split_once("+MPI_Wait").is_some_and(|(_, rest)| rest.contains(text))
}

#[test]
fn a_stub_under_an_if_is_not_taken_for_the_function() {
    let (stub, body) =
        ("static void dump(double *x) { }", format!("{RECEIVE}\n{WORK}\ndump(a);\n{WORK}"));
    assert!(!waits_before(&patch(stub, &body), "dump(a)"));
    let either = format!("#ifdef IO\nvoid dump(double *x);\n#else\n{stub}\n#endif");
    assert!(waits_before(&patch(&either, &body), "dump(a)"));
}

#[test]
fn a_value_under_an_if_is_not_taken_for_every_builds() {
    let body =
        format!("{}\nfor (int i = 1; i < 900; i++) c[i] = a[i];", RECEIVE.replace("900", "H"));
    for value in ["enum { H = 1 };", "static const int H = 1;"] {
        assert!(patch(value, &body).contains("MPI_Irecv") && !patch(value, &body).contains("H +"));
        assert_ne!(
            patch(value, &body).lines().count(),
            patch(&format!("#ifndef WIDE\n{value}\n#endif"), &body).lines().count()
        );
    }
}

#[test]
fn a_wait_that_completes_an_outer_blocks_transfer_stays() {
    let receive = "MPI_Irecv(a, 900, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &r[0]);";
    let send = "MPI_Isend(b, 900, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &r[1]);";
    let inner =
        format!("if (n) {{\n{send}\n{WAIT}\nfor (int i = 0; i < 900; i++) c[i] = a[i];\n}}");
    let requests = "MPI_Request r[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};";
    assert_ne!(patch("", &format!("{requests}\n{inner}")), "");
    assert_eq!(patch("", &format!("{requests}\n{receive}\n{inner}\n{WAIT}")), "");
}

#[test]
fn pasted_names_may_be_any_and_a_new_name_hides_none_of_a_macros() {
    let body = |step: &str| {
        let receive = RECEIVE.replace("(a,", "(u_old,");
        format!(
            "double *u_old = a, *u_new = b;\n{step}\n{receive}\nfor (int i = 0; i < 900; i++) c[i] = u_new[i];"
        )
    };
    let advance = "#define ADVANCE(f) (f##_old = f##_new)";
    assert!(
        !patch(advance, &body("")).is_empty() && patch(advance, &body("ADVANCE(u);")).is_empty()
    );
    let log = "static int done;\n#define LOG(...) if (!done) printf(__VA_ARGS__)";
    assert!(patch(log, &format!("{RECEIVE}\n{WORK}\nLOG(\"end\");")).contains("int done2 = 0;"));
}

#[test]
fn a_freed_request_or_a_missing_file_anywhere_leaves_doubt() {
    assert_ne!(patch("", &format!("{RECEIVE}\n{WORK}")), "");
    assert_eq!(
        patch("void g(MPI_Request *r) { MPI_Request_free(r); }", &format!("{RECEIVE}\n{WORK}")),
        ""
    );
    assert_eq!(patch("", &format!("{RECEIVE}\n{WORK}\n#include \"later.inc\"")), "");
}
