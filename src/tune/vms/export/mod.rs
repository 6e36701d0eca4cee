//! A plan, written for the tools that start VMs.

pub mod libvirt;
pub mod openstack;
