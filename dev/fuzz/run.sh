#!/usr/bin/env bash
# Fuzzes bitcode, class files or IR text with libFuzzer, on stable Rust. Arguments after the first are
# libFuzzer's. The corpus grows in target/fuzz, where any finding is written too.
set -euo pipefail
cd "$(dirname "$0")/../.."

case ${1:-} in
bitcode) seeds=() ;;
class) seeds=('java/classes/*.class' 'java/kotlin/classes/*.class') ;;
ir) seeds=('*.tcir') ;;
*) echo "usage: $0 bitcode|class|ir [-max_total_time=SECONDS ...]" >&2 && exit 2 ;;
esac

host=$(rustc --print host-tuple)
flags=(--cfg fuzzing -Cpasses=sancov-module -Coverflow-checks)
for option in level=3 inline-8bit-counters pc-table trace-compares; do
    flags+=("-Cllvm-args=-sanitizer-coverage-$option")
done
RUSTFLAGS=${flags[*]} cargo build --profile tuning --target "$host" --target-dir target/fuzz \
    -p tc-fuzz --features tc-fuzz/libfuzzer

corpus=target/fuzz/$1
mkdir -p "$corpus"
if [[ $1 == bitcode ]]; then
    dev/fuzz/bitcode-seeds.sh "$corpus"
else
    git ls-files -z "${seeds[@]}" | xargs -0 cp --backup=numbered -t "$corpus"
fi
exec "target/fuzz/$host/tuning/$1" -timeout=10 -rss_limit_mb=2048 -max_len=16000 \
    -artifact_prefix="$corpus-" "${@:2}" "$corpus"
