#!/usr/bin/env python3
"""Checks `cuprobe doctor` on real environments, built with pip. It needs Linux on x86-64, g++ and 50 GB, but no GPU.

A healthy environment must get no error or warning, and must import. Each broken one is a copy of a healthy one
with one fault. The first finding must be that fault, a real import must agree, and the finding's commands must
clear it.
"""

import argparse
import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

H100 = "--gpu h100 --driver 580"

# What pip installs, and what a user imports.
HEALTHY = {
    "torch": ("torch torchvision torchaudio numpy", "import torch, torchvision, torchaudio"),
    "torch-2.5": ("torch==2.5.1 torchvision==0.20.1 numpy", "import torch, torchvision"),
    "jax": ("'jax[cuda13]'", "import jax, jax_cuda13_plugin._solver"),
    "tensorflow": ("'tensorflow[and-cuda]'", "import tensorflow"),
    "cupy": ("'cupy-cuda12x[ctk]'", "from cupy.cuda import cufft"),
    "vllm": ("vllm", "import torch, torchvision, vllm"),
}

EXTENSION = r"""
mkdir "$ENV/project" && cd "$ENV/project"
echo '#include <c10/util/Exception.h>
#include <string>
extern "C" void fail(const char *text) { c10::detail::torchCheckFail("", "", 0, std::string(text)); }' > mine.cpp
echo 'import os, setuptools, torch
from torch.utils.cpp_extension import CppExtension
abi = int(torch.compiled_with_cxx11_abi()) ^ int(os.environ.get("OTHER_ABI", 0))
flags = ["-std=c++17", f"-D_GLIBCXX_USE_CXX11_ABI={abi}"]
extension = CppExtension("mine", ["mine.cpp"], extra_compile_args=flags)
setuptools.setup(name="mine", version="1", ext_modules=[extension])' > setup.py
pip install wheel && OTHER_ABI=1 pip install --no-build-isolation . && rm -r build
"""
LOAD = "import ctypes, glob, site, torch; ctypes.CDLL(glob.glob(site.getsitepackages()[0] + '/{}')[0])"


@dataclass
class Fault:
    name: str
    base: str
    script: str
    cause: str
    words: str
    # Python that fails exactly while the fault is there. Faults of GPU code show only on a GPU.
    probe: str | None = "import torch"
    machine: str = H100


CONFLICT, MISSING, CPU = "library-conflict", "library-missing", "no-gpu-code"
ORT = "pip install 'onnxruntime-gpu[cuda,cudnn]' && pip install onnxruntime"
HAS_CUDA_PROVIDER = "import onnxruntime as o; assert 'CUDAExecutionProvider' in o.get_available_providers()"
FAULTS = [
    Fault(
        "old nvJitLink on LD_LIBRARY_PATH",
        "torch-2.5",
        'pip install --target "$ENV/old toolkit" nvidia-nvjitlink-cu12==12.1.105\n'
        'export LD_LIBRARY_PATH="$ENV/old toolkit/nvidia/nvjitlink/lib:/opt/other"',
        CONFLICT,
        "libnvJitLink",
    ),
    Fault("old nvJitLink wheel", "torch-2.5", "pip install nvidia-nvjitlink-cu12==12.1.105", CONFLICT, "nvjitlink"),
    Fault("old NCCL wheel", "torch-2.5", "pip install nvidia-nccl-cu12==2.18.1", CONFLICT, "nccl"),
    Fault("CUDA 11's NCCL over 12's", "torch-2.5", "pip install nvidia-nccl-cu11==2.14.3", CONFLICT, "overwrite"),
    Fault("cuDNN removed", "torch-2.5", "pip uninstall -y nvidia-cudnn-cu12", MISSING, "libcudnn.so.9"),
    Fault("library deleted", "torch-2.5", 'rm "$SITE"/nvidia/cufft/lib/libcufft.so.11', MISSING, "libcufft"),
    Fault(
        "library cut short",
        "torch-2.5",
        'f="$SITE/nvidia/curand/lib/libcurand.so.10"; head -c 50000000 "$f" > "$f.part"; mv "$f.part" "$f"',
        "corrupt-image",
        "libcurand",
    ),
    Fault(
        "torchvision for another torch",
        "torch-2.5",
        "pip install --no-deps torchvision==0.18.1",
        CONFLICT,
        "torchvision",
        "import torchvision",
    ),
    Fault(
        "xformers for another torch",
        "torch-2.5",
        "pip install --no-deps xformers==0.0.30",
        CONFLICT,
        "xformers",
        LOAD.format("xformers/_C.so"),
    ),
    Fault("extension for the other C++ ABI", "torch-2.5", EXTENSION, CONFLICT, "another PyTorch", LOAD.format("mine.*.so")),
    Fault("torch too old for the GPU", "torch-2.5", "", "gpu-not-targeted", "torch 2.5.1", None, "--gpu 5090 --driver 580"),
    Fault("JAX too new for the driver", "jax", "", "driver-too-old", "jax", None, "--gpu a100 --driver 535"),
    Fault("two CuPys", "cupy", "pip install --no-deps cupy-cuda13x", CONFLICT, "cupy", HEALTHY["cupy"][1]),
    Fault(
        "CuPy without its libraries",
        "cupy",
        "pip uninstall -y cuda-toolkit nvidia-cufft-cu12 nvidia-cuda-nvrtc-cu12",
        MISSING,
        "cupy",
        HEALTHY["cupy"][1],
    ),
    Fault("onnxruntime over onnxruntime-gpu", "torch", ORT, CONFLICT, "onnxruntime", HAS_CUDA_PROVIDER),
    Fault("onnxruntime removed after that", "torch", ORT + " && pip uninstall -y onnxruntime", MISSING, "lost", HAS_CUDA_PROVIDER),
    Fault(
        "JAX plug-in of another version",
        "jax",
        "pip install --no-deps jax-cuda13-plugin==0.9.2 jax-cuda13-pjrt==0.9.2",
        CONFLICT,
        "JAX",
        "from jaxlib import plugin_support as p; assert p.import_from_plugin('cuda', '_solver')",
    ),
    Fault("JAX without a plug-in", "jax", "pip uninstall -y jax-cuda13-plugin jax-cuda13-pjrt", CPU, "jax", HEALTHY["jax"][1]),
    Fault("TensorFlow without cuDNN", "tensorflow", "pip uninstall -y nvidia-cudnn-cu12", MISSING, "libcudnn", None),
    Fault(
        "tensorflow-cpu",
        "tensorflow",
        "pip uninstall -y tensorflow && pip install tensorflow-cpu",
        CPU,
        "tensorflow",
        "import tensorflow as tf; assert tf.test.is_built_with_cuda()",
    ),
]


