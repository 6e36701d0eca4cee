//! A libvirt domain with a VM's size and pinning. Its disks and network are the site's to add.

use crate::tune::vms::{Vm, ranges};

pub fn domain(vm: &Vm) -> String {
    let Vm { numa_node, vcpus, threads_per_core, memory_mib, .. } = *vm;
    let name = maud::html!((vm.vm)).into_string();
    let (cpus, cores) = (ranges(&vm.cpus), vcpus / threads_per_core);
    let pin = |(vcpu, cpu)| format!("    <vcpupin vcpu='{vcpu}' cpuset='{cpu}'/>\n");
    let pins: String = vm.cpus.iter().enumerate().map(pin).collect();
    format!(
        "<domain type='kvm'>
  <name>{name}</name>
  <memory unit='MiB'>{memory_mib}</memory>
  <vcpu placement='static' cpuset='{cpus}'>{vcpus}</vcpu>
  <cputune>
{pins}    <emulatorpin cpuset='{cpus}'/>
  </cputune>
  <numatune>
    <memory mode='strict' nodeset='{numa_node}'/>
  </numatune>
  <os>
    <type>hvm</type>
  </os>
  <features>
    <acpi/>
  </features>
  <cpu mode='host-passthrough'>
    <topology sockets='1' cores='{cores}' threads='{threads_per_core}'/>
  </cpu>
</domain>
"
    )
}
