#!/usr/bin/env bash
# Rebuilds java/classes from the sources beside it, with the JVM's results for `tc selftest`. With
# --check, changes nothing and fails if the committed files are not what the sources give.
#
# Each major version of javac writes slightly different bytes, so this needs JDK 17: the one in
# JAVA_HOME if that is set, or else the one on PATH.
set -euo pipefail
cd "$(dirname "$0")"
export LC_ALL=C

if [[ $# -gt 1 || ${1:---check} != --check ]]; then
    echo "usage: $0 [--check]" >&2
    exit 2
fi

javac=${JAVA_HOME:+$JAVA_HOME/bin/}javac
version=$("$javac" -version 2>/dev/null) || version="no javac"
if [[ $version != "javac 17"* ]]; then
    echo "$0: needs javac 17 (Debian: openjdk-17-jdk-headless), but found $version" >&2
    exit 1
fi

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT

# compile RELEASE FOLDER...
compile() {
    mapfile -t sources < <(find "${@:2}" -name '*.java' | sort)
    "$javac" -g --release "$1" -encoding UTF-8 -Xlint:all -Werror \
        -cp "$fresh/classes" -d "$fresh/classes" "${sources[@]}"
}
mkdir "$fresh/classes"
compile 8 api examples tests bench selftest
compile 17 tests17
# Without its intrinsics, the JVM's math functions give the same bits on every processor.
"${JAVA_HOME:+$JAVA_HOME/bin/}java" -XX:+UnlockDiagnosticVMOptions -XX:-UseLibmIntrinsic \
    -cp "$fresh/classes" selftest.Recorder >"$fresh/classes/selftest/expected.json"

if [[ $# -eq 0 ]]; then
    rm -rf classes
    mv "$fresh/classes" classes
elif ! diff -rq classes "$fresh/classes"; then
    echo "$0: java/classes does not match the sources; run $0 and commit the result" >&2
    exit 1
fi
