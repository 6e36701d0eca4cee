//! A SkyPilot task. Its nodes share no folder, so the first copies what `prepare` made to the others.

use super::shell::{preparation, slots};
use crate::catalog::{Fabric, Market};
use crate::error::Result;
use crate::job::CloudName;
use crate::launch::launcher::Hosts;
use crate::launch::mapped::IN_AN_EXPORT;
use crate::launch::script::Script;
use serde_json::json;

const COMMENT: &str = "\
In the job's folder: sky launch --cluster NAME THIS_FILE
Results stay on the nodes, in ~/sky_workdir. Fetch them, and then `sky down NAME`.";
const INSTALL_MPI: &str = "command -v mpirun || { sudo apt-get update && sudo apt-get install -y openmpi-bin libopenmpi-dev; }";
const SHARE: &str = "for host in $(echo \"$SKYPILOT_NODE_IPS\" | tail -n +2); do rsync -a ./ \"$host:$PWD/\" || exit 1; done\n";

pub fn text(script: &Script, cloud: CloudName) -> Result<String> {
    let Script { job, kind, order, .. } = *script;
    let (settings, nodes) = (&job.execution.cloud, order.configuration.nodes);
    let (is_spot, preparation) = (order.market == Market::Spot, preparation(script));
    let hosts = Hosts::File("hostfile");
    let run = format!(
        "[ \"$SKYPILOT_NODE_RANK\" = 0 ] || exit 0\n{}\nprintf '%s{}\\n' $SKYPILOT_NODE_IPS >hostfile\n{preparation}{}{}{}\n",
        script.environment(),
        slots(script),
        if preparation.is_empty() { "" } else { SHARE },
        script.trial_of_map(&hosts, IN_AN_EXPORT),
        script.launch(&hosts, "")
    );
    let place = [Some(cloud.to_string()), order.region.clone()].into_iter().flatten();
    let task = json!({
        "name": super::plain_name(script),
        "workdir": ".",
        "num_nodes": nodes,
        "resources": {
            "infra": place.collect::<Vec<_>>().join("/"),
            "instance_type": kind.name,
            "use_spot": is_spot,
            "image_id": settings.images.get(&kind.arch),
            "network_tier": (nodes > 1 && kind.fabric != Fabric::Ethernet).then_some("best"),
            // Stopping keeps the results, but SkyPilot cannot stop spot nodes.
            "autostop": (!is_spot).then(|| json!({ "idle_minutes": (settings.idle.0 / 60.0).ceil() as u64 })),
        },
        "setup": format!("set -e\n{INSTALL_MPI}\n{}", settings.setup),
        "run": run,
    });
    super::yaml(COMMENT, task)
}
