"""The list of commands, and the rule that `sandbox WORLD` means `sandbox view WORLD`."""

import shlex
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from sandbox.cli import attach, live, replay
from sandbox.cli.check import check
from sandbox.cli.run import run
from sandbox.cli.sweep import sweep
from sandbox.cli.workspace import list_worlds, new
from sandbox.errors import InputError, did_you_mean


class ViewByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        own_options = {name for option in self.get_params(ctx) for name in option.opts}
        if not args:
            args = [] if ctx.resilient_parsing else ["view"]
        elif args[0] not in self.commands and args[0] not in own_options:
            if not ctx.resilient_parsing:
                self._refuse_a_misspelt_command(args[0])
                _refuse_ticks_without_run(args)
            args = ["view", *args]
        return super().parse_args(ctx, args)

    def shell_complete(self, ctx: Any, incomplete: str) -> list[Any]:
        commands = super().shell_complete(ctx, incomplete)
        world = self.commands["view"].params[0]
        return commands + world.shell_complete(ctx, incomplete)

    def _refuse_a_misspelt_command(self, word: str) -> None:
        swapped = (name for name in self.commands if sorted(name) == sorted(word))
        hint = did_you_mean(next(swapped, word), [*self.commands, "--help", "--version"])
        if hint and word.isalpha():
            from sandbox.formats.workspace import find_world

            try:
                find_world(word)
            except InputError:
                raise InputError(f"there is no command or world called {word!r}{hint}") from None


def _refuse_ticks_without_run(args: list[str]) -> None:
    if any(each.partition("=")[0] == "--ticks" for each in args):
        raise InputError(f"--ticks is for a headless run: sandbox run {shlex.join(args)}")


app = typer.Typer(
    cls=ViewByDefault,
    subcommand_metavar="[WORLD | COMMAND ...]",
    context_settings={"help_option_names": ["-h", "--help"]},
    rich_markup_mode=None,  # help quotes TOML, whose brackets are not markup
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"sandbox {version('sandbox')}")
        raise typer.Exit


@app.callback()
def _sandbox(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """A live-coding sandbox for agent worlds.

    `sandbox runaway` opens that world in the live view; `sandbox list` shows the others.
    """


for _command in (live.view, live.repl, attach.attach, attach.send, replay.replay, run, sweep):
    app.command()(_command)
app.command("list")(list_worlds)
app.command()(new)
app.command()(check)
