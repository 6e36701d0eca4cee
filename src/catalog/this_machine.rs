//! The machine that mpick runs on, as an instance type that costs nothing.

use super::{Arch, InstanceType, Market, Price};
use crate::units::{Cores, DollarsPerHour, Gib, Vcpus};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

pub const LOCAL: &str = "local";

pub fn instance_type() -> InstanceType {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    // Fewer than the hardware has, under a container's or a scheduler's limits.
    let vcpus = std::thread::available_parallelism().map_or(1, usize::from);
    let cores = System::physical_core_count().unwrap_or(vcpus).clamp(1, vcpus);
    let bytes = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    let memory = Gib((100.0 * bytes as f64 / Gib(1.0).bytes()).round() / 100.0);
    let free = Price {
        region: None,
        market: Market::OnDemand,
        per_hour: DollarsPerHour(0.0),
        date: None,
        is_users: true,
    };
    InstanceType {
        arch: if cfg!(target_arch = "aarch64") { Arch::Arm64 } else { Arch::X86_64 },
        vcpus: Vcpus(vcpus as u32),
        quota_vcpus: Vcpus(vcpus as u32),
        most_nodes: Some(1),
        prices: vec![free],
        ..InstanceType::plain(LOCAL, LOCAL, Cores(cores as u32), memory)
    }
}
