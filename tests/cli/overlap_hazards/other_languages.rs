//! C++ and Fortran, which get findings and no patch.

use super::*;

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
