//! C that parses as what it is not, or hides a use in a type.

use super::*;

#[test]
fn parentheses_are_a_cast_only_around_a_type() {
    let head = "typedef double real;\nstatic double first(double *x) { return x[0]; }";
    let body = format!("{RECEIVE}\nfor (int i = 0; i < 900; i++) c[i] = @;");
    let others = [
        "2 * (a[i]) - 3 * b[i]",
        "b[i] * (a[i]) + b[i] * 2",
        "2 * (first(a)) - (b[i]) * 2",
        "2 * (unseen[i]) - 3 * b[i]",
    ];
    assert_only_harmless(head, &body, "(real)n - 3 * (double)(b[i]) + (other_t)n", &others);
    let through = format!(
        "int m; char *p = @;\n{}\nfor (int i = 0; i < 9; i++) n += p[0];",
        RECEIVE.replace("a, 900, MPI_DOUBLE", "&m, 1, MPI_INT")
    );
    assert_only_harmless("typedef char *bytes;", &through, "0", &["(bytes) &m", "1 + (bytes) &m"]);
    let broadcast = "MPI_Bcast(a, 900, MPI_DOUBLE, 0, MPI_COMM_WORLD);";
    let main = format!(
        "int main(void) {{ int side[1]; MPI_Comm_rank(MPI_COMM_WORLD, side);\nif (@ > 0) {{\n{broadcast}\n{WORK}\n}} else {broadcast} }}"
    );
    assert_only_harmless(&main, "", "2", &["2 * (side[0]) - 1 * 1"]);
}

#[test]
fn a_length_is_read_wherever_it_is_written() {
    let head = "static int m, other;\nstatic int next(void) { return m; }
        static double at(double (*u)[m]) { return u[1][0]; }\nstatic int first(char u[next()]) { return 1; }";
    let body = format!(
        "MPI_Recv(&m, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);\nint *p = &other;\n@\n{WORK}"
    );
    let others = [
        "struct s { double x[m]; } v;",
        "n = sizeof(char[next()]);",
        "n = sizeof(char[m]);",
        "n = sizeof(char[*p]);",
        "n = at((void *)b);",
        "n = first(0);",
    ];
    assert_only_harmless(
        head,
        &body,
        "n = sizeof(char[other]) + sizeof b[0] + sizeof(*b);",
        &others,
    );
}

#[test]
fn an_enumerator_inside_a_type_hides_the_outer_name() {
    let body = format!(
        "@\n{}\nfor (int i = 1; i < 900; i++) c[i] = a[i] + a[1];",
        RECEIVE.replace("900", "H")
    );
    let others = [
        "struct s { enum { H = 4 } e; } v;",
        "union s { struct { enum { H = 4 } e; } inner; };",
        "n = sizeof(enum { H = 4 });",
    ];
    let listed = "enum { H = 1 };\n#ifdef OTHER\n#define LIST H = 4\n#endif";
    assert_only_harmless(listed, &body, "enum { G = 4 };", &["enum { LIST };"]);
    assert_only_harmless("enum { H = 1 };", &body, "struct s { enum { G = 4 } e; } v;", &others);
    let waited = "MPI_Request r;\nMPI_Irecv(a, 900, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &r);\nMPI_Wait(&r, MPI_STATUS_IGNORE);";
    let others = ["struct s { enum { r } e; } v;", "int r(void);"];
    assert_only_harmless("", &format!("{waited}\n@\n{WORK}"), "int v;", &others);
}

