#!/usr/bin/env bash
# Rebuilds java/classes, with the JVM's results for `tc selftest`, and java/tc.jar from the sources
# beside them. With --check, changes nothing and fails if the committed files are not what the sources give.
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

# The jar has the package `tc` alone. Joining strings inline spares a program the start of
# java.lang.invoke's machinery for it. With its files in order and of one date, it is reproducible.
mapfile -t sources < <(find runtime/{jdk,api,tc} -name '*.java' | sort)
"$javac" -g:source,lines --release 17 -encoding UTF-8 -Xlint:all -Werror -XDstringConcat=inline \
    -cp "$fresh/classes" -d "$fresh/runtime" "${sources[@]}"
printf '%s\n' 'Manifest-Version: 1.0' 'Created-By: tc' 'Automatic-Module-Name: tc' 'Premain-Class: tc.Tc' \
    >"$fresh/manifest"
(cd "$fresh/runtime" && "${JAVA_HOME:+$JAVA_HOME/bin/}jar" --create --file ../tc.jar --manifest ../manifest \
    --no-compress --date 2020-01-01T00:00:00Z tc/*.class)

if [[ $# -eq 0 ]]; then
    rm -rf classes
    mv "$fresh/classes" classes
    cmp -s tc.jar "$fresh/tc.jar" || mv "$fresh/tc.jar" tc.jar
elif ! diff -rq classes "$fresh/classes" || ! cmp tc.jar "$fresh/tc.jar"; then
    echo "$0: java/classes or java/tc.jar does not match the sources; run $0 and commit the result" >&2
    exit 1
fi
