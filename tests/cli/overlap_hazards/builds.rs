//! Macros, `#if` branches, headers and the other sources.

use super::*;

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

#[test]
fn a_programs_own_version_of_an_mpi_function_is_not_bypassed() {
    let others = [
        "int counted(void) { return PMPI_Barrier(MPI_COMM_WORLD); }",
        "int MPI_Wait(MPI_Request *r, MPI_Status *s) { return 0; }",
        "#define MPI_Irecv(...) traced(__VA_ARGS__)",
    ];
    assert_only_harmless(
        "@",
        &format!("{RECEIVE}\n{WORK}"),
        "#define MPI_REAL_T MPI_DOUBLE",
        &others,
    );
}

#[test]
fn a_definition_that_another_file_may_replace_is_not_followed() {
    let others = [
        "__attribute__((weak))",
        "void hook(double *x) __attribute__((__weak__));",
        "#pragma weak hook",
        "inline",
    ];
    let body = format!("{RECEIVE}\nhook(a);\n{WORK}");
    assert_only_harmless("@\nvoid hook(double *x) { }", &body, "/* weak scaling */", &others);
}

#[test]
fn a_macro_before_a_statement_is_a_type_only_if_it_is_one_in_every_build() {
    let head = "#ifdef OTHER\n#define LEAD @\n#else\n#define LEAD double\n#endif";
    let others = ["", "c[0] = a[0];", "return", "if (a[0] > 0)"];
    assert_only_harmless(
        head,
        &format!("int k;\n{{\n{RECEIVE}\nLEAD k = 1;\n{WORK}\n}}"),
        "float",
        &others,
    );
}

#[test]
fn a_hazard_counts_in_a_header_that_only_another_source_includes() {
    let body = format!("int code = {RECEIVE}\nif (code) return;\n{WORK}");
    let cases = [
        ("MPI_Init", true),
        ("MPI_ERRORS_RETURN", false),
        ("MPI_Win_create", false),
        ("PMPI_Send", false),
    ];
    for (word, is_patched) in cases {
        let sandbox = Sandbox::empty();
        sandbox
            .write("a.c", &format!("static double a[900], c[900];\nvoid f(void) {{\n{body}\n}}\n"));
        sandbox.write("main.c", &format!("#include \"outer.h\"\n{MAIN}\n"));
        sandbox.write("outer.h", "#include \"outer.h\"\n#  include \"inner.h\"\n");
        sandbox.write("inner.h", &format!("#define SETUP(...) setup({word})\n"));
        assert_eq!(sandbox.text("overlap --patch .").contains("MPI_Irecv"), is_patched, "{word}");
    }
}
