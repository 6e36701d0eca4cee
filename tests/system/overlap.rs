//! Patched programs print the same bits as their originals, under Open MPI and MPICH.

use crate::sandbox::Sandbox;
use crate::{SETUP, overlap_generator};
use std::process::{Command, Output};

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/overlap");
/// MPICH spins, so it gets no more ranks than a small machine has cores.
const MPIS: [(&str, u32); 2] = [("openmpi", 3), ("mpich", 2)];

fn attempt(sandbox: &Sandbox, script: &str) -> Output {
    let script = format!(
        "{SETUP} OMPI_MCA_btl=self,vader OMPI_MCA_rmaps_base_oversubscribe=1; set -e; {script}"
    );
    Command::new("sh").args(["-c", &script]).current_dir(sandbox.path("")).output().unwrap()
}

fn shell(sandbox: &Sandbox, script: &str) -> String {
    let output = attempt(sandbox, script);
    assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn copy_of_programs() -> Sandbox {
    let sandbox = Sandbox::empty();
    shell(
        &sandbox,
        &format!(
            "cp -r '{PROGRAMS}'/. .; for mpi in openmpi mpich; do mpicc.$mpi -c late.c -o late-$mpi.o; done"
        ),
    );
    sandbox
}

fn build_and_run(source: &str, (mpi, ranks): (&str, u32), is_late: bool) -> String {
    let late = if is_late { format!("late-{mpi}.o") } else { String::new() };
    format!(
        "mpicc.{mpi} -O1 -Werror=implicit -Werror=incompatible-pointer-types {source} {late} -lm; timeout 120 mpirun.{mpi} -np {ranks} ./a.out"
    )
}

/// Gives how many calls were patched.
fn check(sandbox: &Sandbox, source: &str) -> usize {
    let findings = sandbox.list(&format!("overlap {source}"), "findings");
    let patched = findings.iter().filter(|own| own["verdict"] == "patch").count();
    if patched > 0 {
        let expected = MPIS.map(|mpi| shell(sandbox, &build_and_run(source, mpi, false)));
        sandbox.write("diff", &sandbox.text(&format!("overlap --patch {source}")));
        shell(sandbox, "patch -p1 < diff");
        for (mpi, expected) in MPIS.into_iter().zip(expected) {
            assert!(expected.contains(&format!("1/{} ", mpi.1)), "{source}: {expected}");
            for is_late in [false, true] {
                let output = shell(sandbox, &build_and_run(source, mpi, is_late));
                let differing = output.lines().zip(expected.lines()).position(|(a, b)| a != b);
                assert!(output == expected, "{source} under {mpi:?}: line {differing:?} differs");
            }
        }
    }
    patched
}

#[test]
fn patched_programs_give_the_same_bits() {
    let sandbox = copy_of_programs();
    for source in shell(&sandbox, "ls sound/*.c traps/*.c").lines() {
        assert!(check(&sandbox, source) > 0 || source.starts_with("traps"), "{source}");
    }
}

#[test]
fn a_patch_to_c89_declares_nothing_after_a_statement() {
    let sandbox = copy_of_programs();
    sandbox.write("diff", &sandbox.text("overlap --patch sound/c89.c"));
    shell(
        &sandbox,
        "patch -p1 < diff; mpicc.openmpi -fsyntax-only -Werror=declaration-after-statement sound/c89.c",
    );
}

/// `OVERLAP_SEEDS` asks for more programs.
#[test]
fn generated_programs_give_the_same_bits() {
    const CASES: usize = 100;
    let sandbox = copy_of_programs();
    for seed in 0..std::env::var("OVERLAP_SEEDS").map_or(2, |own| own.parse().unwrap()) {
        let source = format!("sound/seed{seed}.c");
        sandbox.write(&source, &overlap_generator::program(seed, CASES));
        let calls = check(&sandbox, &source);
        let text = String::from_utf8(sandbox.read(&source)).unwrap();
        let splits = text.matches("skip the interior").count();
        println!("seed {seed}: {calls} calls patched and {splits} loops split in {CASES} cases");
        assert!((CASES / 20..CASES * 9 / 10).contains(&splits));
    }
}

#[test]
fn the_check_catches_a_wait_that_comes_too_late() {
    let sandbox = copy_of_programs();
    let run = || attempt(&sandbox, &build_and_run("sound/line.c", MPIS[0], true));
    let expected = run().stdout;
    sandbox.write("diff", &sandbox.text("overlap --patch sound/line.c"));
    shell(&sandbox, "patch -p1 < diff");
    let sound = String::from_utf8(sandbox.read("sound/line.c")).unwrap();
    let reads_a_halo = sound.replace("int i = 2;", "int i = 1;").replace("i == 2", "i == 1");
    for wrong in [reads_a_halo, sound.replace("if (n < 1)", "if (0)")] {
        sandbox.write("sound/line.c", &wrong);
        let output = run();
        let is_caught = String::from_utf8_lossy(&output.stderr).contains("before its wait");
        assert!(is_caught || output.status.success() && output.stdout != expected, "{wrong}");
    }
}
