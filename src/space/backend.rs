//! The part of a search that a backend can run.

use crate::catalog::{Catalog, LOCAL};
use crate::error::{Error, Result};
use crate::job::{BackendName, Job};

/// Narrows the search to the types of the job's backend, and to as many nodes as it has of each.
pub fn keep_to_backend(job: &mut Job, catalog: &mut Catalog) -> Result<()> {
    let Some(backend) = job.execution.backend else { return Ok(()) };
    if backend == BackendName::Cloud {
        job.search.is_for_cloud = true;
        return Ok(());
    }
    let types = if backend == BackendName::Local {
        vec![(LOCAL, Some(1))]
    } else {
        job.execution.types_of(backend)
    };
    if types.is_empty() {
        let key = if backend == BackendName::Ssh { "hosts" } else { "types" };
        return Err(Error::bad_input(format!(
            "the job does not say what {backend} has; set `{key}` under [{backend}]"
        )));
    }
    for (name, most) in types {
        job.search.offered.push(catalog.require(name).map_err(Error::bad_input)?.name.clone());
        most.into_iter().for_each(|most| catalog.limit_nodes(name, most));
    }
    Ok(())
}
