"""The names themselves: signatures, commands and flags."""

import inspect
import re
from importlib.metadata import version

from .cases import add, case

SIGNATURE, FLAGS = "signature", "flags"


def signature(function):
    """More may be accepted, but nothing more required."""
    parameters = inspect.signature(function).parameters.values()
    named = [it for it in parameters if it.kind in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY)]
    positional = [it for it in parameters if it.kind <= it.VAR_POSITIONAL]
    return {
        "positions": {index: it.name for index, it in enumerate(positional)},
        "required": [it.name for it in named if it.default is it.empty],
        "defaults": {it.name: it.default for it in named if it.default is not it.empty},
    }


def flags(command):
    def read(text):
        spellings = re.findall(r"^  (-[-\w]+(?:(?:,| /) -[-\w]+)*)", text, re.MULTILINE)
        return dict.fromkeys(re.findall(r"-[-\w]+", " ".join(spellings)), True)

    return command("--help", read=read)


def add_interfaces(subjects):
    for subject in subjects:
        if subject.startswith("$"):
            add(subject, FLAGS, flags)
        elif subject not in ("capsweep.__version__", "replica.UnstableWarning"):
            add(subject, SIGNATURE, signature)


@case("capsweep.__version__")
def is_the_installed_version(found):
    return found == version("capsweep")


@case("$")
def without_a_command(command):
    return {
        "flags": flags(command),
        "version": command("--version", read=lambda text: version("capsweep") in text),
        "nothing": command(),
        "unknown": command("frobnicate"),
    }
