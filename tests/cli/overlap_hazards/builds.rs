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

#[test]
fn a_source_that_another_includes_is_left_alone() {
    let body = format!("{}\n{COPY_A}", RECEIVE.replace("900", "halo"));
    let beside = |main: &str| patch_beside(&[("main.c", main)], "static int halo = 1;", &body);
    assert_ne!(beside(MAIN), "");
    assert_eq!(beside("#include \"./a.c\"\nint main(void) { halo = 2; f(1); }"), "");
}

#[test]
fn a_header_is_read_again_but_for_what_its_guards_shut() {
    let head = "void g(void) {\ndouble *p;\n#include \"pick.h\"\n}\n#undef AGAIN";
    let body = format!(
        "double *p = b;\n#include \"pick.h\"\nn++;\n{RECEIVE}\nfor (int i = 0; i < 900; i++) c[i] = p[i];"
    );
    let cases = [
        ("#pragma once\np = a;", true),
        ("#ifndef ONCE\n#define ONCE\n#if FAST\n#else\n#endif\np = a;\n#endif", true),
        ("#include <math.h>\n#if !defined(ONCE)\np = a;\n#define ONCE\n#endif", true),
        ("#ifndef FAST\np = a;\n#endif", false),
        ("#ifndef ONCE\n#define ONCE\n#endif\np = a;", false),
        ("#ifndef AGAIN\n#define AGAIN\np = a;\n#endif", false),
    ];
    for (header, is_patched) in cases {
        assert_eq!(
            !patch_beside(&[("pick.h", header)], head, &body).is_empty(),
            is_patched,
            "{header}"
        );
    }
}

#[test]
fn a_macro_has_a_value_only_where_every_build_gives_it_that() {
    let body = format!("{}\n{COPY_A}", RECEIVE.replace("900", "HALO_H"));
    let copy = "#ifndef SIZE_H\n#define SIZE_H\n#define HALO_H 1\n#endif";
    let with = |header: &str| {
        patch_beside(&[("size.h", header), ("copy.h", copy)], "#include \"size.h\"", &body)
    };
    assert_ne!(with("#ifndef SIZE_H\n#define SIZE_H 1\n#define HALO_H 1\n#endif"), "");
    assert_eq!(with("#ifndef HALO_H\n#define HALO_H 1\n#endif"), "");
    assert_eq!(
        with("#ifndef SIZE_H\n#define SIZE_H\n#define HALO_H 4\n#include \"copy.h\"\n#endif"),
        ""
    );
    let pushed = "#define HALO_H 4\n#pragma push_macro(\"HALO_H\")\n#undef HALO_H\n#define HALO_H 1
        #pragma pop_macro(\"HALO_H\")\n";
    assert_eq!(with(pushed), "");
    let head = "#ifndef H\n#define H 5\n#endif\nenum { OLD = H };\n@";
    let body =
        format!("{}\nfor (int i = H; i < 900; i++) c[i] = a[i];", RECEIVE.replace("900", "OLD"));
    assert_only_harmless(head, &body, "", &["#undef H\n#define H 1"]);
}

#[test]
fn a_function_with_a_librarys_name_may_be_the_programs_own() {
    let body = format!("{RECEIVE}\nlogf(n);\n{WORK}");
    assert_only_harmless("@", &body, "", &["void logf(int step);"]);
    let main = format!(
        "void MPI_Worker(void);\nint main(void) {{ if (rand()) {{ @; return 0; }}
        MPI_Bcast(a, 900, MPI_DOUBLE, 0, MPI_COMM_WORLD);\n{WORK}\n}}"
    );
    assert_only_harmless(&main, "", "MPI_Finalize()", &["MPI_Worker()"]);
}

#[test]
fn a_hazard_counts_in_any_language() {
    let body = format!("int code = {RECEIVE}\nif (code) return;\n{WORK}");
    let cases = [
        ("old.f", "      CALL MPI_BARRIER(COMM, IERR)", true),
        ("old.f", "      CALL MPI_WIN_CREATE(X)", false),
        ("old.F", "      INCLUDE 'window.inc'", false),
        ("kernel.cu", "void g() { MPI_Request_free(r); }", false),
        ("new.f90", "CALL MPI_COMM_SET_ERRHANDLER(COMM, OWN, IERR)\nEND", false),
    ];
    for (name, text, is_patched) in cases {
        let files = [(name, text), ("window.inc", "      CALL MPI_WIN_CREATE(X)")];
        assert_eq!(!patch_beside(&files, MAIN, &body).is_empty(), is_patched, "{text}");
    }
}

