#!/usr/bin/env python3
"""Runs TornadoVM's own JUnit tests under `tc java`, and groups those that do not pass by cause.

Build the API and the tests yourself; docs/taskgraph.md says what is needed.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

SECONDS_FOR_A_CLASS = 900


@dataclass
class Outcome:
    test: str
    status: str
    message: str

    def cause(self) -> str:
        """The message without what differs from one test to the next."""
        if self.status != "failed":
            return self.status
        if coded := re.search(r"error\[(TC-\w+)\]: (.*?)(,|   |$)", self.message):
            return coded[1] + ": " + re.sub(r"`[^`]*`|\S+\.\S+|-?\d+", "_", coded[2])
        if expected := re.search(r"Expected exception: \S*?(\w+)$", self.message):
            return f"expects a {expected[1]}"
        exception = self.message.split(":")[0].split(".")[-1]
        return "an assertion fails" if exception.startswith(("Assert", "ArrayComp")) else exception


def test_classes(folder: Path, pattern: str) -> list[str]:
    files = (it for it in folder.rglob("*.class") if b"Lorg/junit/Test;" in it.read_bytes())
    names = (".".join(it.relative_to(folder).with_suffix("").parts) for it in files)
    return sorted(name for name in names if re.search(pattern, name))


def run_class(java: list[str], name: str) -> list[Outcome]:
    """A test that ends the JVM fails, and a new JVM takes the rest."""
    outcomes: dict[str, Outcome] = {}
    while True:
        command = [*java, "Runner", name, *outcomes]
        try:
            done = subprocess.run(
                command, capture_output=True, timeout=SECONDS_FOR_A_CLASS, check=False
            )
            output, ending = done.stdout, f"the JVM ended with {done.returncode}"
            if done.returncode == 0:
                ending = ""
            elif b"@@\t" not in output:
                sys.exit(f"{name} cannot be run:\n{done.stderr.decode(errors='replace')}")
        except subprocess.TimeoutExpired as late:
            output, ending = late.stdout or b"", "the time ran out"
        lines = re.findall(
            r"^@@\t(\w+)\t(\w+)\t(.*)$", output.decode(errors="replace"), re.MULTILINE
        )
        for test, status, message in lines:
            ended = ("failed", ending) if status == "started" else (status, message)
            outcomes[test] = Outcome(f"{name}.{test}", *ended)
        if not ending or not lines:
            return list(outcomes.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", type=Path, help="the folder of the tests' class files")
    parser.add_argument("class_path", help="the API, JUnit 4 and whatever else the tests need")
    parser.add_argument("--tc", default="target/release/tc")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", default="", metavar="REGEX", help="the classes to run")
    parser.add_argument("--log", type=Path, help="gets each test's outcome and whole message")
    args = parser.parse_args()

    home = os.environ.get("JAVA_HOME")
    javac = str(Path(home, "bin", "javac")) if home else "javac"
    outcomes: list[Outcome] = []
    with tempfile.TemporaryDirectory() as runner:
        source = Path(__file__).with_name("Runner.java")
        lint = ["-Xlint:all,-path", "-Werror"]
        subprocess.run([javac, *lint, "-cp", args.class_path, "-d", runner, source], check=True)
        # Some tests need three devices of one back end, or three back ends.
        devices = ";".join([",".join([args.device] * 3)] * 3)
        path = os.pathsep.join([runner, str(args.tests), args.class_path])
        java = [args.tc, "java", f"-Dtc.devices={devices}", "-Xmx8g", "-cp", path]
        java += ["--add-modules", "jdk.incubator.vector"]
        for name in test_classes(args.tests, args.only):
            own = run_class(java, name)
            passed = sum(it.status == "passed" for it in own)
            print(f"{name}: {passed} of {len(own)}", file=sys.stderr)
            outcomes += own
            if args.log:
                args.log.write_text(
                    "".join(f"{it.test}\t{it.status}\t{it.message}\n" for it in outcomes)
                )

    by_cause = defaultdict(list)
    for outcome in outcomes:
        by_cause[outcome.cause()].append(outcome.test.split(".unittests.")[-1])
    print(f"{len(by_cause.pop('passed', []))} of {len(outcomes)} pass on {args.device}")
    for cause, tests in sorted(by_cause.items(), key=lambda it: -len(it[1])):
        print(f"\n{len(tests)}: {cause}", *tests, sep="\n    ")


if __name__ == "__main__":
    main()
