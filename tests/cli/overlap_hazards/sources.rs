//! What headers and the other sources may do.

use super::*;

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
        ("#ifdef _MSC_VER\n#pragma once\n#endif\np = a;", false),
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
fn every_reading_of_a_header_may_call_a_static_function() {
    let step = format!(
        "static void step(double *u, double *v) {{\n{}\n{}\n}}\n#define IN b",
        RECEIVE.replace("(a,", "(u,"),
        COPY_B.replace("b[", "v[")
    );
    let (run, change) = ("void RUN(void) { step(a, IN); }", "#undef IN\n#define IN a");
    let files = [
        ("once.h", &*format!("#ifndef ONCE_H\n#define ONCE_H\n#include \"once.h\"\n{run}\n#endif")),
        (
            "twice.h",
            &format!(
                "{run}\n#ifndef SECOND\n#define SECOND\n{change}\n#include \"twice.h\"\n#endif"
            ),
        ),
        ("deep.h", "#if __INCLUDE_LEVEL__ < 9\n#include \"deep.h\"\n#endif"),
    ];
    let once = "#include \"once.h\"";
    let cases = [
        (&*format!("{once}\n{change}\n{once}"), true),
        (&format!("#ifdef OTHER\n{once}\n#endif\n{once}"), true),
        (&format!("#ifdef OTHER\n{once}\n#endif\n{change}\n{once}"), false),
        ("#include \"twice.h\"", false),
        ("#include \"deep.h\"", false),
        ("#include_next <once.h>", false),
    ];
    for (included, is_patched) in cases {
        let patch = patch_beside(&files, &format!("{step}\n{included}"), "step(a, b);");
        assert_eq!(!patch.is_empty(), is_patched, "{included}");
    }
}
