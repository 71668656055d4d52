"""The `capsweep` command: finds the subcommand and turns its outcome into an exit status."""

import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

import click

from ..errors import InputError
from ..messages import say
from .output import spell_out_missing_characters
from .repeats import with_repeats_joined

FAILED, _BAD_INPUT, INTERRUPTED = 1, 2, 130

# Each is a module of this package that defines `command`.
COMMANDS = (
    "run",
    "status",
    "capacity",
    "plot",
    "scaling",
    "theory",
    "solve",
    "draw",
    "export",
    "merge",
    "reproduce",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return import_module(f"{__package__}.{cmd_name}").command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            arguments = with_repeats_joined(click.Context(command, ctx, name), arguments)
        return name, command, arguments


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="capsweep")
def capsweep() -> None:
    """Measure the storage capacity of networks with discrete weights by exact enumeration."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    spell_out_missing_characters()
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            return capsweep.main(arguments, prog_name="capsweep", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message(), err=True)
        return _BAD_INPUT
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "capsweep"
        return report(f"{error.format_message()} See '{command} --help'.", _BAD_INPUT)
    except InputError as error:
        return report(str(error), _BAD_INPUT)
    except SystemExit as stop:  # From SIGTERM, or from click for a closed pipe.
        return int(stop.code or 0)
    except click.Abort:
        return report("interrupted", INTERRUPTED)
    except OSError as error:
        return report(str(error), FAILED)


def report(message: str, status: int) -> int:
    """Say in one line why a command ends with this status."""
    say(message)
    return status


def entry_point() -> None:
    status = main()
    try:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
    except OSError:
        os._exit(status)  # Python would try again as it exits, and make the status 120.
    if status:
        os._exit(status)  # All is saved, and Python would wait for a thread in the compiler.
