//! What the text of a patch could break.

use super::*;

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
fn a_dropped_status_keeps_a_declaration_that_is_still_needed() {
    let exchange = format!("{}\n{WORK}", RECEIVE.replace("MPI_STATUS_IGNORE", "&s"));
    let is_removed = |head: &str, body: String| {
        let patch = patch(head, &body);
        assert!(patch.contains("MPI_Irecv"), "{body}");
        patch.lines().any(|own| own.starts_with('-') && own.contains("MPI_Status s"))
    };
    let plain = format!("MPI_Status s;\n{exchange}");
    assert!(is_removed("", plain.clone()));
    assert!(!is_removed(
        "#define OWN s",
        format!("{plain}\n#pragma omp parallel private(OWN)\nn++;")
    ));
    assert!(!is_removed("", format!("for (MPI_Status s; n--;) {{\n{exchange}\n}}")));
}

#[test]
fn a_function_in_c89_gets_its_declarations_at_the_top_of_the_block() {
    let work = WORK.replace("int ", "");
    let added = |body: &str| {
        let patch = patch(
            "",
            &format!("int i;\nstatic int calls;\nMPI_Request r;\ncalls++;\n{body}\n{work}"),
        );
        patch
            .lines()
            .filter(|own| !own.starts_with('-'))
            .map(|own| &own[1..])
            .collect::<Vec<_>>()
            .join("\n")
    };
    let exchange = format!("MPI_Send(b, 900, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);\nif (n) {RECEIVE}");
    let expected = "MPI_Request r;\nMPI_Request requests[2];\nint done;\ncalls++;
requests[0] = requests[1] = MPI_REQUEST_NULL;\ndone = 0;\nMPI_Isend(";
    assert!(added(&exchange).contains(expected), "{}", added(&exchange));
    assert!(
        added(&format!("int late;\n{exchange}")).contains("int late;\nMPI_Request requests[2] = {")
    );
    let waited = added(
        "MPI_Irecv(a, 900, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &r);\nMPI_Wait(&r, MPI_STATUS_IGNORE);",
    );
    assert!(
        waited.contains("int done;\ncalls++;") && waited.contains("&r);\ndone = 0;"),
        "{waited}"
    );
}
