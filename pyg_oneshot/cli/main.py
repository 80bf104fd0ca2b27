"""The ``pyg-oneshot`` command."""

import argparse
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from pyg_oneshot.cli.arguments import COMMANDS
from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.atomic import check_writable
from pyg_oneshot.io.output import format_for, printable
from pyg_oneshot.io.paths import expand_path
from pyg_oneshot.io.text import split_sheet

_INPUTS = ("graph", "entities", "examples", "heads", "pairs", "sentences", "concepts", "dev")
# Options whose values are labels, and how many each takes.
_LABELS = dict.fromkeys(("--example", "--wrong", "--pair"), 2)
_LABELS |= dict.fromkeys(("--head", "--tail", "--relation", "--type", "--head-type", "--name"), 1)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return the exit status: 2 for a user's mistake."""
    parser = _Parser(prog="pyg-oneshot", description="Learn a new relation from one example.")
    parser.add_argument("--version", action="version", version=version("pyg_oneshot"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        name, summary = command.__name__, command.__doc__ or ""
        command(own := commands.add_parser(name, help=summary, description=summary.capitalize()))
        own.set_defaults(command=name)
    _configure_logging()
    # By default these would end the process at once, and leave half-written files behind.
    ending = [s for s in signal.Signals if s.name in ("SIGTERM", "SIGHUP")]
    ending = [number for number in ending if signal.getsignal(number) == signal.SIG_DFL]
    for number in ending:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        args = parser.parse_args(_shielded(sys.argv[1:] if argv is None else argv))
        _check_outputs(args)
        # Library warnings are for developers, who get them with -W or PYTHONWARNINGS.
        with warnings.catch_warnings(action=None if sys.warnoptions else "ignore"):
            import_module(f"pyg_oneshot.cli.{args.command}").run(args)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except UnicodeEncodeError as error:  # An argument or a JSON escape gave a lone surrogate.
        print(f"pyg-oneshot: {shown(error.object)} is not valid Unicode text", file=sys.stderr)
        return 2
    except (InputError, OSError) as error:
        print(f"pyg-oneshot: {printable(str(error))}", file=sys.stderr)
        return 2
    except MemoryError:
        print("pyg-oneshot: out of memory", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        for number in ending:
            signal.signal(number, signal.SIG_DFL)
    return 0


def _configure_logging() -> None:
    """Print this package's messages on standard error, and of other libraries only the errors."""
    handler = logging.StreamHandler()
    handler.addFilter(
        lambda record: record.name.startswith("pyg_oneshot") or record.levelno >= logging.ERROR
    )
    logging.basicConfig(format="%(message)s", handlers=[handler])
    logging.getLogger("pyg_oneshot").setLevel(logging.INFO)


def _check_outputs(args: argparse.Namespace) -> None:
    """Refuse, before any work, a result that could not be written or would replace an input."""
    given = vars(args)
    results: list[str] = []
    for option in ("output", "html"):
        if given.get(option):
            path = expand_path(given[option])
            if path.is_dir() or not path.parent.is_dir():
                raise InputError(f"--{option} {path} is a folder, or in one that does not exist")
            # Another letter case or a link may name the same file.
            results.append(str(path.resolve()).casefold())
            is_input = path.is_file() and any(map(path.samefile, _input_files(given, "verdicts")))
            if is_input or len(set(results)) < len(results):
                raise InputError(f"--{option} {path} would replace a file that this command uses")
            check_writable(path)
    if "format" in given:
        args.format = args.format or format_for(args.output, args.default_format, args.triples)
    if (
        args.command == "review"
        and (path := expand_path(args.verdicts)).is_file()
        and any(map(path.samefile, _input_files(given)))
    ):
        raise InputError(f"--verdicts {path} is written to, and this command also reads it")


def _input_files(given: dict[str, Any], *further: str) -> list[Path]:
    """The files that a command reads: those named, those in its folders, and OpenKE's names."""
    named = [given[name] for name in (*_INPUTS, "model", *further) if given.get(name)]
    paths = [split_sheet(p)[0] for own in named for p in (own if isinstance(own, list) else [own])]
    files = [file for path in paths for file in (path.rglob("*") if path.is_dir() else [path])]
    files += [file for path in paths if "2id" in path.name for file in path.parent.glob("*2id.txt")]
    return [file for file in files if file.is_file()]


def _shielded(words: Sequence[str]) -> list[str]:
    """A label such as ``-ing`` gets a space, which hides it from argparse and is trimmed later."""
    shielded = list(words)
    for position, word in enumerate(words):
        for at in range(position + 1, min(position + 1 + _LABELS.get(word, 0), len(words))):
            if words[at].startswith("-") and not words[at].startswith("--"):
                shielded[at] = f" {words[at]}"
    return shielded
