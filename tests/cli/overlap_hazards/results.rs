//! The error codes and statuses that calls give.

use super::*;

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
