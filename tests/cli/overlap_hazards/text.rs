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
