//! The scripts of `deploy/`, with the test driver on each node.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::bringup::card;
use crate::common::Host;
use crate::fleet::{faulty, verdicts};

const JOB: &str = include_str!("../../deploy/kubernetes-job.yaml");

/// Adds a script that runs cuprobe as that node.
fn with_launcher(cluster: Host, path: &str, node: &Host) -> Host {
    let command = node.command("");
    let variables = command
        .get_envs()
        .map(|(name, value)| format!("'{}={}' ", name.display(), value.unwrap().display()));
    let (variables, program) = (String::from_iter(variables), command.get_program().display());
    let cluster =
        cluster.file(path, format!("#!/bin/sh\nexec env -i {variables}'{program}' \"$@\"\n"));
    fs::set_permissions(cluster.path(path), fs::Permissions::from_mode(0o755)).unwrap();
    cluster
}

#[test]
#[ignore = "needs root, Slurm and munge; .ci/run installs them"]
fn slurm_gathers_the_reports_and_drains_the_faulty_node() {
    let nodes = [("n1", Host::complete()), ("n2", faulty()), ("n3", Host::complete())];
    let cluster = nodes
        .iter()
        .fold(Host::empty(), |cluster, (name, node)| with_launcher(cluster, name, node));
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/slurm.sh");
    assert!(Command::new(script).arg(cluster.path("")).status().unwrap().success());
}

#[test]
fn each_pod_of_the_job_leaves_its_report_or_none() {
    let script = JOB.split_once("- |\n").unwrap().1.split_once(" env:").unwrap().0;
    let (sound, broken) = (card(), card().fault("cuMemAlloc_v2", "status=214"));
    let stale = sound.run("check --format json").stdout;
    let cluster = Host::empty()
        .file("reports/n3.json", stale)
        .file("pod.sh", script.replace("/reports", "reports"));
    let cluster =
        with_launcher(with_launcher(cluster, "n1/cuprobe", &sound), "n2/cuprobe", &broken);
    // The third node's image lacks cuprobe.
    let codes = ["n1", "n2", "n3"]
        .map(|name| cluster.shell(&format!("NODE_NAME={name} PATH={name}:/bin sh pod.sh")).code);
    assert_eq!(codes, [0, 1, 127]);
    assert_eq!(
        verdicts(&cluster.json("fleet reports --nodes n[1-3]")),
        "n1/pass n2/fail/ecc-error n3/absent/absent-node"
    );
}
