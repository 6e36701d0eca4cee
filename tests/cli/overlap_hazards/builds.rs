//! `#if` branches, and the macros that are not expanded.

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
    assert_eq!(
        with("#ifndef WIDE\n#define WIDE\n#define HALO_H 1\n#else\n#define HALO_H 2\n#endif"),
        ""
    );
    let pushed = "#define HALO_H 4\n#pragma push_macro(\"HALO_H\")\n#undef HALO_H\n#define HALO_H 1
        #pragma pop_macro(\"HALO_H\")\n";
    assert_eq!(with(pushed), "");
    let by_operator = pushed.replace("#pragma ", "PRAGMA(").replace("\")", "\"));");
    assert_eq!(with(&format!("#define PRAGMA(x) _Pragma(#x)\n{by_operator}")), "");
    let head = "#ifndef H\n#define H 5\n#endif\nenum { OLD = H };\n@";
    let body =
        format!("{}\nfor (int i = H; i < 900; i++) c[i] = a[i];", RECEIVE.replace("900", "OLD"));
    assert_only_harmless(head, &body, "", &["#undef H\n#define H 1"]);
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
fn a_static_function_may_be_called_from_code_that_a_macro_writes() {
    let head = format!(
        "#define RUNNER(T) void run_##T(void) {{ step(a, a); }}\n#define F77(x) x##_\n#define PASTE(x, y) x##y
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
        "#pragma weak step_ = step",
        "void *F77(hook) = step;",
        "void step_(double *, double *) __attribute__((alias(\"step\")));",
        "PASTE(R, UN);",
        "REGISTER(step);",
        "#ifdef TEST\n#define static\n#endif",
    ];
    assert_only_harmless(
        &head,
        "step(a, b);",
        "void F77(solve)(double *x);; int weak, alias;",
        &others,
    );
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

#[test]
fn a_macro_for_a_type_may_make_a_variable_static() {
    let body = format!(
        "{}\nfor (int i = 0; i < 900; i++) {{ CELL last[1]; c[i] = last[0]; last[0] = a[i]; }}",
        RECEIVE.replace("900", "1")
    );
    assert_only_harmless(
        "#ifdef OTHER\n#define CELL @\n#endif",
        &body,
        "float",
        &["static double"],
    );
}

#[test]
fn a_global_or_a_function_may_be_defined_under_anothers_name() {
    let head = "#ifdef OTHER\n#define start @\n#endif\nstatic double *start = a, *p, *q;";
    let body = format!("{RECEIVE}\n{}", COPY_B.replace("b[", "p["));
    assert_only_harmless(head, &body, "q", &["p"]);
    let head = "#ifdef OTHER\n#define own @\n#endif\nstatic double own(double x) { return a[0]; }";
    assert_only_harmless(head, &format!("{RECEIVE}\nc[0] = erf(2);\n{WORK}"), "own_", &["erf"]);
}
