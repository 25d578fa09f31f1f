"""Writes a program as one C99 file that needs only the standard library, for one pattern at a time."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from nnsim.core.arrays import Array
from nnsim.formats.export.program import ELEMENTWISE, TESTS, Operation, Program, Value, Window
from nnsim.formats.files import writing

_TYPES: dict[Any, str] = {np.float32: "float", np.float64: "double", bool: "int", object: "char *", np.int64: "int"}
_SAME_TEXT = """
#ifndef NNSIM_SAME_TEXT
#define NNSIM_SAME_TEXT
/* Letter case does not count, and NULL is the empty text. */
static int same_text(const char *a, const char *b) {
    for (a = a ? a : ""; *a && tolower((unsigned char)*a) == tolower((unsigned char)*b); a++) b++;
    return !*a && !*b;
}
#endif"""
_MOST_ON_STACK = 32_000  # values; a thread's stack may be as small as 512 KB


def _identifier(text: str, fallback: str) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")
    return name if name[:1].isalpha() else f"{fallback}_{name}".rstrip("_")


def _literal(value: Any) -> str:
    """Users' text goes nowhere but into these, with all but the plainest characters escaped."""
    if isinstance(value, str):
        return (
            '"'
            + "".join(
                chr(b) if re.fullmatch(r"[ \w.,=<>+-]", chr(b), re.ASCII) else f"\\{b:03o}" for b in value.encode()
            )
            + '"'
        )
    return (
        str(int(value)) if isinstance(value, np.bool_) else str(value) + ("f" if isinstance(value, np.float32) else "")
    )


def _table(name: str, values: Array, dtype: Any, storage: str = "static ") -> str:
    texts = list(map(_literal, values))
    body = ",\n        ".join(", ".join(texts[start : start + 8]) for start in range(0, len(texts), 8))
    return f"{storage}const {_TYPES[dtype]} {name}[] = {{{body}}};"


def _window_loops(name: str, source: str, window: Window) -> Iterator[str]:
    """Over the result's map, row and column, and within them over the window."""
    sliding, (channels, height, width), (n_maps, rows, columns) = window.sliding, window.source, window.result
    (wide, tall), (across, down), result = sliding.size, sliding.padding, f"{name}[(m * {rows} + y) * {columns} + x]"
    cell = f"{source}[({'c' if sliding.has_kernels else 'm'} * {height} + row) * {width} + column]"
    if window.kernels is not None:
        yield _table(f"{name}_kernels", window.kernels.ravel(), np.float32)
    yield f"for (int m = 0; m < {n_maps}; m++) for (int y = 0; y < {rows}; y++) for (int x = 0; x < {columns}; x++)"
    inner = f"for (int c = 0; c < {channels}; c++) " if sliding.has_kernels else ""
    yield f"    {inner}for (int j = 0; j < {tall}; j++) for (int i = 0; i < {wide}; i++) {{"
    yield f"        int row = y * {sliding.stride} + j - {down}, column = x * {sliding.stride} + i - {across};"
    if across or down:
        yield f"        if (row < 0 || row >= {height} || column < 0 || column >= {width}) continue;"
    yield (
        "        "
        + {
            "convolution": f"{result} += {name}_kernels[((m * {channels} + c) * {tall} + j) * {wide} + i] * {cell};",
            "max": f"if (i + j == 0 || {cell} > {result}) {result} = {cell};",
            "average": f"{result} += {cell} / {wide * tall};",
        }[sliding.kind]
    )
    yield "    }"


