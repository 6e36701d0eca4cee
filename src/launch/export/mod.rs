//! The pick, written for another tool.

mod heat;
mod parallelcluster;
mod shell;
mod skypilot;

use super::script::Script;
use crate::error::{Error, Result};
use crate::job::{BackendName, CloudName};
use crate::pool::Plan;
use serde_json::Value;

pub enum Format {
    /// A script for this backend's way of starting a job.
    Shell(BackendName),
    ParallelCluster {
        subnet: Option<String>,
        pool: Option<Plan>,
    },
    SkyPilot,
    Heat,
}

pub fn text(script: &Script, format: &Format) -> Result<String> {
    let (provider, kind) = (&script.kind.provider, &script.kind.name);
    let is_public = |cloud| cloud != CloudName::OpenStack;
    let uncovered = |tool: &str, choice: &str| {
        Err(Error::bad_input(format!(
            "the pick, {kind}, is a type of {provider}, which {tool} does not cover; choose {choice}"
        )))
    };
    match (format, provider.parse::<CloudName>().ok()) {
        (Format::Shell(backend), _) => Ok(shell::text(script, *backend)),
        (Format::ParallelCluster { subnet, pool }, Some(CloudName::Aws)) => {
            parallelcluster::text(script, subnet.as_deref(), pool.as_ref())
        }
        (Format::SkyPilot, Some(cloud)) if is_public(cloud) => skypilot::text(script, cloud),
        (Format::Heat, cloud) if !cloud.is_some_and(is_public) => heat::text(script),
        (Format::ParallelCluster { .. }, _) => uncovered("ParallelCluster", "--provider aws"),
        (Format::SkyPilot, _) => uncovered("SkyPilot", "--provider aws, azure or gcp"),
        (Format::Heat, _) => uncovered(
            "Heat",
            "an OpenStack cloud with --provider, once `mpick catalog update` has read its flavours",
        ),
    }
}

/// Letters, digits and `_.-` only, and a letter first.
fn plain_name(script: &Script) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() || "_.-".contains(c) { c } else { '_' };
    let name: String = script.job.name.chars().map(plain).collect();
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("job{name}") }
}

/// Leaves out the keys that have no value.
fn yaml(comment: &str, mut document: Value) -> Result<String> {
    fn prune(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|_, field| !field.is_null());
                fields.values_mut().for_each(prune);
            }
            Value::Array(items) => items.iter_mut().for_each(prune),
            _ => {}
        }
    }
    prune(&mut document);
    let text =
        serde_saphyr::to_string(&document).map_err(|cause| Error::bad_input(cause.to_string()))?;
    Ok(comment.lines().map(|line| format!("# {line}\n")).collect::<String>() + &text)
}
