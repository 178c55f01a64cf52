#!/usr/bin/env bash
# Fuzzes the SPIR-V reader with the rules, the edits before a verdict, and the journal's reader, with libFuzzer.
# usage: scripts/fuzz.sh SECONDS_EACH [FOLDER_OF_SPV_SEEDS]
set -euo pipefail
seconds=${1:?give the seconds for each target}
seeds=${2:+$(realpath "$2")}
cd "$(dirname "$0")/../fuzz"
host=$(rustc -vV | sed -n 's/^host: //p')
coverage="-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4"
coverage+=" -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table"
RUSTFLAGS="$coverage -Cllvm-args=-sanitizer-coverage-trace-compares" cargo build --release --locked --target "$host" --target-dir target

mkdir -p target/inputs/{module,verdict,journal}
limits=(-max_total_time="$seconds" -timeout=5 -rss_limit_mb=1024 -max_len=8192 -artifact_prefix=target/)
for name in module verdict; do
    "target/$host/release/$name" "${limits[@]}" "target/inputs/$name" ${seeds:+"$seeds"}
done
"target/$host/release/journal" "${limits[@]}" target/inputs/journal
