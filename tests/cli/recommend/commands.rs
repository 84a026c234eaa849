//! The commands that install a build, beside what an environment already has.

use crate::common::{Host, Report};

/// An activated venv. Each package is its name, its version and its requirements.
fn venv(installer: &str, packages: &[&str]) -> Host {
    let host = Host::empty().env_path("VIRTUAL_ENV", "env").env_path("PATH", "env/bin");
    let host = host.file("env/pyvenv.cfg", "version = 3.12.1").file("env/bin/python", "");
    packages.iter().fold(host, |host, package| {
        let words: Vec<_> = package.split(' ').collect();
        let info = format!("env/lib/python3.12/site-packages/{}-{}.dist-info", words[0], words[1]);
        let headers = [format!("Name: {}", words[0]), format!("Version: {}", words[1])];
        let requirements = words[2..].iter().map(|it| format!("Requires-Dist: {it}"));
        let metadata: Vec<_> = headers.into_iter().chain(requirements).collect();
        host.file(&format!("{info}/METADATA"), metadata.join("\n"))
            .file(&format!("{info}/INSTALLER"), installer)
    })
}

fn best(host: &Host, arguments: &str) -> Report {
    let has_one = arguments.contains("--platform") || arguments.contains("orin");
    let platform = if has_one { "" } else { "--platform linux-x86_64" };
    host.json(&format!("recommend {arguments} {platform}")).assert(0, &[])
}

fn command(host: &Host, arguments: &str) -> String {
    best(host, arguments).column("recommendations", "command")[0].replace("python -m ", "")
}

#[test]
fn with_nothing_installed_each_has_its_extras_companions_and_bounds() {
    for (arguments, expected) in [
        ("torch --gpu h100", "torch==2.16.0 torchvision==0.29.2 torchaudio==2.11.1"),
        (
            "torch --gpu k80 --python 3.11 --platform windows",
            "torch==2.3.1+cu118 torchvision==0.18.1+cu118 torchaudio==2.3.1+cu118 'numpy<2' \
             --index-url https://download.pytorch.org/whl/cu118",
        ),
        ("tf --gpu v100", "'tensorflow[and-cuda]==2.22.1' 'nvidia-cudnn-cu12<9.11'"),
        ("tf --gpu t4", "'tensorflow[and-cuda]==2.22.1'"),
        ("jax --gpu gtx1080", "'jax[cuda12]==0.12.1' 'nvidia-cudnn-cu12<9.11'"),
        ("cupy --gpu gtx1080", "'cupy-cuda12x[ctk]==14.3.0'"),
        ("cupy --gpu orin", "cupy-cuda12x==14.3.0"),
        ("onnxruntime --gpu t4", "'onnxruntime-gpu[cuda,cudnn]==1.32.0'"),
        (
            "vllm --gpu a100 --driver 570",
            "vllm==0.32.0+cu129 --extra-index-url https://wheels.vllm.ai/0.32.0/cu129 \
             --extra-index-url https://download.pytorch.org/whl/cu129",
        ),
    ] {
        assert_eq!(command(&Host::empty(), arguments), format!("pip install {expected}"));
    }
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "its builds are for x86-64")]
fn what_would_clash_or_be_kept_by_mistake_is_removed_first() {
    let cases: [(&str, &[&str], &str); 9] = [
        ("torch --gpu h100", &["torch 2.16.0+cpu", "torchvision 0.29.2+cpu"], "torch torchvision"),
        ("torch --gpu h100", &["torch 2.16.0+rocm7.2"], "torch"),
        ("torch --gpu h100", &["torch 2.16.0 nvidia-cudnn-cu13", "nvidia-cudnn-cu13 9.28.1"], ""),
        (
            "torch --gpu v100",
            &["torch 2.14.1", "nvidia-cudnn-cu13 9.24.0", "nvidia-cudnn-cu12 9.10.2"],
            "nvidia-cudnn-cu12 nvidia-cudnn-cu13",
        ),
        (
            "tf --gpu t4",
            &["tensorflow 2.22.1", "tensorflow-cpu 2.22.1"],
            "tensorflow tensorflow-cpu",
        ),
        (
            "jax --gpu v100",
            &["jax 0.12.1", "jax-cuda13-plugin 0.12.1", "jax-cuda13-pjrt 0.12.1"],
            "jax-cuda13-pjrt jax-cuda13-plugin",
        ),
        (
            "cupy --gpu v100",
            &["cupy-cuda12x 14.3.0", "cupy-cuda13x 14.2.0"],
            "cupy-cuda12x cupy-cuda13x",
        ),
        ("onnxruntime --gpu t4", &["onnxruntime 1.32.0"], "onnxruntime"),
        ("vllm --gpu a100 --driver 570", &["torch 2.13.0 nvidia-cudnn-cu13"], "torch"),
    ];
    for (arguments, packages, expected) in cases {
        let command = command(&venv("pip", packages), arguments);
        let removal = command.split_once(" && ").map_or("", |(removal, _)| removal);
        assert_eq!(removal.trim_start_matches("pip uninstall -y "), expected, "{command}");
    }
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "its builds are for x86-64")]
fn only_the_companions_that_are_installed_follow_torch() {
    let host = venv("uv", &["torch 2.5.1", "torchvision 0.20.1", "xformers 0.0.29 torch==2.5.1"]);
    let report = best(&host, "torch --gpu gtx1080");
    assert_eq!(
        report["recommendations"][0]["command"],
        "uv pip install torch==2.14.1+cu126 torchvision==0.29.1+cu126 \
         --index-url https://download.pytorch.org/whl/cu126"
    );
    let caveats = report["recommendations"][0]["caveats"].to_string();
    assert!(caveats.contains("xformers 0.0.29 asks for torch==2.5.1"), "{caveats}");
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "its builds are for x86-64")]
fn another_frameworks_cuda_is_kept_where_a_variant_allows() {
    let host = venv("pip", &["torch 2.10.0 nvidia-cudnn-cu12", "nvidia-cudnn-cu12 9.10.2"]);
    assert_eq!(command(&host, "jax --gpu h100"), "pip install 'jax[cuda12]==0.12.1'");
    let report = best(&host, "onnxruntime --gpu h100");
    assert!(report["recommendations"][0]["caveats"].to_string().contains("torch 2.10.0 needs"));
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "its builds are for x86-64")]
fn conda_replaces_what_conda_installed() {
    let host = Host::empty().env_path("CONDA_PREFIX", "my env");
    let host = host
        .file("my env/conda-meta/pytorch-2.9.1-cpu.json", r#"{"name":"pytorch","version":"2.9.1"}"#)
        .file("my env/lib/python3.12/site-packages/README.txt", "");
    let report = best(&host, "torch --gpu gtx1080");
    let words = shlex::split(report.column("recommendations", "command")[0]).unwrap();
    let prefix = host.path("my env").display().to_string();
    let expected = ["conda", "install", "-p", &prefix, "-c", "conda-forge", "pytorch-gpu"];
    assert_eq!(words, [&expected[..], &["cuda-version=12.6"]].concat());
    assert!(report["recommendations"][0]["caveats"].to_string().contains("unverified"));
}

#[test]
fn a_build_for_another_python_leaves_this_environment_alone() {
    let host = venv("uv", &["onnxruntime 1.32.0"]);
    assert!(command(&host, "onnxruntime --gpu t4 --python 3.13").starts_with("pip install"));
}