class Shell:
    """Runs commands in an environment. What they export stays set for the later ones."""

    def __init__(self, cuprobe: str, environment: Path) -> None:
        self.cuprobe, self.environment, self.exports = cuprobe, environment, ""

    def run(self, script: str) -> subprocess.CompletedProcess[str]:
        start = 'ENV=$1; SITE=$(echo "$ENV"/lib/*/site-packages); pip() { "$ENV/bin/python" -m pip "$@"; }\n'
        command = ["bash", "-ec", f"{start}export PIP_NO_COMPILE=0\n{self.exports}{script}", "-", str(self.environment)]
        self.exports += "".join(f"{line}\n" for line in script.splitlines() if line.startswith(("export ", "unset ")))
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def must_run(self, script: str) -> None:
        result = self.run(script)
        if result.returncode:
            raise RuntimeError(f"{script}: {result.stderr[-500:]}")

    def imports(self, code: str) -> bool:
        return self.run(f'"$ENV/bin/python" - <<"PYTHON"\n{code}\nPYTHON').returncode == 0

    def problems(self, machine: str) -> list[dict[str, Any]]:
        report = json.loads(self.run(f'"{self.cuprobe}" doctor "$ENV" {machine} --format json').stdout)
        return [finding for finding in report["findings"] if finding["severity"] != "note"]


def healthy(cuprobe: str, folder: Path, name: str) -> Shell:
    shell = Shell(cuprobe, folder / name)
    if not shell.environment.exists():
        subprocess.run([sys.executable, "-m", "venv", shell.environment], check=True)
        shell.must_run(f"pip install {HEALTHY[name][0]}")
    return shell


def check_healthy(cuprobe: str, folder: Path, name: str) -> list[str]:
    shell = healthy(cuprobe, folder, name)
    misses = [finding["summary"] for finding in shell.problems(H100)]
    return misses + ([] if shell.imports(HEALTHY[name][1]) else ["it does not import"])


def check_fault(cuprobe: str, folder: Path, fault: Fault) -> list[str]:
    # The name tests the quoting of every command. pip replaces files and never writes into them, so links do.
    shell = Shell(cuprobe, folder / "it's broken")
    shutil.rmtree(shell.environment, ignore_errors=True)
    subprocess.run(["cp", "-al", healthy(cuprobe, folder, fault.base).environment, shell.environment], check=True)
    try:
        shell.must_run(fault.script)
        problems = shell.problems(fault.machine)
        if not problems:
            return ["no finding"]
        first, misses = problems[0], []
        print(f"  {first['summary']} ({len(problems)})", *first["commands"], sep="\n    ")
        if first["cause"] != fault.cause or fault.words not in first["summary"]:
            misses.append("another first finding")
        if fault.probe and shell.imports(fault.probe):
            misses.append("it imports all the same")
        shell.must_run("\n".join(first["commands"]))
        misses += [f"afterwards: {finding['summary']}" for finding in shell.problems(fault.machine)]
        return misses + ([] if shell.imports(fault.probe or HEALTHY[fault.base][1].split(",")[0]) else ["it still fails"])
    except RuntimeError as error:
        return [str(error)]
    finally:
        shutil.rmtree(shell.environment)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuprobe", type=Path)
    parser.add_argument("folder", type=Path, help="where the healthy environments are kept")
    parser.add_argument("only", nargs="*", help="run only those whose names contain one of these")
    arguments = parser.parse_args()
    cuprobe, folder = str(arguments.cuprobe.resolve()), arguments.folder.resolve()
    results = []
    for case in [*HEALTHY, *FAULTS]:
        name = case.name if isinstance(case, Fault) else f"healthy {case}"
        if arguments.only and not any(part in name for part in arguments.only):
            continue
        misses = check_fault(cuprobe, folder, case) if isinstance(case, Fault) else check_healthy(cuprobe, folder, str(case))
        print("MISS" if misses else "ok  ", name, *misses, flush=True)
        results.append(not misses)
    print(f"{sum(results)} of {len(results)} are right")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
