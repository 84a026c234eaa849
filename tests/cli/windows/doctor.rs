//! Following DLLs' imports.

use super::SITE;
use super::staging::{built, dll, on_drive, windows};
use crate::common::Host;
use crate::common::binaries::fatbin;

const DOCTOR: &str = "doctor env --gpu h100 --driver 580";

fn package(host: Host, name: &str, version: &str, files: &[(&str, Vec<u8>)]) -> Host {
    let info = format!("{SITE}/{name}-{version}.dist-info");
    let record: String =
        files.iter().map(|(file, bytes)| format!("{file},,{}\r\n", bytes.len())).collect();
    let host =
        files.iter().fold(host, |host, (file, bytes)| host.file(&format!("{SITE}/{file}"), bytes));
    host.file(&format!("{info}/METADATA"), format!("Name: {name}\r\nVersion: {version}\r\n"))
        .file(&format!("{info}/RECORD"), record)
        .file("env/pyvenv.cfg", "home = C:\\Python312\r\nversion = 3.12.4\r\n")
        .file("env/Scripts/python.exe", "")
}

fn kernels() -> Vec<u8> {
    fatbin(&["cubin/12.9/sm_90"])
}

fn torch(cudnn_needs: &[&str]) -> Host {
    let files = [
        ("torch/version.py", b"__version__ = '2.2.2+cu121'\ncuda = '12.1'\n".into()),
        (
            "torch/lib/torch_cuda.dll",
            dll("torch_cuda.dll", &["CUDNN64_8.dll", "nvcuda.dll"], &kernels()),
        ),
        ("torch/lib/cudart64_12.dll", dll("cudart64_12.dll", &[], &[])),
        ("torch/lib/cudnn64_8.dll", dll("CUDNN64_8.dll", &[], &[])),
        ("torch/lib/cudnn_cnn_infer64_8.dll", dll("cudnn_cnn_infer64_8.dll", cudnn_needs, &[])),
    ];
    package(windows(Host::empty()), "torch", "2.2.2+cu121", &files)
}

#[test]
#[ignore = "needs Wine and cuprobe.exe"]
fn a_missing_zlibwapi_is_named_until_it_is_on_the_path() {
    torch(&[]).json_on_wine(DOCTOR).assert(0, &[]);
    let host = torch(&["zlibwapi.dll"]).file("zlib/zlibwapi.dll", dll("zlibwapi.dll", &[], &[]));
    let report =
        host.json_on_wine(DOCTOR).assert(1, &["library-missing"]).says("cannot find zlibwapi.dll");
    assert!(report.commands()[0].contains(&on_drive(&host, &format!("{SITE}/torch/lib"))));
    let folder = on_drive(&host, "zlib");
    host.env("WINEPATH", folder).json_on_wine(DOCTOR).assert(0, &[]);
}

#[test]
#[ignore = "needs Wine and cuprobe.exe"]
fn check_names_the_dll_that_windows_does_not() {
    let host =
        windows(Host::h100()).file("cudnn/bin/12.9/cudnn64_8.dll", built("cudnn64_8.dll")).file(
            "cudnn/bin/12.9/cudnn_ops_infer64_8.dll",
            dll("cudnn_ops_infer64_8.dll", &["zlibwapi.dll"], &[]),
        );
    host.json_on_wine("check --cudnn cudnn")
        .assert(1, &["library-missing"])
        .says("needs zlibwapi.dll");
}

#[test]
#[ignore = "needs Wine and cuprobe.exe"]
fn an_extension_does_not_get_dlls_from_the_path_unless_its_package_asks() {
    let host = |start: &str| {
        let module = dll("ext.pyd", &["cudart64_12.dll", "python312.dll"], &kernels());
        let files = [("ext/__init__.py", start.into()), ("ext/ext.cp312-win_amd64.pyd", module)];
        let host = package(windows(Host::empty()), "ext", "1.0", &files);
        let folder = on_drive(&host, "cuda");
        host.file("cuda/cudart64_12.dll", dll("cudart64_12.dll", &[], &[])).env("WINEPATH", folder)
    };
    host("os.add_dll_directory(folder)").json_on_wine(DOCTOR).assert(0, &[]);
    let host = host("");
    let command =
        &host.json_on_wine(DOCTOR).assert(1, &["library-missing"]).commands()[0].to_owned();
    assert!(command.starts_with("Add-Content") && command.contains("ext-dlls.pth"), "{command}");
    let line = command.rsplit('\'').nth(1).unwrap();
    let host = host.file(&format!("{SITE}/ext-dlls.pth"), line);
    host.json_on_wine(DOCTOR).assert(0, &[]);
    let host =
        host.file("cuda/cudart64_12.dll", dll("cudart64_12.dll", &["nvJitLink_120_0.dll"], &[]));
    host.json_on_wine(DOCTOR).assert(1, &["library-missing"]).says("nvJitLink_120_0.dll");
}

#[test]
#[ignore = "needs Wine and cuprobe.exe"]
fn a_dll_that_lacks_a_function_and_a_wrong_build_are_named() {
    let host =
        torch(&[]).file(&format!("{SITE}/torch/lib/cudnn64_8.dll"), dll("other.dll", &[], &[]));
    host.json_on_wine(DOCTOR).assert(1, &["library-conflict"]).says("own_CUDNN64_8");
    let host = torch(&[]);
    let report =
        host.json_on_wine("doctor env --gpu rtx5090 --driver 580").assert(1, &["gpu-not-targeted"]);
    let start = format!("{} -m pip install torch==", on_drive(&host, "env/Scripts/python.exe"));
    assert!(report.commands().last().unwrap().starts_with(&start), "{:?}", report.commands());
}

#[test]
#[ignore = "needs Wine and cuprobe.exe"]
fn torchs_dlls_serve_a_package_that_requires_it_and_onnxruntime() {
    let needer = || dll("own.dll", &["cudart64_12.dll"], &kernels());
    let host = package(torch(&[]), "ext", "1.0", &[("ext/own.dll", needer())]);
    host.json_on_wine(DOCTOR).assert(1, &["library-missing"]);
    let metadata = "Name: ext\nVersion: 1.0\nRequires-Dist: torch\n";
    let host = host.file(&format!("{SITE}/ext-1.0.dist-info/METADATA"), metadata);
    let provider = ("onnxruntime/capi/onnxruntime_providers_cuda.dll", needer());
    let report = package(host, "onnxruntime_gpu", "1.18.0", &[provider]).json_on_wine(DOCTOR);
    report.assert(0, &["library-missing"]).says("only if it is loaded first");
}
