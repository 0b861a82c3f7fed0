"""Invoke's parser, with help and refusals in the words of a program rather than of a task runner."""

import difflib
import inspect
import re
import textwrap
from collections.abc import Iterable

from invoke import Exit, ParseError, Program
from invoke.parser import Argument, ParserContext


class CommandLine(Program):
    def normalize_argv(self, argv: list[str] | None) -> None:
        super().normalize_argv(argv)
        # Invoke would take --help for the value of a command's positional argument.
        if self.argv[2:] and self.argv[1] in (self.namespace or ()) and {"-h", "--help"} & set(self.argv):
            self.argv = [self.argv[0], "--help", self.argv[1]]

    def parse_tasks(self) -> None:
        try:
            super().parse_tasks()
        except ValueError as error:
            kind = "a whole number" if "int()" in str(error) else "a number"
            raise Exit(f"An option needs {kind}, not {str(error).partition(': ')[2]}.") from error
        except ParseError as error:
            raise Exit(self._in_words(str(error), error.context)) from error
        # Invoke's own options, such as --dry, would be accepted after any command and do nothing.
        for flag, argument in self.core_via_tasks.flags.items():
            if argument.got_value and self.tasks and flag != "--help":
                raise Exit(_no_option(self.tasks[0], flag))

    def print_help(self) -> None:
        """Without Invoke's own options, which are about running shell commands."""
        print("Usage: thermocount COMMAND [OPTIONS]; thermocount COMMAND --help lists a command's options.\n")
        self.list_tasks()

    def print_task_help(self, name: str) -> None:
        command = self.parser.contexts[name]
        rows = [(str(argument.name).upper(), argument.help) for argument in _positional(command)]
        for flag, argument in command.flags.items():
            if argument not in _positional(command):
                rows.append((f"{flag} VALUE" if argument.takes_value else flag, argument.help))
        print(f"Usage: {_usage(command)}\n\n{textwrap.fill(inspect.getdoc(self.collection[name]) or '', 79)}\n")
        if rows:
            self.print_columns(rows)

    def _in_words(self, error: str, command: ParserContext | None) -> str:
        unknown = re.fullmatch(r"No idea what .(.*). is!", error, re.DOTALL)
        if not (command and command.name):
            if not unknown:
                return error
            advice = _nearest(unknown[1], self.collection.task_names) or "thermocount --help lists them."
            return f'There is no command "{unknown[1]}". {advice}'
        if unknown:
            # An unknown option can have been taken for the positional argument.
            words = [*(str(argument.value) for argument in _positional(command)), unknown[1]]
            if flag := next((word for word in words if word.startswith("-")), None):
                return _no_option(command, flag)
            return f'"{unknown[1]}" is one argument too many. Usage: {_usage(command)}'
        if command.missing_positional_args:
            return f"An argument is missing. Usage: {_usage(command)}"
        if without_value := re.fullmatch(r"Flag <Argument: ([\w-]+).* needed value .*", error):
            return f"--{without_value[1].replace('_', '-')} needs a value."
        return error


def _positional(command: ParserContext) -> list[Argument]:
    """Invoke also counts the options that can be repeated, though it never fills them by position."""
    return [argument for argument in command.positional_args if argument.kind is not list]


def _usage(command: ParserContext) -> str:
    positional = (str(argument.name).upper() for argument in _positional(command))
    return " ".join(["thermocount", str(command.name), *positional, *(["[OPTIONS]"] if command.flags else [])])


def _no_option(command: ParserContext, flag: str) -> str:
    advice = _nearest(flag, command.flags) or f"thermocount {command.name} --help lists them."
    return f"{command.name} has no option {flag}. {advice}"


def _nearest(word: str, known: Iterable[str]) -> str | None:
    near = difflib.get_close_matches(word.lower(), list(known), n=1, cutoff=0.75)
    return f"Did you mean {near[0]}?" if near else None
