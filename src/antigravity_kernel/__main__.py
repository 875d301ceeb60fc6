"""The `antigravity-kernel` command. Each subcommand is imported only when it runs."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from .errors import AgentError


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="antigravity-kernel", description="Google's Antigravity agent in a Jupyter notebook."
    )
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, text: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=text, description=text)

    add("doctor", "Check the harness, kernelspec, key, model, widgets and extension.")
    install = add("install", "Register this environment's kernel and extension with Jupyter.")
    where = install.add_mutually_exclusive_group()
    where.add_argument("--user", action="store_true", help="for this user (the default)")
    where.add_argument(
        "--sys-prefix",
        action="store_const",
        const=sys.prefix,
        dest="prefix",
        help="in this environment",
    )
    where.add_argument("--prefix", help="in the environment at this path")
    install.add_argument("--name", default="antigravity", help="the kernelspec's name")
    download = add("download", "Download a model to run on this machine.")
    download.add_argument(
        "model", nargs="?", help="local:HUB_ID; by default the configured local model, or `local`"
    )
    export = add("export", "Write a notebook or a script in which each prompt is ordinary cells.")
    export.add_argument("source", metavar="IN", type=Path, help="a notebook, saved with outputs")
    export.add_argument("target", metavar="OUT", type=Path, help="an .ipynb or a .py file")
    export.add_argument("--force", action="store_true", help="replace an OUT that is no export")
    add("acp", "Serve the Agent Client Protocol on standard input and output.")
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    given = parser().parse_args(arguments)
    try:
        match given.command:
            case "doctor":
                from .cli.doctor import doctor

                return 0 if doctor() else 1
            case "install":
                from .cli.install import install

                print(f"Installed the kernel {given.name} in {install(given.name, given.prefix)}")
            case "download":
                from .cli.download import download

                download(given.model)
            case "export":
                from .cli.export.command import export

                export(given.source, given.target, given.force)
            case "acp":
                from .acp import serve

                serve()
    except AgentError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
