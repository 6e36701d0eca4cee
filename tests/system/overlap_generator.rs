//! Seeded programs of many small cases. Each case has a defined result, and most have something
//! in them that would make a careless patch wrong.

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

struct Dice(Xoshiro256PlusPlus);

impl Dice {
    fn any<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices.choose(&mut self.0).unwrap()
    }

    fn rarely<'a>(&mut self, usual: &[&'a str], odd: &[&'a str]) -> &'a str {
        let is_odd = self.0.gen_bool(0.15);
        self.any(if is_odd { odd } else { usual })
    }

    /// Rows `H` to `n + H - 1` are a rank's own.
    fn exchange(&mut self) -> String {
        let rows = self.any(&["H", "H", "1"]);
        let count = format!("{rows} * m, MPI_DOUBLE");
        let [top, bottom, first, last] =
            ["0", "n + H", "H", "n"].map(|row| format!("&u[AT({row}, 0)], {count}"));
        let last = self.rarely(&[&last], &[&top]).to_owned();
        let (open, close) = *[
            ("", ";"),
            ("", ";"),
            ("code = ", ";"),
            ("code += ", ";"),
            ("{ code = ", "; if (code != MPI_SUCCESS) return; }"),
            ("{ if (", " != MPI_SUCCESS) abort(); }"),
        ]
        .choose(&mut self.0)
        .unwrap();
        let status = self.any(&["IGNORE", "&status", "&unread[1]"]);
        let both = |sent: &str, to, received: &str, from| {
            format!(
                "{open}MPI_Sendrecv({sent}, {to}, 0, {received}, {from}, 0, WORLD, {status}){close}"
            )
        };
        let (send, receive) = (
            |sent: &str, to| format!("{open}MPI_Send({sent}, {to}, 0, WORLD){close}"),
            |own: &str, from| format!("{open}MPI_Recv({own}, {from}, 0, WORLD, {status}){close}"),
        );
        match self.0.gen_range(0..6) {
            0 => both(&first, "up", &top, "up") + "\n" + &both(&last, "down", &bottom, "down"),
            1 => format!(
                "if (rank > 0) {} if (rank < size - 1) {}",
                both(&first, "up", &top, "up"),
                both(&last, "down", &bottom, "down")
            ),
            2 => format!(
                "if (rank % 2) {{ {} {} }}\nelse {{\n{}\n{}\n}}",
                send(&last, "down"),
                receive(&top, "up"),
                receive(&top, "up"),
                send(&last, "down")
            ),
            3 => [
                send(&first, "up"),
                receive(&bottom, "down"),
                send(&last, "down"),
                receive(&top, "up"),
            ]
            .join("\n"),
            4 => both(&first, "after", &top, "(rank + size - 1) % size"),
            _ => format!(
                "MPI_Request pair[2];\nMPI_Irecv({bottom}, down, 0, WORLD, pair);\ncode = MPI_Isend({first}, up, 0, WORLD, pair + 1);\n{open}MPI_Waitall(2, pair, unread){close}"
            ),
        }
    }

    fn between(&mut self) -> &'static str {
        let usual = [
            "",
            "",
            "",
            "s = s / 2;",
            "for (int k = 0; k < 8; k++) w[k] += k;",
            "grow(w, 8);",
            "{ double own = w[1]; w[2] = own; }",
        ];
        let odd = [
            "s += u[0];",
            "u[AT(H, 0)] += 1;",
            "if (step == 1) continue;",
            "grow(u, m);",
            "for (int k = 0; k < m; k++) p[k] += 1;",
            "for (int k = 0; k < m; k++) s += u[AT(n + H, k)];",
            "t = u; u = v; v = t;",
            "p = u; grow(p, 1);",
            "c += code;",
            "c += status.MPI_SOURCE;",
        ];
        self.rarely(&usual, &odd)
    }

    fn stencil(&mut self) -> String {
        let rows = self.rarely(
            &["int i = H; i < n + H; i++", "i = H; i <= n + H - 1; ++i"],
            &["i = n + H - 1; i >= H; i--", "int i = H; i < n + H; i += 2"],
        );
        let mut term = || {
            self.rarely(
                &[
                    "u[AT(i - 1, j)]",
                    "u[AT(i + 1, j)]",
                    "u[AT(i - H, j)]",
                    "u[AT(i + H, j)]",
                    "v[AT(i, j)]",
                    "w[j]",
                    "u[cell - m]",
                    "u[cell + m]",
                ],
                &["v[AT(i - 1, j)]", "u[AT(n + 2 * H - 1 - i, j)]", "u[j]", "p[j]", "s"],
            )
        };
        let value = format!("{} / 2 + {} / 3", term(), term());
        let target = self.rarely(
            &["v[AT(i, j)]"],
            &["u[AT(i, j)]", "v[j]", "v[AT(i, 0)]", "v[AT(i + j % 2, j)]"],
        );
        let more = self.rarely(
            &["", "", "c += i * j;", "s = fmax(s, fabs(v[AT(i, j)]));"],
            &[
                "s += v[AT(i, j)];",
                "s = v[AT(i, j)];",
                "c = c % 99 * 3 + i;",
                "if (i > H + 1) break;",
                "w[0] = i;",
                "if (j) s = i; v[AT(i, j)] += s;",
            ],
        );
        let cell = self.rarely(
            &["cell = AT(i, j);"],
            &[
                "cell = AT(i, j); if (j) cell = m;",
                "cell = AT(H, j); if (j) { cell = AT(i, j); }",
                "",
            ],
        );
        format!(
            "for ({rows})\n  for (int j = 0; j < m; j++) {{\n    {cell} {target} = {value}; {more}\n  }}"
        )
    }

    fn case(&mut self, name: &str) -> String {
        let halo = self.any(&["1", "1", "2"]);
        let second = self.rarely(&["malloc(cells * sizeof *v)"], &["u", "u + m"]);
        let spare = self.rarely(&["w"], &["u", "v"]);
        let swap = self.rarely(
            &["t = u; u = v; v = t;", "memmove(u, v, cells * sizeof *u);"],
            &["u = v;", "t = u; u = v; v = u;"],
        );
        let after = self.rarely(
            &["", "", "", "c += code;", "c += status.MPI_SOURCE + status.MPI_TAG;"],
            &["c += i;", "c += cell;"],
        );
        let steps =
            [self.exchange(), self.between().to_owned(), self.between().to_owned(), self.stencil()]
                .join("\n");
        format!(
            "#define H {halo}\nstatic void {name}(int n, int m) {{\nint cells = (n + 2 * H) * m, c = 0, i = 0, cell = m, code = 1;\n\
             MPI_Status status = {{0}}, unread[2];\n\
             double *u = calloc(2 * cells, sizeof *u), *v = {second}, *t, s = 0, w[8], *p = {spare};\n\
             fill(v, cells), fill(u, cells), fill(w, 8);\nfor (int step = 0; step < 3; step++) {{\n{steps}\n{swap} {after}\n}}\n\
             double rest[] = {{s, c, w[0], w[2]}};\nnote(u, cells), note(v, cells), note(rest, 4);\n}}\n#undef H\n"
        )
    }
}

pub fn program(seed: u64, cases: usize) -> String {
    let mut dice = Dice(Xoshiro256PlusPlus::seed_from_u64(seed));
    let mut text = "#include \"../common.h\"\n#define AT(i, j) ((i) * m + (j))\nstatic unsigned long digest;\n\
        static void grow(double *x, int count) { for (int i = 0; i < count; i++) x[i] += 1; }\n\
        static void note(double *x, int count) { for (int i = 0; i < 8 * count; i++) digest = digest * 1000003 ^ ((char *)x)[i]; }\n"
        .to_owned();
    let mut calls = String::new();
    for name in (0..cases).map(|number| format!("case{number}")) {
        text += &dice.case(&name);
        calls += &format!(
            "for (int n = 2; n < 8; n++) {name}(n + rank, 1 + n % 3);\nshow(&digest, sizeof digest);\n"
        );
    }
    format!("{text}int main(void) {{\nstart();\n{calls}return MPI_Finalize();\n}}\n")
}
