#!/usr/bin/env bash
# Compiles the repository's small C, OpenCL C and CUDA files into the folder $1, with each clang and
# in several ways. A file that needs more than these options is passed over.
set -euo pipefail
cd "$(dirname "$0")/../.."

headers=frontend/src/llvm/headers
number=0
while read -r source; do
    case $source in
    *.cl) language=(--target=spir64) ;;
    *.cu) language=(--cuda-device-only --cuda-gpu-arch=sm_75 -nocudainc -nocudalib -include cuda_runtime.h) ;;
    *) language=() ;;
    esac
    for way in '22 -O0' '22 -O2 -g' '19 -O1 -g' '15 -O2'; do
        read -r version level debug <<<"$way"
        seed=$1/seed-$((number += 1)).bc
        "clang-$version" "$level" ${debug:+"$debug"} "${language[@]}" -I $headers -w -emit-llvm \
            -c "$source" -o "$seed" 2>/dev/null || true
    done
done < <(git ls-files 'dev/*.c' 'dev/*.cl' 'dev/*.cu' ':!dev/tests/emitted' | xargs -I{} find {} -size -3k)
find "$1" -name 'seed-*' -size +15k -delete
