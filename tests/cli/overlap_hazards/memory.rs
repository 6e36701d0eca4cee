//! What a buffer, a pointer or an index may reach, and what a loop carries.

use super::*;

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
fn a_buffer_in_a_temporary_is_not_left_to_a_later_wait() {
    let head = "static struct v { double x[9]; } kept;\nstatic struct v get(void) { return kept; }";
    let body =
        "MPI_Send(@.x, 9, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);\nfor (int i = 0; i < 9; i++) n += i;";
    assert_only_harmless(head, body, "kept", &["get()", "(n ? kept : kept)"]);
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
fn restrict_does_not_keep_two_tables_rows_apart() {
    let head = "static double **rows(void) { double **t = malloc(80); for (int i = 0; i < 10; i++) t[i] = malloc(800); return t; }
        static void step(double **restrict u, double **restrict v) {
            MPI_Recv(u[0], 100, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            for (int i = 0; i < 100; i++) c[i] = v[0][i];
        }";
    assert_only_harmless(head, "double **u = rows(), **v = rows();\nstep(u, @);", "v", &["u"]);
}

#[test]
fn a_function_that_returns_zero_is_no_allocator() {
    let head = "static int ghosts(void) { return 0; }";
    let body = format!("double *p = @;\n{RECEIVE}\nfor (int i = 0; i < 900; i++) c[i] = p[i];");
    assert_only_harmless(head, &body, "b + ghosts()", &["ghosts() + a"]);
}

#[test]
fn an_attribute_may_change_the_size_of_an_element() {
    let body = "cell z[900], y; MPI_Datatype t; MPI_Type_vector(30, 2, 60, MPI_DOUBLE, &t);
        MPI_Recv(z, 1, t, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < 9; i++) y += z[30];";
    assert_only_harmless("typedef double cell @;", body, "", &["__attribute__((vector_size(16)))"]);
}

#[test]
fn an_array_may_be_linked_under_anothers_name() {
    let body = format!("{}\n{}", RECEIVE.replace("(a,", "(u,"), COPY_B.replace("b[", "v["));
    assert_only_harmless(
        "extern double u[900];\nextern double v[900] @;",
        &body,
        "",
        &["asm(\"u\")"],
    );
}