#[test]
fn a_variable_may_be_another_in_some_build() {
    let rename = "#ifdef IN_PLACE\n#define @ u\n#endif\nn++;";
    let read = |name: &str| COPY_B.replace("b[", &format!("{name}["));
    let head = format!(
        "void g(int n, double *restrict u, double *restrict v) {{\n{rename}\n{}\n{}\n}}",
        RECEIVE.replace("(a,", "(u,"),
        read("v")
    );
    assert_only_harmless(&head, "", "v(i)", &["v"]);
    let body = format!("double *u = b, *v;\n{rename}\nv = a;\n{RECEIVE}\n{}", read("u"));
    assert_only_harmless("", &body, "w", &["v"]);
    let body = format!("{rename}\ndouble *v = a;\n{RECEIVE}\n{}", read("u"));
    assert_only_harmless("static double u[900];", &body, "w", &["v"]);
    let head = format!(
        "void g(int n, double (*u)[n]) {{\n#ifdef WIDE\n#define @ 40\n#endif\nb[0] = 1;\n{}
        double sum = 0;\nfor (int i = 0; i < 9; i++) sum += u[1][0];\n}}",
        RECEIVE.replace("a, 900", "u[0], n")
    );
    assert_only_harmless(&head, "", "m", &["n"]);
}

#[test]
fn memory_is_shared_in_every_form_of_a_call() {
    let others = ["MPI_Win_create_c", "MPI_Win_allocate_shared", "shmem_init"];
    assert_only_harmless(
        "void g(void) { @(); }",
        &format!("{RECEIVE}\n{WORK}"),
        "shmatrix",
        &others,
    );
}

#[test]
fn a_static_function_may_be_called_from_code_that_a_macro_writes() {
    let head = format!(
        "#define RUNNER(T) void run_##T(void) {{ step(a, a); }}\n#define F77(x) x##_
        #ifdef OTHER\n#define RUN void run(void) {{ step(a, a); }}\n#endif
        static void step(double *u, double *v) {{\n{}\n{}\n}}\n@",
        RECEIVE.replace("(a,", "(u,"),
        COPY_B.replace("b[", "v[")
    );
    let others = [
        "RUNNER(x);",
        "RUNNER(float);",
        "RUNNER(x) RUNNER(y);",
        "RUNNER(x)\ng(void) { }",
        "RUN;",
        "REGISTER(step);",
        "#ifdef TEST\n#define static\n#endif",
    ];
    assert_only_harmless(&head, "step(a, b);", "void F77(solve)(double *x);;", &others);
}

#[test]
fn a_macro_for_a_member_a_type_or_a_string_may_read_a_variable() {
    let head = "static struct { double cells[9], x; } g;\n#ifdef OTHER\n#define CELL cells[n]
        #define ROW double[n]\n#define ROWS double (*)[n]\n#define TAG \"%d\", s.MPI_TAG
        #define X x\n#define REAL float\n#endif";
    let body =
        format!("{}\nc[0] = @;\n{WORK}", RECEIVE.replace("a, 900, MPI_DOUBLE", "&n, 1, MPI_INT"));
    let others = ["g.CELL", "sizeof(ROW)", "((ROWS) b)[1][0]"];
    assert_only_harmless(head, &body, "g.X + sizeof(REAL) + (REAL) b[0]", &others);
    let receive = RECEIVE.replace("MPI_STATUS_IGNORE", "&s");
    let body = format!("MPI_Status s;\nif (n) {receive}\n{WORK}\nprintf(\"tag \" @);");
    assert_only_harmless(head, &body, "\"TAG\"", &["TAG"]);
}

#[test]
fn a_macro_that_is_left_in_place_may_mean_what_is_undefined_later() {
    let head = "#define CURRENT p\n#define SET(...) CURRENT = __VA_ARGS__\n#define MOVE() p = a\n#define NEXT MOVE";
    let body = format!(
        "double *p = b;\n@\n{RECEIVE}\n{}\n#undef CURRENT\n#undef MOVE",
        COPY_B.replace("b[", "p[")
    );
    assert_only_harmless(head, &body, "CURRENT = b;", &["SET(a);", "NEXT();"]);
}
