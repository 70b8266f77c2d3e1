"""The commands and their options. Each imports its work only when it is called."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from leaklint.cli import console
from leaklint.cli.options import FORMATS, Options
from leaklint.config import FAIL_ON, ConfigError, Overrides
from leaklint.report.text import inert_lines
from leaklint.version import __version__

_Command = TypeVar("_Command", bound=Callable[..., Any])

_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
_CONFIG = click.option("--config", type=_FILE, help="Use this configuration, not the nearest one.")
_CHECK_TESTS = click.option("--check-tests", is_flag=True, help="Analyse unit tests too.")
_STDIN_FILENAME = click.option(
    "--stdin-filename", metavar="PATH", help="The name of the file given on standard input."
)


def run(arguments: list[str]) -> int:
    console.prepare()
    try:
        with leaklint.make_context("leaklint", arguments) as context:
            return int(leaklint.invoke(context) or 0)
    except click.exceptions.Exit as end:
        return end.exit_code
    except click.ClickException as error:
        _show(error)
    except (ConfigError, console.OutputError) as error:
        console.tell("error", str(error))
    except BrokenPipeError:
        console.write(sys.stdout, "")
        return 0
    except Exception as error:
        from leaklint.ruleset.registry import explain

        console.tell("error", f"internal error: {explain(error)}")
    return 2


def _show(error: click.ClickException) -> None:
    """Click repeats a wrong argument as it came, and that may be a file's name."""
    text = io.StringIO()
    error.show(text)
    console.write(sys.stderr, "".join(line + "\n" for line in inert_lines(text.getvalue())))


def _words(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...] | None:
    words = tuple(word.strip() for value in given for word in value.split(",") if word.strip())
    if given and not words:
        raise click.BadParameter("it is empty")
    return words or None


def _list_option(name: str, metavar: str, text: str) -> Callable[[_Command], _Command]:
    return click.option(name, metavar=metavar, multiple=True, callback=_words, help=text)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, "-V", "--version", message="leaklint %(version)s")
def leaklint() -> None:
    """Find data leakage in ML notebooks and Python scripts."""


@leaklint.command()
@click.argument("paths", nargs=-1)
@_list_option("--select", "RULES", "Run only these codes, prefixes or names (comma-separated).")
@_list_option("--extend-select", "RULES", "Run these rules too.")
@_list_option("--ignore", "RULES", "Do not run these rules.")
@click.option(
    "--fail-on",
    type=click.Choice(FAIL_ON),
    help="The lowest severity that gives exit status 1.  [default: warning]",
)
@click.option(
    "--fail-on-untraced",
    is_flag=True,
    help="Give exit status 1 for a program whose evaluation was not followed.",
)
@click.option("--fix", is_flag=True, help="Apply the rewrites that are applicable.")
@click.option("--diff", is_flag=True, help="Print what --fix would change, and write nothing.")
@click.option(
    "--output-format",
    type=click.Choice(list(FORMATS)),
    default="full",
    show_default=True,
    envvar="LEAKLINT_OUTPUT_FORMAT",
    help="The form of the report.",
)
@click.option("-o", "--output-file", type=_FILE, help="Write the report to this file.")
@click.option("--summary-file", type=_FILE, help="Also add the findings to this file, in Markdown.")
@click.option("--statistics", is_flag=True, help="Count the findings of each rule.")
@click.option("-q", "--quiet", is_flag=True, help="Print only findings and errors.")
@click.option(
    "--color",
    type=click.Choice(["auto", "always", "never"]),
    default="auto",
    help="Use colour.  [default: on a terminal, unless NO_COLOR is set]",
)
@click.option("--baseline", type=_FILE, help="Hide the findings that this file holds.")
@click.option("--no-baseline", is_flag=True, help="Show the findings in the baseline too.")
@click.option("--write-baseline", type=_FILE, help="Accept the present findings into this file.")
@_list_option("--exclude", "PATTERNS", "Leave out these files and folders too (comma-separated).")
@click.option("--force-exclude", is_flag=True, help="Apply excludes to the paths that are named.")
@click.option("--no-respect-gitignore", is_flag=True, help="Check files that git ignores.")
@_STDIN_FILENAME
@click.option("--parse-all", is_flag=True, help="Parse even the files that hold no ML.")
@click.option(
    "--with-dependents",
    is_flag=True,
    help="Also check the programs that import these files, load them, or read what they write.",
)
@_CHECK_TESTS
@_CONFIG
@click.option(
    "-n",
    "--no-cache",
    is_flag=True,
    envvar="LEAKLINT_NO_CACHE",
    help="Neither read nor write the cache.",
)
@click.option(
    "--cache-dir",
    type=click.Path(readable=False, path_type=Path),
    envvar="LEAKLINT_CACHE_DIR",
    help="Keep the cache here.  [default: .leaklint_cache]",
)
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Check N files at once.  [default: one for each processor]",
)
def check(**given: Any) -> int:
    """Lint files and folders (default: the current one). `-` is standard input.

    The exit status is 0 if nothing at or above --fail-on remains, 1 if something does, and 2 if a
    file, an option or the configuration could not be used.
    """
    from leaklint.cli.check import run_check

    options = Options(**given)
    if options.write_baseline and (options.fix or options.diff or options.output_file):
        raise click.UsageError("--write-baseline cannot go with --fix, --diff or --output-file.")
    if options.baseline and options.no_baseline:
        raise click.UsageError("--baseline cannot go with --no-baseline.")
    if set(options.paths) - {"-"} and (options.reads_stdin or options.stdin_filename):
        raise click.UsageError("Standard input cannot be checked together with other paths.")
    if options.write_baseline and options.reads_stdin and not options.stdin_filename:
        raise click.UsageError("--write-baseline needs --stdin-filename for standard input.")
    return run_check(options)


@leaklint.command()
@click.argument("rule", metavar="[CODE or NAME]", required=False)
def rule(rule: str | None) -> int:
    """List the rules, or show one rule's page."""
    from leaklint.cli.rule import run_rule

    return run_rule(rule)


@leaklint.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--facts", is_flag=True, help="List all that was understood, in place of pictures.")
@_CONFIG
@_STDIN_FILENAME
@_CHECK_TESTS
def trace(
    paths: tuple[str, ...],
    facts: bool,
    config: Path | None,
    stdin_filename: str | None,
    check_tests: bool,
) -> int:
    """Draw which rows each step saw, from the raw file to the score."""
    from leaklint.cli.trace import run_trace

    return run_trace(paths, Overrides(config, check_tests=check_tests), stdin_filename, facts=facts)


@leaklint.command()
@click.argument("file")
@click.argument("arguments", metavar="[-- ARGS]", nargs=-1)
@click.option("--yes", is_flag=True, help="Run without asking.")
@click.option("--python", metavar="PATH", help="The interpreter that has the program's packages.")
@click.option(
    "--repeats", type=click.IntRange(1), default=1, metavar="N", help="The number of seeds to try."
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 10**6, min_open=True),
    default=600,
    metavar="SECONDS",
    help="The limit for one run.  [default: 600]",
)
@click.option("--in-place", is_flag=True, help="Run in the project itself, not in a copy.")
@click.option(
    "--output-format",
    type=click.Choice(["text", "json"]),
    default="text",
    help="The form of the report.",
)
@_CONFIG
def measure(**given: Any) -> int:
    """Run a program with and without its leaks, and compare the scores."""
    from leaklint.cli.measure import MeasureOptions, run_measure

    return run_measure(MeasureOptions(**given))


@leaklint.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)
def server() -> None:
    """Run the language server on standard input and output."""
    from leaklint.editor.server import serve

    serve()
