"""Options that are given more than once. Left alone, click would keep only the last value."""

import click


def with_repeats_joined(context: click.Context, arguments: list[str]) -> list[str]:
    """A command's arguments, in which repeats of a LIST add up. Other values must not differ."""
    options = [
        option
        for option in context.command.params
        if isinstance(option, click.Option) and not option.is_flag
    ]
    joined = []
    for option, values in zip(options, _values_of(options, arguments), strict=True):
        if option.multiple or len(set(values)) < 2:
            continue
        flag = option.opts[0]
        if option.metavar != "LIST":
            raise click.UsageError(
                f"{flag} takes one value, and was given {' and '.join(values)}: keep one.", context
            )
        joined += [flag, ",".join(value.strip(" []") for value in values)]
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return [*arguments[:end], *joined, *arguments[end:]]


def _values_of(options: list[click.Option], arguments: list[str]) -> list[tuple[str, ...]]:
    """Every value that each option is given. Mistakes are left for the command to find."""
    gatherers: list[click.Parameter] = [
        click.Option([*option.opts, str(option.name)], multiple=True) for option in options
    ]
    given = click.Command(None, params=gatherers, add_help_option=False).make_context(
        None, list(arguments), ignore_unknown_options=True, resilient_parsing=True
    )
    return [given.params.get(str(option.name)) or () for option in options]
