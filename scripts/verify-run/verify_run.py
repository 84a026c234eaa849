#!/usr/bin/env python3
"""Checks `cuprobe run` and `cuprobe warm` on a Hopper GPU with gcc, nvcc, PyTorch, JAX, CuPy and Triton.

Each check prints one line, and the reports stay in FOLDER. It takes about three minutes on 16 cores.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from modules import DEMANGLED, HERE, build, cubin, fatbin, ptx, slow_ptx, split_fatbins

Report = dict[str, Any]
Word = str | Path
PROGRAMS: list[Word] = [sys.executable, HERE / "programs.py"]
CAUSES = {200: "corrupt-image", 209: "gpu-not-targeted", 218: "invalid-ptx", 222: "ptx-too-new"}
LINKED_SOURCES = {
    "a.cu": "__device__ float f(float);\n__global__ void k(float *p) { *p = f(*p); }\n"
    "int main() { float *p; cudaMalloc(&p, 4); k<<<1, 1>>>(p); return cudaGetLastError() || cudaDeviceSynchronize(); }",
    "b.cu": "__device__ float f(float x) { return sinf(x); }",
}


class Checks:
    def __init__(self, cuprobe: str, folder: Path, runtimes: list[Path]) -> None:
        self.cuprobe, self.folder, self.runtimes = cuprobe, folder, runtimes
        self.start, self.has_failed = time.monotonic(), False
        self.faulty = {
            200: fatbin(b"\0" * 4 + cubin(folder, 90)[4:], 90),
            209: fatbin(cubin(folder, 80), 80),
            218: fatbin(ptx(body="nonsense;"), 80),
            222: fatbin(ptx(version="9.9"), 80),
        }

    def say(self, is_good: bool, text: str) -> None:
        self.has_failed |= not is_good
        print(f"{time.monotonic() - self.start:4.0f} {'ok  ' if is_good else 'FAIL'} {text}\n", end="", flush=True)

    def timed(self, command: list[Word], cache: str = "cache", **variables: str) -> tuple[float, str]:
        environment = os.environ | {"CUDA_CACHE_PATH": str(self.folder / cache)} | variables
        start = time.perf_counter()
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
        with (self.folder / "output.log").open("a") as log:
            log.write(f"$ {command}\n{done.stdout}{done.stderr[-3000:]}exit {done.returncode}\n")
        return seconds, done.stdout

    def report(self, name: str, arguments: list[Word], cache: str = "cache", **variables: str) -> Report:
        path = self.folder / f"{name}.json"
        seconds, output = self.timed([self.cuprobe, "--output", path, *arguments], cache, **variables)
        report: Report = json.loads(path.read_text())
        causes = [finding["cause"] for finding in report["findings"]]
        return report | {"seconds": seconds, "output": output, "causes": causes}

    def failure(self, code: int, runtime: Path, in_torch: bool, is_stripped: bool = False, **variables: str) -> None:
        name = f"{'torch' if in_torch else 'plain'}-{runtime.parent.name}{'-static' * (runtime.suffix == '.a')}-{code}"
        name += "-stripped" * is_stripped + "-eager" * bool(variables)
        module = self.faulty[209 if is_stripped else code]
        file = build(self.folder / (name + ".so" * in_torch), [module], runtime, is_stripped)
        report = self.report(name, ["run", "--", *([*PROGRAMS, "torch_with_library"] if in_torch else []), file], **variables)
        seen = [(it["call"], it["code"], it["predicted_code"]) for it in report["failures"]]
        is_named = any(it["library"] == str(file) and DEMANGLED in (it["kernel"] or "") for it in report["failures"])
        cause = "stripped-link-inputs" if is_stripped else CAUSES[code]
        self.say(is_named and report["causes"] == [cause], f"{name}: {seen} {report['causes']}")

    def healthy(self, name: str, **variables: str) -> None:
        variables["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        label = name + "-eager" * ("CUDA_MODULE_LOADING" in variables)
        with ThreadPoolExecutor() as pool:
            alone = pool.submit(self.timed, [*PROGRAMS, name], "cache", **variables)
            report = self.report(label, ["run", "--", *PROGRAMS, name], **variables)
        is_good = report["output"] == alone.result()[1] != "" and not report["findings"] and report["exit_code"] == 0
        self.say(is_good, f"{label}: {report['output']!r}, alone {alone.result()[1]!r} {report['causes']}")

    def full_gpu(self) -> None:
        report = self.report("full-gpu", ["run", "--", *PROGRAMS, "full_gpu"])
        self.say(report["causes"] == ["memory-exhausted"], f"full GPU: {report['failures']} {report['causes']}")

    def launches(self) -> None:
        """Processes differ among themselves, so there are twelve of each kind, taking turns on one core."""
        starts: list[list[Word]] = [[], [self.cuprobe, "run", "--output", os.devnull, "--"]] * 12
        core = str(max(os.sched_getaffinity(0)))
        commands = [[*start, *PROGRAMS, "torch_launches"] for start in starts]
        processes = [subprocess.Popen(it, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) for it in commands]

        def burst(process: subprocess.Popen[str]) -> float:
            assert process.stdin and process.stdout
            process.stdin.write(core + "\n")
            return float(process.stdout.readline())

        rounds = [[burst(process) for process in processes] for _ in range(16)][1:]
        medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
        alone, watched = statistics.median(medians[::2]), statistics.median(medians[1::2])
        each = " ".join(f"{median:.2f}" for median in medians)
        self.say(watched <= alone * 1.02, f"a launch: {alone:.3f} us alone, {watched:.3f} us watched ({each})")
        for process in processes:
            process.communicate()

    def cold(self, program: Path) -> float:
        report = self.report(f"{program.name}-cold", ["run", "--", program], f"{program.name}-cold")
        totals = [(it["modules"], it["time_ns"] / 1e9) for it in report["jit"]]
        self.say("slow-jit" in report["causes"], f"{program.name} cold: {report['seconds']:.2f} s, compiling {totals}")
        return float(report["seconds"])

    def warm(self, program: Path, repeats: int) -> float:
        names = [f"{program.name}-warm{number}" for number in range(repeats)]
        reports = [self.report(name, ["warm", program], name) for name in names]
        again = self.report(f"{program.name}-again", ["warm", program], names[0])
        files = set((self.folder / names[0]).rglob("*"))
        after = self.report(f"{program.name}-after", ["run", "--", program], names[0])
        is_unchanged = files == set((self.folder / names[0]).rglob("*"))
        is_good = is_unchanged and not after["jit"] and after["exit_code"] == 0 and reports[0]["status"] == "pass"
        warmed = [(it["modules"], it["ptx_bytes"]) for it in reports[0]["warmed"]]
        times = " ".join(f"{report['seconds']:.2f}" for report in reports)
        self.say(is_good, f"{program.name} warm: {warmed} in {times} s, again {again['seconds']:.2f} s, next start {after['seconds']:.2f} s")
        return float(statistics.median(report["seconds"] for report in reports))

    def device_linked(self) -> None:
        for name, text in LINKED_SOURCES.items():
            (self.folder / name).write_text(text)
        for name, code in [("linked", "[sm_80,compute_80]"), ("nvcc-209", "sm_80")]:
            command = ["nvcc", "-rdc=true", f"-gencode=arch=compute_80,code={code}", *LINKED_SOURCES, "-o", name]
            subprocess.run(command, cwd=self.folder, check=True)
        self.warm(self.folder / "linked", 1)
        report = self.report("nvcc-209", ["run", "--", self.folder / "nvcc-209"])
        self.say(report["causes"] == ["gpu-not-targeted"], f"built by nvcc: {report['failures']} {report['causes']}")

    def broken_ptx(self) -> None:
        program = build(self.folder / "broken", [self.faulty[218], fatbin(slow_ptx(0, 1), 80)], self.runtimes[-1])
        report = self.report("broken", ["warm", program])
        self.say(report["causes"] == ["invalid-ptx"], f"warm, with PTX that does not compile: {report['causes']}")

    def attempt(self, check: Callable[..., Any], *arguments: Any, **variables: str) -> Any:
        try:
            return check(*arguments, **variables)
        except (OSError, ValueError, subprocess.SubprocessError):
            self.say(False, f"{check.__name__}{arguments}: {traceback.format_exc(-1)}")
            return float("nan")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuprobe")
    parser.add_argument("folder", type=Path)
    parser.add_argument("runtimes", type=Path, nargs="+", help="each libcudart in a folder named for its version, the newest last")
    parser.add_argument("--fatbins", type=Path, required=True, help="modules of a real library, one after another")
    options = parser.parse_args()
    folder, runtimes = options.folder.resolve(), [path.absolute() for path in options.runtimes]
    folder.mkdir(parents=True)
    checks = Checks(options.cuprobe, folder, runtimes)
    attempt, pool = checks.attempt, ThreadPoolExecutor(16)
    current = [runtime for runtime in runtimes if not runtime.parent.name.startswith("10.")]
    real = build(folder / "real", split_fatbins(options.fatbins.read_bytes()), None)
    generated = build(folder / "generated", [fatbin(slow_ptx(1000 * seed, 46), 80) for seed in range(32)], runtimes[-1])

    # The cold starts take one core each, so light work goes on beside them.
    cold = {program: pool.submit(attempt, checks.cold, program) for program in (real, generated)}
    for runtime in current:
        for code in checks.faulty:
            attempt(checks.failure, code, runtime, False)
    cold[generated].result()
    warm = {generated: attempt(checks.warm, generated, 3), real: attempt(checks.warm, real, 1)}
    cold[real].result()
    attempt(checks.launches)

    rest: list[Future[Any]] = []
    rest += [pool.submit(attempt, checks.healthy, name) for name in ["torch_compiled", "torch_profiled", "jax", "cupy", "triton"]]
    shared = [runtime for runtime in current if runtime.suffix != ".a"]
    rest += [pool.submit(attempt, checks.failure, code, runtime, True) for runtime in shared for code in checks.faulty]
    rest += [pool.submit(attempt, check) for check in (checks.device_linked, checks.broken_ptx)]
    rest += [pool.submit(attempt, checks.failure, 200, runtime, False, True) for runtime in runtimes]
    rest += [pool.submit(attempt, checks.failure, 209, runtime, False, CUDA_MODULE_LOADING="EAGER") for runtime in current]
    old = build(folder / "old-runtime", [fatbin(slow_ptx(seed, 46), 80) for seed in range(3)], runtimes[0])
    rest += [pool.submit(attempt, checks.cold, old), pool.submit(attempt, checks.warm, old, 1)]
    rest += [pool.submit(attempt, checks.healthy, "torch_profiled", CUDA_MODULE_LOADING="EAGER")]
    for program, seconds in warm.items():
        ratio = cold[program].result() / seconds
        checks.say(ratio >= 10 or program == real, f"{program.name}: warm is {ratio:.1f} times as fast as the cold start")
    wait(rest)
    attempt(checks.full_gpu)
    return checks.has_failed


if __name__ == "__main__":
    sys.exit(main())
