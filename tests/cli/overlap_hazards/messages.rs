//! The order of messages, and the transfers that a wait completes.

use super::*;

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

#[test]
fn ranks_agree_on_the_command_line_only_while_nothing_may_change_it() {
    let broadcast = "MPI_Bcast(a, 900, MPI_DOUBLE, 0, MPI_COMM_WORLD);";
    let main = format!(
        "int main(int argc, char **argv, char **envp) {{ MPI_Init(&argc, &argv); int n = atoi(argv[1]); @
        if (argc > 1 && n) {{\n{broadcast}\n{WORK}\n}} else {broadcast} }}"
    );
    let others = [
        "n = atoi(envp[0]);",
        "sprintf(argv[2], \"%d\", rand()); n = atoi(argv[2]);",
        "char *own = argv[2]; own[0] = rand(); n = atoi(argv[2]);",
        "int *count = &argc; *count = rand();",
    ];
    assert_only_harmless(&main, "", "puts(argv[0]); n = atoi(argv[2]);", &others);
}

#[test]
fn a_collective_for_large_counts_matches_the_plain_one() {
    let main = format!(
        "int main(void) {{ int own = rand(); if (own) @(b, 900, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        own++;\nMPI_Bcast(a, 900, MPI_DOUBLE, 0, MPI_COMM_WORLD);\n{WORK}\n}}"
    );
    assert_only_harmless(&main, "", "MPI_Other_c", &["MPI_Bcast_c"]);
}
