"""Times leaklint, a bare libcst parse and other leakage linters on one folder, side by side.

    python benchmarks/speed.py FOLDER [--peers DIR] [--plain FOLDER]

The commands take turns, and the best time of each counts, so that a busy moment hits none alone.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
import venv
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

LEAKLINT = (sys.executable, "-m", "leaklint", "check")
UNCACHED = (*LEAKLINT, "--no-cache")
BARE = (sys.executable, str(Path(__file__).with_name("bare_parse.py").resolve()))

# For each package, the command that checks a folder; `FILES` stands for its files, one by one.
PEERS = {
    "leaklens-ml": ("leaklens", "--scan", "FILES"),
    "ml-leakproof": ("ml-leakproof", "check", "."),
    "waldean": ("waldean", "check", "--keep-going", "FILES"),
    "mlguard-lint": ("mlguard-lint", "."),
    "lookahead-lint": ("lookahead-lint", "."),
}
SYNTAX_ONLY = "lookahead-lint"
# A command that takes longer than this is run only once.
SLOW_SECONDS = 35


@dataclass
class Job:
    argv: tuple[str, ...]
    folder: Path
    one_core: bool = False
    cold: bool = False
    seconds: list[float] = field(default_factory=list)
    megabytes: float = 0

    @property
    def best(self) -> float:
        return min(self.seconds)

    def run(self) -> None:
        # Without cached bytecode, start-up would be timed as no user has it.
        environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
        cache = self.folder / ".cold-cache"
        if self.cold:
            environment["LEAKLINT_CACHE_DIR"] = str(cache)
        started = time.perf_counter()
        process = subprocess.Popen(
            self.argv,
            cwd=self.folder,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            preexec_fn=_keep_to_one_core if self.one_core else None,
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        self.seconds.append(time.perf_counter() - started)
        if self.cold:
            shutil.rmtree(cache, ignore_errors=True)
        self.megabytes = max(
            self.megabytes, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        )
        if self.argv[: len(LEAKLINT)] == LEAKLINT and process.returncode not in (0, 1):
            sys.exit(f"{' '.join(self.argv)} failed in {self.folder}")


def _keep_to_one_core() -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def sources(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*") if path.suffix in (".py", ".ipynb"))
    return sorted((path for path in found if path.is_file()), key=lambda path: path.stat().st_size)


def peer_job(package: str, home: Path, folder: Path) -> Job:
    program, *arguments = PEERS[package]
    scripts = home.resolve() / package / "bin"
    if not (scripts / program).exists():
        venv.create(scripts.parent, with_pip=True)
        subprocess.run([scripts / "pip", "install", "--quiet", package], check=True)
    files = [str(path.relative_to(folder)) for path in sources(folder)]
    listed = [
        word for argument in arguments for word in (files if argument == "FILES" else [argument])
    ]
    return Job((str(scripts / program), *listed), folder)


def own_jobs(given: Path, scratch: Path) -> dict[str, Job]:
    """Works on copies, so that nothing is written into the given folder."""
    many = scratch / "many"
    for number in range(10):
        for path in sources(given):
            copy = many / str(number) / path.relative_to(given)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
    folder = many / "0"
    jobs = {
        "bare parse": Job((*BARE, "."), folder, one_core=True),
        "one core": Job((*UNCACHED, "--jobs", "1"), folder, one_core=True),
        "cold": Job(LEAKLINT, folder, cold=True),
        "cold, `concise`": Job((*LEAKLINT, "--output-format", "concise"), folder, cold=True),
        "cold, `json`": Job((*LEAKLINT, "--output-format", "json"), folder, cold=True),
        "cached": Job(LEAKLINT, folder),
        "ten times the files": Job(LEAKLINT, many, cold=True),
        "import libcst": Job((sys.executable, "-c", "import libcst"), folder),
    }
    if notebooks := [path for path in sources(folder) if path.suffix == ".ipynb"]:
        jobs["one notebook"] = Job(
            (*LEAKLINT, str(notebooks[len(notebooks) // 2])), folder, cold=True
        )
    scripts = [path for path in sources(folder) if path.suffix == ".py"]
    # Scripts of middling length, end to end: one copy, and then ten.
    text = "\n".join(p.read_text(errors="replace") for p in scripts[len(scripts) // 2 :][:3])
    for name, times in (("a long file", 1), ("a file ten times as long", 10)):
        (scratch / f"long{times}.py").write_text(f"{text}\n" * times)
        jobs[name] = Job((*UNCACHED, f"long{times}.py"), scratch)
    return jobs


def report(jobs: dict[str, Job]) -> None:
    general = [name for name in PEERS if name in jobs and name != SYNTAX_ONLY]
    against = {
        "one core": "bare parse",
        "cold, `concise`": "cold",
        "cold, `json`": "cold",
        "cached": "cold",
        "ten times the files": "cold",
        "one notebook": "import libcst",
        "a file ten times as long": "a long file",
        "code without ML": "its bare parse",
        **dict.fromkeys(general, "cold"),
    }
    print("| run | best, s | median, s | peak MB | ratio of the best |")
    print("| --- | ---: | ---: | ---: | --- |")
    for name, job in jobs.items():
        ratio = (
            f"{job.best / jobs[against[name]].best:.2f} x {against[name]}"
            if name in against
            else ""
        )
        times = f"{job.best:.2f} | {median(job.seconds):.2f}"
        print(f"| {name} | {times} | {job.megabytes:.0f} | {ratio} |")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="scripts and notebooks to time")
    parser.add_argument(
        "--peers", type=Path, help="time the other linters too, installed under this folder"
    )
    parser.add_argument("--plain", type=Path, help="a code base with no ML in it")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        jobs = own_jobs(args.folder, Path(scratch))
        if args.plain:
            jobs["its bare parse"] = Job((*BARE, "."), args.plain, one_core=True)
            jobs["code without ML"] = Job(UNCACHED, args.plain)
        if args.peers:
            jobs |= {name: peer_job(name, args.peers, jobs["cold"].folder) for name in PEERS}
        Job(LEAKLINT, jobs["cached"].folder).run()
        for number in range(args.rounds):
            for job in jobs.values():
                if not number or job.best < SLOW_SECONDS:
                    job.run()
    report(jobs)


if __name__ == "__main__":
    main()
