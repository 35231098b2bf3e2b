"""The command line. Each command is a module that is imported only when it runs."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from engine import EngineError, Options, jit
from engine.options import BELIEFS, GRAPHS, METHODS
from meugui.cli.terminal import plain_output

COMMANDS = {
    "solve": "find the best strategy",
    "analyze": "solve, then measure the risk and the value of information",
    "report": "write a report for a client, as PDF, HTML or an Excel workbook",
    "convert": "save a model in another format",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"meugui: {message}\n")


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # the process is ours
        jit.start_uncompiled()
    words = list(sys.argv[1:] if argv is None else argv)
    with plain_output():
        return _run(words)


def _run(words: list[str]) -> int:
    try:
        if not words or words[0] not in COMMANDS:
            return _open_window(words)
        arguments = _command_parser(words[0]).parse_args(words[1:])
        importlib.import_module(f"{__name__}.{words[0]}").run(arguments)
        sys.stdout.flush()
        for notice in arguments.notices:
            print(f"Note: {notice}", file=sys.stderr)
    except EngineError as error:
        print(f"meugui: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("meugui: The computer ran out of memory.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or it fails again at exit
        if not isinstance(error, BrokenPipeError):  # as in `meugui solve … | head`
            print(f"meugui: {error}", file=sys.stderr)
            return 2
    return 0


def _open_window(words: list[str]) -> int:
    listing = "\n".join(f"  {name:<10}{purpose}" for name, purpose in COMMANDS.items())
    parser = _Parser(
        prog="meugui",
        usage="meugui [FILE]\n       meugui COMMAND [--help] ...",
        description="Draw, solve and analyse influence diagrams.",
        epilog=f"commands:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="open it in the window")
    parser.add_argument("--version", action="store_true", help="print the version")
    arguments, extra = parser.parse_known_args(words)
    if extra:
        parser.error(f"unknown command “{words[0]}”. Choose from: {', '.join(COMMANDS)}.")
    if arguments.version:
        from importlib.metadata import version

        print("meugui", version("meugui"))
        return 0
    from meugui.app import run

    return run(arguments.file)


def _command_parser(command: str) -> argparse.ArgumentParser:
    purpose = COMMANDS[command]
    parser = _Parser(prog=f"meugui {command}", description=f"{purpose[0].upper()}{purpose[1:]}.")
    parser.add_argument("file", type=Path, metavar="FILE", help="a model in any readable format")
    if command in ("report", "convert"):
        parser.add_argument(
            "output", type=Path, metavar="OUT", help="its extension sets the format"
        )
    else:
        parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--scenario", metavar="NAME", help="use that scenario’s parameter values")
    parser.add_argument("--recall", choices=("perfect", "limited"), help="instead of the file's")
    parser.add_argument(
        "--order",
        metavar="A,B",
        help="take these decisions in this order, where the arcs leave it open",
    )
    parser.add_argument(
        "--evidence",
        action="append",
        default=[],
        metavar="NODE=STATE",
        help="observe a chance node or fix a decision; NODE=0.2:0.8 gives each state a likelihood; "
        "may be repeated",
    )
    parser.add_argument(
        "--inputs", type=Path, metavar="BOOK.xlsx", help="take the parameters and series from it"
    )
    if command == "report":
        _add_report_options(parser)
    if command == "solve":
        parser.add_argument(
            "--groups",
            action="store_true",
            help="list the groups of decisions that cannot be jointly improved",
        )
    if command != "convert":
        for role in ("cost", "effect"):
            parser.add_argument(
                f"--{role}", metavar="CRITERION", help=f"the {role} of the frontier"
            )
        _add_solver_options(parser)
    if command in ("analyze", "report"):
        parser.add_argument(
            "--against", type=Path, metavar="OLD", help="compare the answer with that model’s"
        )
        _add_draw_options(parser)
    return parser


def _add_report_options(parser: argparse.ArgumentParser) -> None:
    from meugui.report.request import section_names

    group = parser.add_argument_group("report", f"sections: {', '.join(section_names())}")
    for name, purpose in (("sections", "only these"), ("without", "all but these")):
        group.add_argument(f"--{name}", action="append", default=[], metavar="A,B", help=purpose)
    group.add_argument("--full", action="store_true", help="with every chart and table")
    for name in ("title", "author", "client"):
        group.add_argument(f"--{name}", default="", metavar="TEXT", help="for the first page")


def _add_draw_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for a model whose parameters have distributions")
    group.add_argument("--draws", type=int, metavar="N", help="how many to make (default: 10000)")
    group.add_argument(
        "--willingness-to-pay",
        type=float,
        metavar="PRICE",
        help="the price of the effect in the draws, instead of the model's",
    )
    group.add_argument(
        "--evppi",
        action="append",
        default=[],
        metavar="A,B",
        help="also value learning these parameters or groups together; may be repeated",
    )
    group.add_argument("--draws-csv", type=Path, metavar="FILE", help="write every draw to it")


def _add_solver_options(parser: argparse.ArgumentParser) -> None:
    defaults = Options()
    usual, advanced = (parser.add_argument_group(title) for title in ("solver", "advanced"))
    for group, name, values, purpose in (
        (usual, "method", METHODS, "how to search"),
        (usual, "graph", GRAPHS, "the kind of junction graph"),
        (usual, "time_limit", "SECONDS", "when to stop with the best strategy so far"),
        (usual, "seed", "N", "of the random starts, the samples and the draws"),
        (advanced, "epsilon", "EPS", "the temperature of meu-bp, from 0 to 1"),
        (advanced, "damping", "SHARE", "of the old message, kept around loops"),
        (advanced, "tolerance", "CHANGE", "below which a sweep has converged"),
        (advanced, "max_sweeps", "N", "for each start of a named method"),
        (advanced, "restarts", "N", "further random starts of a named method"),
        (advanced, "cluster_budget", "ENTRIES", "in a cluster of a loopy graph"),
        (advanced, "memory_limit", "MB", "for messages and bounds"),
        (advanced, "beliefs", BELIEFS, "how the marginals are found"),
    ):
        default = getattr(defaults, name)
        group.add_argument(
            "--" + name.replace("_", "-"),
            type=type(default),
            default=default,
            choices=None if isinstance(values, str) else values,
            metavar=values if isinstance(values, str) else None,
            help=f"{purpose} (default: %(default)s)",
        )
