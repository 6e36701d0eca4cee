"""Small cases of real programs, each a few seconds long at two ranks.

Needs Debian's lammps, gromacs, quantum-espresso, quantum-espresso-data and libopenmpi-dev.
"""

import os
from pathlib import Path

from program import ROOT, run

LAMMPS = """units lj
lattice fcc 0.8442
region box block 0 14 0 14 0 14
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neigh_modify every 20 delay 0 check no
fix 1 all nve
thermo 100
run ${steps}
"""
SILICON = ["0 0 0", "0 .5 .5", ".5 0 .5", ".5 .5 0", ".25 .25 .25", ".25 .75 .75", ".75 .25 .75", ".75 .75 .25"]
ESPRESSO = """&control calculation='scf', pseudo_dir='/usr/share/espresso/pseudo', outdir='.', disk_io='none' /
&system ibrav=1, celldm(1)=10.2, nat=8, ntyp=1, ecutwfc=40, nosym=.true. /
&electrons /
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
K_POINTS automatic
{points} {points} {points} 1 1 1
ATOMIC_POSITIONS alat
""" + "".join(f"Si {place}\n" for place in SILICON)


def prepare(folder: Path, length: float = 1.0) -> dict[str, list[str]]:
    """Writes the inputs, and gives each program's command. `length` scales the runs."""
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ["GMX_MAXBACKUP"] = "-1"
    files = {
        "in.lj": LAMMPS,
        "si.in": ESPRESSO.format(points=3 if length >= 1 else 1),
        "topol.top": '#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n[ system ]\nw\n[ molecules ]\n',
        "em.mdp": "integrator=steep\nnsteps=50\ncoulombtype=PME\n",
        "md.mdp": f"nsteps={int(1200 * length)}\ndt=0.002\ncoulombtype=PME\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    for step in [
        "gmx solvate -cs spc216 -box 4 4 4 -o water.gro -p topol.top",
        "gmx grompp -f em.mdp -c water.gro -o em.tpr",
        "gmx mdrun -deffnm em -nt 1",
        "gmx grompp -f md.mdp -c em.gro -o water.tpr",
    ]:
        run(*step.split(), folder=folder)
    run("mpicc.openmpi", "-O2", ROOT / "tests/system/programs/steps.c", "-o", "steps", folder=folder)
    commands = {
        "LAMMPS": f"lmp -in in.lj -var steps {int(2500 * length)} -log none",
        "GROMACS": "gmx_mpi mdrun -s water.tpr -ntomp 1 -pin off -noconfout",
        "Quantum ESPRESSO": "pw.x -in si.in",
    }
    return {name: command.split() for name, command in commands.items()}
