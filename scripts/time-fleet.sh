#!/usr/bin/env bash
# Times `cuprobe fleet` on two cores over 10,000 copies of each report, as saved and as printed, each
# under a host name of its own. Fails above 5 s or 256 MiB. Needs Python, GNU time, and room on the
# disk and in the page cache: 14 GB for a report of 8 GPUs.
# Usage: time-fleet.sh CUPROBE REPORT...
set -euo pipefail
cuprobe=$1
shift
nodes=10000
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cores=$(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0))[:2], sep=",")')
missed=0

write_copies() {
  python3 - "$@" "$nodes" "$scratch/reports" <<'PYTHON'
import json, pathlib, sys

path, form, nodes, folder = sys.argv[1:]
report = json.loads(pathlib.Path(path).read_bytes())
report["machine"]["host"] = "@HOST@"
if form == "printed":
    for measurement in report["measurements"]:
        measurement.pop("samples", None)
text = json.dumps(report, indent=2) if form == "printed" else json.dumps(report, separators=(",", ":"))
before, after = text.encode().split(b"@HOST@")
for name in (f"gpu{number:05}" for number in range(1, int(nodes) + 1)):
    pathlib.Path(folder, f"{name}.json").write_bytes(before + name.encode() + after)
print(len(text) // 1000)
PYTHON
}

for report in "$@"; do
  for form in saved printed; do
    mkdir "$scratch/reports"
    size=$(write_copies "$report" "$form")
    sync --file-system "$scratch"
    find "$scratch/reports" -type f -exec cat {} + >/dev/null
    for _ in 1 2 3 4 5; do
      command time --quiet --format '%e %M %U %S %I' taskset --cpu-list "$cores" \
        "$cuprobe" fleet "$scratch/reports" --nodes "gpu[00001-$nodes]" 2>&1 >"$scratch/verdict"
      grep --quiet "$nodes nodes: $nodes" "$scratch/verdict"
    done | sort -n | sed -n 3p >"$scratch/median"
    read -r seconds kib user system blocks <"$scratch/median"
    echo "$(basename "$report"), $form, $size kB: $seconds s ($user user, $system system)," \
      "$((kib / 1024)) MiB, $((blocks / 2048)) MiB from the disk, at a load of $(cut -d' ' -f1 /proc/loadavg)"
    ((10#${seconds/./} <= 500 && kib <= 256 * 1024)) || missed=1
    rm -r "$scratch/reports"
  done
done
exit "$missed"
