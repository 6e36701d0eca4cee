//! What is known of common programs, for `mpick init` to fill in.

/// Lines of the starter file to switch on, as each one's key and value.
pub type Settings = Vec<(&'static str, String)>;

const DECOMPOSE: &str = "'foamDictionary system/decomposeParDict -entry numberOfSubdomains -set {ranks} && decomposePar -force'";

/// The values of a Fortran namelist's entry, such as `e_we = 425, 301,`.
fn namelist_values(namelist: &str, key: &str) -> Vec<u32> {
    let entries = namelist.lines().filter_map(|line| line.split('!').next()?.split_once('='));
    let values = entries.filter(|(name, _)| name.trim().eq_ignore_ascii_case(key)).take(1);
    values
        .flat_map(|(_, values)| values.split(',').filter_map(|value| value.trim().parse().ok()))
        .collect()
}

fn wrf_grids(namelist: &str) -> Option<(&'static str, String)> {
    let domains = namelist_values(namelist, "max_dom").first().map_or(1, |count| *count as usize);
    let sides =
        namelist_values(namelist, "e_we").into_iter().zip(namelist_values(namelist, "e_sn"));
    let grids: Vec<String> = sides.take(domains).map(|(x, y)| format!("\"{x}x{y}\"")).collect();
    (!grids.is_empty()).then(|| ("wrf_grids", format!("[{}]", grids.join(", "))))
}

/// `namelist` is the text of WRF's `namelist.input`, if the job's folder has one.
pub fn settings(command: &str, namelist: &str) -> Settings {
    let program = &*super::program_name(command).unwrap_or_default();
    let text = |key, value: &str| (key, format!("\"{value}\""));
    let kernel = program
        .split('.')
        .next()
        .filter(|_| program.ends_with(".x") && program.matches('.').count() == 2);
    match (program, kernel) {
        (_, Some(kernel @ ("bt" | "sp"))) => {
            vec![text("app", &format!("npb-{kernel}")), text("rule", "square")]
        }
        (_, Some(kernel @ ("cg" | "ft" | "is" | "mg"))) => {
            vec![text("app", &format!("npb-{kernel}")), text("rule", "power-of-two")]
        }
        (_, Some(kernel @ ("ep" | "lu"))) => vec![text("app", &format!("npb-{kernel}"))],
        ("wrf.exe", _) => [text("app", "wrf"), text("log", "rsl.error.0000")]
            .into_iter()
            .chain(wrf_grids(namelist))
            .collect(),
        ("pw.x", _) => vec![text("app", "qe")],
        _ if program.starts_with("lmp") => vec![text("app", "lammps")],
        _ if program.starts_with("gmx") || program.starts_with("mdrun") => {
            let words: Vec<&str> = command.split_whitespace().collect();
            let stem =
                words.windows(2).find(|pair| pair[0] == "-deffnm").map_or("md", |pair| pair[1]);
            vec![
                text("app", "gromacs"),
                text("rule", "gromacs"),
                ("log", toml::Value::from(format!("{stem}.log")).to_string()),
            ]
        }
        _ if program.ends_with("Foam") || program == "foamRun" => {
            vec![text("app", "openfoam"), ("prepare", DECOMPOSE.into()), ("min", "2".into())]
        }
        _ => Vec::new(),
    }
}

pub fn app_of(command: &str) -> Option<String> {
    let (_, quoted) = settings(command, "").into_iter().find(|(key, _)| *key == "app")?;
    Some(quoted.trim_matches('"').to_owned())
}
