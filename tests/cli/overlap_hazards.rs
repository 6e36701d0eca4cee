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

/// Each body is patched with the harmless text in place of its `@`, and with none of the others.
fn assert_only_harmless(head: &str, body: &str, harmless: &str, others: &[&str]) {
    let filled = |text| patch(&head.replace('@', text), &body.replace('@', text));
    assert_ne!(filled(harmless), "", "{harmless}");
    others.iter().for_each(|own| assert_eq!(filled(own), "", "{own}"));
}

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
fn a_table_owns_its_rows_only_if_every_use_of_it_is_known() {
    let head = "void fill(double **t);
        static struct { double **rows; } grid;
        static double **last;
        static double **rows(void) { double **t = malloc(80); for (int i = 0; i < 10; i++) t[i] = malloc(800); return t; }
        static double **block(void) { double **t = malloc(80); t[0] = malloc(8000); for (int i = 1; i < 10; i++) t[i] = t[0] + 100 * i; return t; }
        static double **rows_again(void) { return rows(); }
        static double **block_again(void) { return block(); }
        static void swap(double ***p, double ***q) { double **t = *p; *p = *q; *q = t; }
        static void leak(double ***p, double ***q) { last = *p; *p = *q; *q = last; }
        static void step(double **restrict u) {
            MPI_Recv(u[0], 200, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            long sum = 0;
            for (int i = 1; i < 9; i++) { double cell = u[i][0]; sum += 1; }
        }";
    let harmless = "if (!(u = rows_again())) return; v = rows(); swap(&u, &v); step(u); free(u);";
    let others = [
        "u = block_again(); step(u);",
        "step(block_again());",
        "u = block(); step(u + 1);",
        "u = block(); step(&u[1]);",
        "u = block(); step(n ? u : u);",
        "step(grid.rows);",
        "u = block() + 1; step(u);",
        "fill(u = malloc(80)); step(u);",
        "(u = rows())[1] = b; step(u);",
        "u = rows(); 1[u] = u[0]; step(u);",
        "u = rows(); char (*raw)[8] = (void *)u; memcpy(raw[1], raw[0], 8); step(u);",
        "u = rows(); v = rows(); leak(&u, &v); last[1] = last[0]; step(v);",
    ];
    assert_only_harmless(head, "double **u, **v;\n@", harmless, &others);
}

#[test]
fn a_send_receive_does_not_receive_into_its_sends_arguments() {
    let call = "MPI_Sendrecv(a, n, MPI_DOUBLE, to, 0, &@, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);";
    assert_only_harmless("", &format!("int m, to = 1;\n{call}\n{WORK}"), "m", &["n", "to"]);
}

#[test]
fn a_send_does_not_overtake_a_receive_that_brings_no_data() {
    let body = |received: &str| {
        let send = "MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);";
        let stencil = "for (int i = 1; i < 899; i++) c[i] = a[i - 1] + a[i + 1];";
        let halo = RECEIVE.replace("900", "1");
        format!("if (n) {}\n{halo}\n{send}\n{stencil}", RECEIVE.replace("a, 900", received))
    };
    assert!(patch("", &body("&a[899], 1")).contains("MPI_Irecv(&a[899]"));
    for token in ["NULL, 0", "&a[899], 0"] {
        assert!(!patch("", &body(token)).contains(&format!("MPI_Irecv({token}")), "{token}");
    }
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
    assert_only_harmless("enum { H = 1 };", &body, "struct s { enum { G = 4 } e; } v;", &others);
    let waited = "MPI_Request r;\nMPI_Irecv(a, 900, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &r);\nMPI_Wait(&r, MPI_STATUS_IGNORE);";
    let others = ["struct s { enum { r } e; } v;", "int r(void);"];
    assert_only_harmless("", &format!("{waited}\n@\n{WORK}"), "int v;", &others);
}

#[test]
fn a_buffer_in_a_temporary_is_not_left_to_a_later_wait() {
    let head = "static struct v { double x[9]; } kept;\nstatic struct v get(void) { return kept; }";
    let body =
        "MPI_Send(@.x, 9, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);\nfor (int i = 0; i < 9; i++) n += i;";
    assert_only_harmless(head, body, "kept", &["get()", "(n ? kept : kept)"]);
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
fn continued_lines_are_left_alone() {
    let body = format!("{RECEIVE}\nfor (int i = 0; i < 900; i++) @\nc[i] += 1;");
    assert_only_harmless("", &body, "// one", &["\\", "// one \\\ntwo"]);
}

#[test]
fn a_new_name_is_not_a_macro_that_is_undefined_later() {
    let body = format!("{RECEIVE}\n{WORK}\n#undef done");
    assert!(patch("#define done 1", &body).contains("int done2 = 0;"));
}

#[test]
fn a_greatest_value_is_exact_only_if_it_is_always_folded_alike() {
    let body = |declared: &str, folds: &str| {
        let receive = RECEIVE.replace("900", "1");
        format!("{declared}\n{receive}\nfor (int i = 0; i < 900; i++) {{ c[i] = a[i]; {folds} }}")
    };
    let real = body("double m = 0;", "m = fmax(m, fabs(c[i])); @");
    let others = ["m = fmaxf(m, fabs(b[i]));", "if (fabs(b[i]) > m) m = fabs(b[i]);"];
    assert_only_harmless("", &real, "m = fmax(m, fabs(b[i]));", &others);
    let whole = body("int m = 0;", "if (k[i] > m) m = k[i];");
    assert_only_harmless("static @ k[900];", &whole, "int", &["long"]);
}

/// As `assert_only_harmless`, for the first call of a source that gets no patch.
fn assert_only_possible(name: &str, source: &str, harmless: &[&str], others: &[&str]) {
    for text in harmless.iter().chain(others) {
        let sandbox = Sandbox::empty();
        sandbox.write(name, &source.replace('@', text));
        let finding = &sandbox.list(&format!("overlap {name}"), "findings")[0];
        assert_eq!(finding["verdict"] == "possible", harmless.contains(text), "{text}: {finding}");
    }
}

fn fortran(declared: &str, buffer: &str, work: &str) -> String {
    format!(
        "subroutine s(n)\nuse mpi\ninteger :: n, i, j, ierr\nreal(8) :: a(900), b(900), c(900), u(30,30)\n{declared}
        outer: do j = 1, 9
        call MPI_Recv({buffer}, 30, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)
        {work}\nend do outer\ncontains
        subroutine copy(x, y)\nreal(8) :: x(900), y(900)\ninteger :: k\ndo k = 1, 900\ny(k) = x(k)\nend do\nend subroutine
        subroutine from_host(y)\nreal(8) :: y(900)\ny = a\nend subroutine\nend subroutine\n"
    )
}

#[test]
fn fortrans_arguments_jumps_and_loops_are_followed_or_doubted() {
    let looped = |inner: &str| format!("do i = 1, 900\nif (c(i) > 0) {inner}\nc(i) = 1\nend do");
    let others = [
        "call copy(a, c)",
        "call copy(c, a)",
        "call from_host(c)",
        &looped("exit outer"),
        &looped("cycle outer"),
        "do concurrent (i = 1:int(a(1)))\nc(i) = 1\nend do",
    ];
    let harmless = ["call copy(b, c)", &looped("exit"), &looped("cycle")];
    assert_only_possible("a.f90", &fortran("", "a", "@"), &harmless, &others);
}

#[test]
fn fortrans_second_names_and_strided_sections_are_doubted() {
    let others = ["equivalence (a, c)", "volatile :: c"];
    assert_only_possible("a.f90", &fortran("@", "a", "c = 1"), &["equivalence (b, u)"], &others);
    let harmless = ["u(:,1)", "u(2:9,1)", "u(:,2:3)", "u(1,2)"];
    let others = ["u(1,:)", "u(1:2,1:2)", "u(::2,1)", "a(1:60:2)"];
    assert_only_possible("a.f90", &fortran("", "@", "c = 1"), &harmless, &others);
}

#[test]
fn a_vectors_name_reads_all_of_it_and_a_class_may_do_anything() {
    let source = format!(
        "#include <mpi.h>\nvoid f(std::vector<double> &a, Holder h) {{\nstd::vector<double> b(900), c(900);
        std::ifstream in(\"x\");\n{}\n@\n{WORK}\n}}",
        RECEIVE.replace("(a,", "(a.data(),")
    );
    let others = [
        "b = a;",
        "a = b;",
        "std::vector<double> d = a;",
        "std::vector<double> d(a);",
        "c[0] = a == b;",
        "in >> c[0];",
        "h.in >> c[0];",
        "Timer timer;",
    ];
    let harmless = ["c = b;", "c[0] = a.size() >> 1;"];
    assert_only_possible("a.cpp", &source, &harmless, &others);
    let local = source.replace("&a,", "&z,").replace("b(900),", "a(900), b(900),");
    assert_only_possible("a.cpp", &local, &harmless, &others);
}

const MAIN: &str = "int main(void) { return 0; }";

#[test]
fn a_return_value_is_used_only_where_errors_are_sure_to_be_fatal() {
    let body = format!("int code = {RECEIVE}\nif (code) return;\n{WORK}");
    let handler = format!(
        "{MAIN}\nvoid g(MPI_Errhandler own) {{ MPI_Comm_set_errhandler(MPI_COMM_WORLD, own); }}"
    );
    assert_only_harmless("@", &body, MAIN, &["/* main(void) */", &handler]);
}

#[test]
fn only_the_check_of_the_calls_own_code_is_passed_over() {
    let others = [
        "code = CALL if (code == MPI_SUCCESS) return;",
        "code = CALL if (code != 1) return;",
        "code = CALL if (n) return;",
        "code += CALL if (code) return;",
        "code = CALL if (code) return; else a[0] = 1;",
        "code = CALL if (code) { again: return; }",
        "code = CALL code = n; if (code) return;",
        "if (n) code = CALL if (code) return;",
        "a[0] = CALL",
        "if (1 + CALL) return;",
    ];
    let filled = |text: &str| {
        let call = if text.contains("CALL)") { RECEIVE.trim_end_matches(';') } else { RECEIVE };
        patch(MAIN, &format!("int code = n;\n{}\n{WORK}", text.replace("CALL", call)))
    };
    for harmless in ["code = CALL if (MPI_SUCCESS != code) return;", "(void)CALL", "code |= CALL"] {
        assert!(filled(harmless).contains("MPI_Irecv"), "{harmless}");
    }
    others.iter().for_each(|own| assert_eq!(filled(own), "", "{own}"));
}

#[test]
fn a_code_is_not_kept_in_a_buffer_or_read_before_its_wait() {
    let send = "MPI_Send(&n, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);";
    let both = patch(MAIN, &format!("{send}\nn = {RECEIVE}\n{WORK}"));
    assert!(both.contains("n = MPI_Irecv") && !both.contains("MPI_Isend"));
    let body =
        "MPI_Request r; int code = 1;\nMPI_Irecv(a, 900, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &r);
        code = MPI_Wait(&r, MPI_STATUS_IGNORE);\nfor (int i = 0; i < 900; i++) c[i] += @;";
    assert_only_harmless(MAIN, body, "n", &["code"]);
}

#[test]
fn a_status_is_dropped_only_if_it_is_set_again_before_any_read() {
    let receive = RECEIVE.replace("MPI_STATUS_IGNORE", "&s");
    let body = format!(
        "MPI_Status s; int flag;\nwhile (n) {{\nif (n > 1) {receive}\n{WORK}\n@\nn = s.MPI_TAG;\n}}"
    );
    let others = [
        "",
        "if (n) MPI_Probe(0, 0, MPI_COMM_WORLD, &s);",
        "MPI_Iprobe(0, 0, MPI_COMM_WORLD, &flag, &s);",
        "MPI_Probe(s.MPI_SOURCE, 0, MPI_COMM_WORLD, &s);",
        "MPI_Status *p = &s; MPI_Probe(0, 0, MPI_COMM_WORLD, &s);",
    ];
    assert_only_harmless("", &body, "MPI_Probe(0, 0, MPI_COMM_WORLD, &s);", &others);
    let again = receive.replace("0, 0,", "0, @,");
    let again = format!("MPI_Status s = {{0}};\nwhile (n--) {{\nif (n > 1) {again}\n{WORK}\n}}");
    assert_only_harmless("", &again, "0", &["s.MPI_TAG"]);
    assert_only_harmless("@ MPI_Status s;", &format!("if (n) {receive}\n{WORK}"), "static", &[""]);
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
fn a_pragmas_clause_reads_a_status() {
    let receive = RECEIVE.replace("MPI_STATUS_IGNORE", "&s");
    let body = format!("MPI_Status s;\nif (n) {receive}\n{WORK}\n#pragma omp parallel @\nn++;");
    let others = ["if (s.MPI_TAG == 5)", "private(n) num_threads(TAG)", "firstprivate(s)"];
    assert_only_harmless("#define TAG s.MPI_TAG", &body, "private(s) if (n)", &others);
}

#[test]
fn a_status_is_left_to_the_wait_only_if_the_source_cannot_be_negative() {
    let body = format!(
        "MPI_Status s; int rank, size;\nMPI_Comm_rank(MPI_COMM_WORLD, &rank); MPI_Comm_size(MPI_COMM_WORLD, &size);
        MPI_Recv(a, 900, MPI_DOUBLE, @, 0, MPI_COMM_WORLD, &s);\n{WORK}\nc[0] = s.MPI_TAG;"
    );
    let others = ["(rank - 1) % size", "n % size", "rank - 1", "-1"];
    assert_only_harmless("", &body, "(rank + size - 1) % size", &others);
}

#[test]
fn a_vector_with_a_negative_stride_lies_below_its_pointer() {
    let body = "MPI_Datatype t; MPI_Type_vector(400, 1, @, MPI_DOUBLE, &t); MPI_Type_commit(&t);
        MPI_Recv(&a[450], 1, t, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < 450; i++) c[i] = a[i];";
    assert_only_harmless("", body, "1", &["-1", "n"]);
}

#[test]
fn a_value_taken_through_an_inner_variable_is_that_of_its_time() {
    let body = "int halo;\n{ int last = n; halo = last + 1; }\n@
        MPI_Recv(&a[halo], 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 1; i < n; i++) c[i] = a[i];";
    assert_only_harmless("", body, "", &["n += 5;"]);
}

#[test]
fn a_request_from_elsewhere_may_be_under_way() {
    let send = "MPI_Isend(b, 900, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &r[1]);";
    let body = format!("MPI_Request r[2];\nr[0] = @;\n{send}\n{WAIT}\n{WORK}");
    assert_only_harmless("", &body, "MPI_REQUEST_NULL", &["start_halo()", "pending"]);
    let send = send.replace("&r[1]", "&r");
    let head =
        format!("void g(@) {{\nif (a[0]) {send}\nMPI_Wait(&r, MPI_STATUS_IGNORE);\n{WORK}\n}}");
    assert_eq!(patch(&head.replace('@', "MPI_Request r"), ""), "");
    assert_ne!(patch(&head.replace("@) {", "void) {\nMPI_Request r = MPI_REQUEST_NULL;"), ""), "");
}

#[test]
fn no_wait_is_shared_where_a_buffer_or_a_test_shows_the_order() {
    let send = "MPI_Send(b, 900, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);";
    let shares = |word: &str| {
        patch(&format!("void g(void) {{ {word}(); }}"), &format!("{send}\n{RECEIVE}\n{WORK}"))
            .contains("MPI_Waitall")
    };
    assert!(shares("harmless") && !shares("MPI_Buffer_attach") && !shares("MPI_Testany"));
}
