"""The part of a check that runs beside the student's code: call a function and report on it."""

import builtins
import contextlib
import copy
import io
import re
import traceback
import types
import warnings
from typing import Any

from grader.check.values import plain, types_of
from grader.check.wording import describe

# Has "value" with "types", "missing", or "error" with "exception", "line" and "stopped". It also
# has "uses", and "printed" unless the error is that the answer was "not called" at all.
Outcome = dict[str, Any]
LIBRARIES = {"np": "NumPy", "pd": "pandas", "stats": "SciPy's statistics"}  # by their usual names


class Stopped(KeyboardInterrupt):
    """The check has stopped an answer. As with an interrupt, `except Exception` lets it pass."""


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(0, 1000 - self.tell())])
        return len(text)


def call_each(
    namespace: dict[str, Any], name: str, inputs: list[list[Any]], copies: bool = False
) -> list[Outcome]:
    """The outcome of each call, up to the first that has to be interrupted.

    An answer may change its arguments, so it gets copies, unless the inputs are `copies` already.
    """
    outcomes, uses = [], sorted(_uses(namespace.get(name), namespace))
    with warnings.catch_warnings(action="ignore"):
        for args in inputs:
            outcome = _call(namespace, name, args if copies else copy.deepcopy(args))
            outcomes.append(outcome | {"uses": uses})
            if outcome.get("stopped"):
                break
    return outcomes


def _call(namespace: dict[str, Any], name: str, args: list[Any]) -> Outcome:
    function = namespace.get(name)
    if function is None and not (args and name in namespace):
        return {"missing": "undefined"}
    if args and not callable(function):
        return {"error": overwritten(name, function), "not called": True}
    printed = _Printed()
    outcome: Outcome
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        try:
            outcome = result_of(function, args)
        except BaseException as error:  # exit() and an interrupt are findings too
            outcome = _failure(error, namespace, name)
    return outcome | {"printed": printed.getvalue()}


def result_of(answer: Any, args: list[Any]) -> Outcome:
    """An answer that cannot be called is a variable that is handed in, and its own result."""
    result = answer(*args) if callable(answer) else answer
    return {"value": plain(result), "types": types_of(result)}


def overwritten(name: str, value: Any) -> str:
    return (
        f"`{name}` is no longer your function: a line such as `{name} = …` has overwritten it with "
        f"{describe(plain(value), types_of(value))}. Give that variable another name, then run "
        "the answer cell again."
    )


def _failure(error: BaseException, namespace: dict[str, Any], name: str) -> Outcome:
    steps = traceback.walk_tb(error.__traceback__)
    own = [(frame, line) for frame, line in steps if frame.f_globals is namespace]
    if isinstance(error, NotImplementedError) and own and own[-1][0].f_code.co_name == name:
        return {"missing": "stub"}
    last = traceback.StackSummary.extract(iter(own[-1:]))
    line = (last[0].line or "")[:200] if last else ""
    text = str(error) if isinstance(error, Stopped) else f"{type(error).__name__}: {error}"
    text = text.removesuffix(": ")[:500]
    if isinstance(error, MemoryError):
        text += ". Is an endless loop filling a list?"
    is_misuse = own and isinstance(error, TypeError | AttributeError | UnboundLocalError)
    if hidden := is_misuse and _hidden_name(error, own[-1][0], line):
        text = f"{text}. {hidden}"
    stopped = isinstance(error, KeyboardInterrupt)
    return {"error": text, "exception": error, "line": line, "stopped": stopped}


def _hidden_name(error: BaseException, frame: types.FrameType, line: str) -> str:
    """Advice, if the line failed because a variable has taken a function's or a library's name."""
    variables = {**frame.f_globals, **frame.f_locals}
    for name, use in re.findall(r"(?<![\w.])(\w+)([(.])", line):
        value = variables.get(name)
        if use == ".":
            is_variable = name in variables and not isinstance(value, types.ModuleType)
            is_hidden = isinstance(error, AttributeError) and name in LIBRARIES and is_variable
        elif isinstance(error, UnboundLocalError):
            is_hidden = f"'{name}'" in str(error)
        else:
            was_function = hasattr(builtins, name) or name not in frame.f_locals
            is_variable = name in variables and not callable(value)
            is_hidden = "not callable" in str(error) and was_function and is_variable
        if is_hidden:
            is_local = name in frame.f_code.co_varnames
            return (
                f"Your variable `{name}` hides {LIBRARIES.get(name, 'the function of that name')}. "
                f"Rename it{'' if is_local else ', then restart the kernel and run all cells'}."
            )
    return ""


def _uses(function: Any, namespace: dict[str, Any]) -> set[str]:
    """The notebook's functions that this one names, directly or through helpers."""
    found: set[str] = set()
    codes = [function.__code__] if isinstance(function, types.FunctionType) else []
    while codes:
        code = codes.pop()
        codes += [inner for inner in code.co_consts if isinstance(inner, types.CodeType)]
        for name in set(code.co_names) - found:
            other = namespace.get(name)
            if isinstance(other, types.FunctionType) and other.__globals__ is namespace:
                found.add(name)
                codes.append(other.__code__)
    return found