def _statements(step: Operation, on_stack: bool) -> Iterator[str]:
    kind, value, operands, data = step
    name, each, first = value.name, f"for (int i = 0; i < {value.width}; i++)", operands[0].name if operands else ""

    def at(operand: Value) -> str:
        return f"{operand.name}[{'i' if operand.width > 1 else 0}]"

    if kind == "constant":
        yield _table(name, data, value.dtype)
        return
    array = f"{_TYPES[value.dtype]} {name}[{value.width}]"
    yield f"{array} = {{0}};" if on_stack else f"static _Thread_local {array}; memset({name}, 0, sizeof {name});"
    if kind == "cast":
        yield f"{each} {name}[i] = ({_TYPES[value.dtype]}){first}[i];"
    elif kind == "take":
        yield from (_table(f"{name}_from", data, np.int64), f"{each} {name}[i] = {first}[{name}_from[i]];")
    elif kind == "join":
        starts = np.cumsum([0, *(part.width for part in operands)])
        yield from (
            f"memcpy({name} + {start}, {a.name}, {a.width} * sizeof *{name});"
            for start, a in zip(starts, operands, strict=False)
        )
    elif kind == "product":
        targets, sources = np.nonzero(data.T)
        yield _table(f"{name}_start", targets.searchsorted(np.arange(value.width + 1)), np.int64)
        yield _table(f"{name}_from", np.append(sources, 0), np.int64)
        yield _table(f"{name}_weight", np.append(data[sources, targets], data.dtype.type(0)), value.dtype)
        yield f"{each} for (int k = {name}_start[i]; k < {name}_start[i + 1]; k++)"
        yield f"    {name}[i] += {name}_weight[k] * {first}[{name}_from[k]];"
    elif kind == "window":
        yield from _window_loops(name, first, data)
    elif kind in ("sum", "max", "argmax"):
        yield (
            f"for (int i = 0; i < {operands[0].width}; i++) "
            + {
                "sum": f"*{name} += {first}[i];",
                "max": f"if (!i || {first}[i] > *{name}) *{name} = {first}[i];",
                "argmax": f"if ({first}[i] > {first}[(int)*{name}]) *{name} = i;",
            }[kind]
        )
    else:
        spelling = "same_text({}, {})" if operands[0].dtype is object else (ELEMENTWISE | TESTS)[kind][1]
        yield f"{each} {name}[i] = {spelling.format(*map(at, operands))};"


def _lines(program: Program) -> Iterator[str]:
    prefix, inputs = _identifier(program.name, "network"), [step for step in program.steps if step.kind == "input"]
    ((title, result),), is_table = program.outputs.items(), inputs[0].result.dtype is not np.float32
    yield (
        f"/* Exported by nnsim. Call {prefix}_predict, from any thread. Link with -lm where the system asks for it. */"
    )
    yield "\n".join(f"#include <{header}.h>" for header in ("ctype", "math", "string"))
    yield f"\n#define {prefix.upper()}_OUTPUTS {result.width}"
    yield _table(f"{prefix}_output_names", np.array(program.labels["output_names"], object), object, "")
    if is_table:
        fields = [f"c{number}_{_identifier(step.data, 'column')}" for number, step in enumerate(inputs, 1)]
        yield "\n/* A gap is NAN, or NULL for text. A date is the days since 1970. */\ntypedef struct {"
        yield from (
            f"    {'const char *' if step.result.dtype is object else 'double '}{name};"
            for step, name in zip(inputs, fields, strict=True)
        )
        yield f"}} {prefix}_row;" + (f"\n{_SAME_TEXT}" if any(step.result.dtype is object for step in inputs) else "")
        given, origins = f"const {prefix}_row *row", [f"&row->{name}" for name in fields]
    else:
        yield f"#define {prefix.upper()}_INPUTS {inputs[0].result.width}"
        given, origins = f"const float inputs[{prefix.upper()}_INPUTS]", ["inputs"]
    yield f"\nvoid {prefix}_predict({given}, {_TYPES[result.dtype]} {title}[{prefix.upper()}_OUTPUTS]) {{"
    for step, origin in zip(inputs, origins, strict=True):
        pointer = "const *" if step.result.dtype is object else "*"
        yield (f"    const {_TYPES[step.result.dtype]} {pointer}{step.result.name} = {origin};")
    on_stack = sum(step.result.width for step in program.steps if step.kind != "constant") <= _MOST_ON_STACK
    yield from (f"    {line}" for step in program.steps if step.kind != "input" for line in _statements(step, on_stack))
    yield f"    memcpy({title}, {result.name}, sizeof {result.name});\n}}"


def write_c(program: Program, path: Path) -> None:
    with writing(path) as file:
        file.writelines(f"{line}\n" for line in _lines(program))
