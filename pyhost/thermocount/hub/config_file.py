"""Reads HUB.toml, and puts each mistake in one line."""

import difflib
import os
import re
import tomllib
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from thermocount.errors import UserError
from thermocount.hub.config import Config, Table

MAX_BYTES = 2_000_000
# The parser's time grows with the square of a dotted key's length.
_ENDLESS_KEY = re.compile(r"""(?:\. *+[\w"'-]++ *+){100}""")
_OUTPUT_TYPES = '"mqtt", "orion", "snap4city" or "webhook"'
_COMPLAINTS = {
    "list_type": "must be a list. For a table, write [[double brackets]]",
    "tuple_type": "must be a list of numbers in [brackets]",
    "string_type": 'must be text in "quotes"',
    "path_type": 'must be a path in "quotes"',
    "string_pattern_mismatch": "has characters that NGSI does not allow there, or is too long",
    "union_tag_invalid": f"needs a type of {_OUTPUT_TYPES}",
    "union_tag_not_found": f"needs a type of {_OUTPUT_TYPES}",
    **dict.fromkeys(("model_type", "model_attributes_type"), "must be a table of keys"),
    **dict.fromkeys(("int_parsing", "int_type", "int_from_float"), "must be a whole number"),
    **dict.fromkeys(("float_parsing", "float_type"), "must be a number"),
    **dict.fromkeys(("bool_parsing", "bool_type"), "must be true or false"),
}


def demonstration() -> Config:
    """The hub of `serve` with no file."""
    tables = {"streams": [{"id": "simulated", "name": "Simulated square", "source": "simulated"}]}
    return Config.model_validate(tables, context={"folder": platformdirs.user_data_path("thermocount") / "simulated"})


def load_config(path: Path) -> Config:
    try:
        return Config.model_validate(_with_variables(_tables(path)), context={"folder": path.absolute().parent})
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise UserError(f"{path}: {_in_words(first)}") from None
    except RecursionError:
        raise UserError(f"{path}: lists or tables are nested too deeply.") from None
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None


def _tables(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is over {MAX_BYTES // 10**6} MB.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text. Save it with the encoding UTF-8.") from None
    if _ENDLESS_KEY.search(text):
        raise ValueError("a key is nested too deeply.")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{error}.{_advice(text, str(error))}") from None


def _advice(text: str, error: str) -> str:
    number = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(number[1]) - 1 if number else -1]
    if re.search("[\u201c\u201d\u2018\u2019]", line):
        return ' Use straight quotes ("), not curly ones.'
    if "\u00a0" in line:
        return " The line has a no-break space, as pasted text does. Type its spaces again."
    if "\\" in line:
        return " Put a value with backslashes in 'single quotes'."
    if re.search(r"=\s*\d+,\d", line):
        return " Write decimals with a point."
    if error.startswith("Invalid value"):
        return ' Text needs "quotes", and true and false are in lower case.'
    return " A table that comes more than once needs [[double brackets]]." if "twice" in error else ""


def _with_variables(value: Any) -> Any:
    """Replaces ${NAME} from the environment, so that secrets can stay out of the file."""
    if isinstance(value, dict):
        return {key: _with_variables(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_variables(item) for item in value]
    return re.sub(r"\$\{([A-Za-z_]\w*)\}", _variable, value) if isinstance(value, str) else value


def _variable(found: re.Match[str]) -> str:
    if found[1] not in os.environ:
        raise ValueError(f"the environment variable {found[1]} is not set.")
    return os.environ[found[1]]


def _in_words(error: ErrorDetails) -> str:
    steps = list(error["loc"])
    if steps[:1] == ["outputs"]:
        del steps[2:3]  # The output's type, which is no key.
    if error["type"] == "extra_forbidden":
        key = str(steps.pop())
        return f"{_path(steps)} has an unknown key {_quoted(key)}.{_suggestion(key)}"
    if error["type"] == "missing":
        key = str(steps.pop())
        return f"{_path(steps)} " + ("has too few numbers." if key.isdecimal() else f'needs the key "{key}".')
    plain = re.sub(r"^(Value error, |\w+ (?=should))", "", error["msg"]).rstrip(".")
    return f"{_path(steps)} {_COMPLAINTS.get(error['type'], plain.replace(' after validation', ''))}."


def _path(steps: list[str | int]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".") or "the file"


def _quoted(key: str) -> str:
    return '"' + key[:60].encode("unicode_escape").decode() + '"'


def _keys(table: type[Table]) -> set[str]:
    return set(table.model_fields).union(*map(_keys, table.__subclasses__()))


def _suggestion(key: str) -> str:
    if key in Config.model_fields:
        return " It belongs at the top of the file, above the first [table]."
    keys = sorted(_keys(Table))
    near = [] if key in keys else difflib.get_close_matches(key.lower(), keys, n=1, cutoff=0.7)
    return f' Did you mean "{near[0]}"?' if near else ""