#[test]
fn a_long_source_is_read_as_one_wherever_it_is_cut() {
    let padding = format!("/* {} */", "padding ".repeat(40_000));
    let hook = "static void hook(void) {\n}\n";
    let heads = [
        (format!("{padding}\nstatic void first(void) {{\n}}\n{hook}"), true),
        (format!("{padding}\nstatic struct s {{ int x;\n}}\nown;\n{hook}"), true),
        (
            format!(
                "void hook(void);\n#ifdef STUB\n{padding}\nstatic void first(void) {{\n}}\n{hook}#endif"
            ),
            false,
        ),
        (format!("void hook(void);\n{padding}\n/*\n}}\n{hook}// */"), false),
        (
            format!(
                "void hook(void);\n{padding}\nint g(int *p) {{ return 1 /*p;\n}}\n{hook}// */ ; }}"
            ),
            false,
        ),
    ];
    for (head, is_patched) in heads {
        let patch = patch(&head, &format!("{RECEIVE}\nhook();\n{WORK}"));
        assert_eq!(patch.contains("MPI_Irecv"), is_patched, "{}", head.replace(&padding, ""));
    }
}

#[test]
fn an_else_that_a_directive_cuts_off_is_not_parted_from_its_if() {
    let body = format!("{RECEIVE}\nif (n == 1) {{ {WORK} }}\n#ifdef OTHER\n@\n#endif");
    let head = "#define OTHERWISE(...) else printf(__VA_ARGS__)";
    let others = ["else if (n) { n++; }", "else k = 1;", "OTHERWISE(\"none\");"];
    assert_only_harmless(head, &body, "if (n) { n++; }", &others);
}

#[test]
fn a_declaration_that_parses_as_a_call_may_hide_an_array() {
    let head = "typedef double real;\nstatic double u[30][30], v[30][30];
        #define VIEW(x, ...) double (*x)[30] = __VA_ARGS__\n#define LOG(...) printf(__VA_ARGS__)
        #define LATE(x, ...) if (n) { n++; } double (*x)[30] = __VA_ARGS__
        #define APPLY(f, ...) f(__VA_ARGS__)\n#define PASTE(x, y, ...) x##y(__VA_ARGS__)
        #ifdef SINGLE\n#define REAL float\n#else\n#define REAL double\n#endif";
    let body = format!(
        "@\n{}\nfor (int i = 0; i < 30; i++) c[i] = u[i][0] + exp(i);",
        RECEIVE.replace("(a,", "(v,")
    );
    let others = [
        "real (*u)[30] = v;",
        "double_t (*u)[30] = v;",
        "REAL (*u)[30] = v;",
        "VIEW(u, v);",
        "LATE(u, v);",
        "MPI_Aint (*u)[30] = (void *)v;",
        "APPLY(VIEW, u, v);",
        "PASTE(VI, EW, u, v);",
        "LOG(real *u = v);",
        "real (*exp)(double) = lookup;",
    ];
    assert_only_harmless(
        head,
        &body,
        "LOG(\"%f\", u[0][0]); unseen(*u); errno = u[0][0];",
        &others,
    );
    let looped = body.replace('@', "for (@; n--;) {") + "\n}";
    assert_only_harmless(head, &looped, "n = u[0][0]", &["real (*u)[30] = v"]);
}

#[test]
fn code_that_is_entered_at_a_label_does_not_run_from_its_top() {
    let debug = "#ifdef DEBUG\nn++;\n#endif";
    let case = format!("switch (n) {{\ncase 1:\n{debug}\n@\nbreak;\n}}");
    let exchange = format!("{RECEIVE}\n{WORK}");
    assert_only_harmless("", &case, &format!("{{ {exchange} }}"), &[&exchange]);
    let body = format!(
        "double t = 0;\n{}\nfor (int i = 0; i < 900; i++) {{ t = a[i]; c[i] = t; }}\n@",
        RECEIVE.replace("900", "1")
    );
    let others = [
        &format!("switch (n) {{\ncase 1:\n{debug}\nt = 0;\nbreak;\ncase 2: c[0] = t;\n}}"),
        "switch (n) { case 1: { t = 0; case 2: c[0] = t; } }",
        "({ if (n) goto out; });\nt = 0;\nout: c[0] = t;",
    ];
    assert_only_harmless("", &body, "switch (n) { case 1: { t = 0; c[0] = t; } }", &others);
}

