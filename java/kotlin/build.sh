#!/usr/bin/env bash
# Rebuilds the class files beside this script. They were made with Kotlin 2.3, and are committed
# because its compiler is slow to install and to start.
set -euo pipefail
cd "$(dirname "$0")"

rm -rf classes
mkdir classes
kotlinc -cp ../classes -d classes Twins.kt
rm -r classes/META-INF