#[test]
fn a_macro_in_a_functions_head_may_declare_parameters() {
    let head = format!(
        "#define F77(x) x##_\n#define KERNEL(x) void x##_kernel(double *b)
        #ifndef ARGUMENTS\n#define ARGUMENTS double *b\n#define LEAD double *b, int\n#endif\n@ {{\n{RECEIVE}\n{COPY_B}\n}}"
    );
    let others = [
        "void F77(g)(double *b)",
        "KERNEL(g)",
        "void g(ARGUMENTS)",
        "void g(LEAD n)",
        "void g(int n, ARGUMENTS)",
    ];
    assert_only_harmless(&head, "", "void g(int n, ...)", &others);
}

#[test]
fn a_macro_may_open_a_loop_that_another_closes() {
    let head = "#define BEGIN(...) while (__VA_ARGS__) { @\n#define END(...) LAST";
    let body = format!(
        "double t = 0;\nBEGIN(n--);\nb[n] = t;\n{}
        for (int i = 0; i < 900; i++) {{ t = a[i]; c[i] = t; }}\nEND();",
        RECEIVE.replace("900", "1")
    );
    assert_ne!(patch(&head.replace('@', "}").replace("LAST", ""), &body), "");
    assert_eq!(patch(&head.replace('@', "").replace("LAST", "}"), &body), "");
}

#[test]
fn a_macro_in_place_of_a_declared_name_may_declare_any() {
    let head = "#ifdef OTHER\n#define MORE *p = a\n#endif\n#define VIEW(x, ...) *x = __VA_ARGS__";
    let body =
        format!("double *p = b;\n{{\ndouble @;\n{RECEIVE}\n{}\n}}", COPY_B.replace("b[", "p["));
    assert_only_harmless(head, &body, "*q = a, VIEW", &["MORE", "VIEW(p, a)"]);
}

#[test]
fn a_pragma_governs_the_statement_after_any_branches() {
    let others = [
        "#ifdef _OPENACC\n#pragma acc host_data use_device(a)\n#else\n/* on the host */\n#endif",
        "#pragma omp master\n#ifdef OTHER\n#endif",
    ];
    let harmless = "#ifdef _OPENMP\n#pragma omp atomic\nn++;\n#else\nn++;\n#endif";
    assert_only_harmless("", &format!("@\n{RECEIVE}\n{WORK}"), harmless, &others);
}

#[test]
fn a_declaration_that_parses_as_a_call_may_hide_a_pointer_to_longer_rows() {
    let body = format!(
        "real (*@)[10] = malloc(8000);\n{}\nfor (int i = 0; i < 10; i++) n += u[1][i];",
        RECEIVE.replace("a, 900", "u[0], 30")
    );
    assert_only_harmless("typedef double real;\nstatic double (*u)[30];", &body, "other", &["u"]);
}

#[test]
fn a_macro_may_end_an_expression_and_go_on_to_declare() {
    let head = "#ifdef OTHER\n#define ONE @\n#endif";
    let body = |start: &str| format!("{start} = ONE;\n{RECEIVE}\n{COPY_B}");
    assert_only_harmless(head, &body("double x"), "fmax(a[0], n * b[0])", &["1, *b = a"]);
    assert_only_harmless(head, &body("n"), "n * b[0]", &["1; double *b = a"]);
}

#[test]
fn a_macro_may_change_what_a_keyword_or_a_bracket_does() {
    let body = format!(
        "double t = 0;\nif (TEST) {{\nb[n] = t;\n{}
        for (int i = 0; i < 900; i++) {{ if (TRUE) continue; t = a[i]; c[i] = t; }}\n}}",
        RECEIVE.replace("900", "1")
    );
    let others = ["TEST 1) while (n--", "if while", "continue break", "TRUE (a[0] > 0)"];
    assert_only_harmless("#ifdef OTHER\n#define @\n#endif", &body, "TRUE 1", &others);
}
