"""Turns each node of a script's tree into a function, and runs them. The tree is walked only once, for speed."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from enum import Enum
from typing import Any

from lark import Token, Tree
from lark.visitors import Interpreter

from nnsim.batch import values
from nnsim.batch.calls import CALLS, Calls, Exit, checked
from nnsim.batch.log import Log
from nnsim.batch.shell import run_command
from nnsim.batch.simulator import SYSTEM_VARIABLES
from nnsim.batch.syntax import ScriptError, parse
from nnsim.batch.values import Value
from nnsim.errors import NnsimError, collect_warnings

_SIGNALS = [
    getattr(signal, name) for name in ("SIGHUP", "SIGINT", "SIGQUIT", "SIGALRM", "SIGTERM") if hasattr(signal, name)
]


class _Jump(Enum):
    BREAK = "break"
    CONTINUE = "continue"


Expression = Callable[[], Any]
Statement = Callable[[], _Jump | None]


class _Compiler(Interpreter[Token, Any]):
    """Each method takes the node that the grammar calls by its name."""

    def __init__(self, calls: Calls, log: Log) -> None:
        self._calls, self._variables, self._log = calls, calls.variables, log
        self._depth = 0  # of loops

    def constant(self, node: Tree[Token]) -> Expression:
        word = str(node.children[0])
        value = word[1:-1] if word.startswith('"') else values.typed(word)
        return lambda: value

    def variable(self, node: Tree[Token]) -> Expression:
        name, variables = str(node.children[0]), self._variables
        variables.setdefault(name, None)
        return lambda: variables[name]

    def unary(self, node: Any) -> Expression:
        symbol, operand = str(node.children[0]), self.visit(node.children[1])
        function, kinds = values.UNARY[symbol]

        def run() -> Any:
            if type(value := operand()) not in kinds:
                raise values.misfit(symbol, value)
            try:
                return function(value)
            except ValueError:
                raise values.undefined(symbol, value) from None

        return run

    def binary(self, node: Any) -> Expression:
        left, symbol, right = self.visit(node.children[0]), str(node.children[1]), self.visit(node.children[2])
        function, pairs = values.BINARY[symbol]

        def run() -> Any:
            a, b = left(), right()
            if (type(a), type(b)) not in pairs:
                raise values.misfit(symbol, a, b)
            try:
                return function(a, b)
            except ArithmeticError, ValueError:
                raise values.undefined(symbol, a, b) from None

        return run

    def block(self, node: Any) -> Statement:
        statements: list[Statement] = self.visit_children(node)

        def run() -> _Jump | None:
            for statement in statements:
                if jump := statement():
                    return jump
            return None

        return statements[0] if len(statements) == 1 else run

    def _assignable(self, name: Token) -> str:
        if name in SYSTEM_VARIABLES or name in CALLS:
            raise ScriptError(name.line or 1, f"{name} belongs to batchman, and cannot be assigned. Use another name.")
        return str(name)

    def assign(self, node: Any) -> Statement:
        name, expression = self._assignable(node.children[0]), self.visit(node.children[1])
        variables, log, line = self._variables, self._log, node.children[0].line

        def run() -> None:
            log.line = line
            variables[name] = expression()

        return run

    def _condition(self, word: Token, node: Tree[Token]) -> Expression:
        expression, log, line = self.visit(node), self._log, word.line or 1

        def run() -> bool:
            log.line = line
            if type(value := expression()) is not bool:
                raise NnsimError(f"'{word}' needs a truth value, not {values.kind_of(value)}. Compare it, as in x > 0.")
            return value

        return run

    def branch(self, node: Any) -> Statement:
        condition, (first, *second) = self._condition(*node.children[:2]), map(self.visit, node.children[2:])
        if second:
            return lambda: first() if condition() else second[0]()
        return lambda: first() if condition() else None

    def _body(self, node: Tree[Token]) -> Statement:
        self._depth += 1
        body: Statement = self.visit(node)
        self._depth -= 1
        return body

    def loop(self, node: Any) -> Statement:
        condition, body = self._condition(*node.children[:2]), self._body(node.children[2])

        def run() -> None:
            while condition():
                if body() is _Jump.BREAK:
                    break

        return run

    def repeat(self, node: Any) -> Statement:
        body, condition = self._body(node.children[0]), self._condition(*node.children[1:])

        def run() -> None:
            while body() is not _Jump.BREAK and not condition():
                pass

        return run

    def count(self, node: Any) -> Statement:
        word, counter, start, end, block = node.children
        name, first, last, body = self._assignable(counter), self.visit(start), self.visit(end), self._body(block)
        variables, log, is_read_again = self._variables, self._log, end.data == "variable"

        def number(value: Any) -> Any:
            if type(value) is not int and type(value) is not float:
                log.line = word.line
                raise values.misfit("for", value)
            return value

        def run() -> None:
            log.line = word.line
            variables[name] = number(first())
            bound = number(last())
            while variables[name] <= bound and body() is not _Jump.BREAK:
                variables[name] = number(variables[name]) + 1
                if is_read_again:
                    bound = number(last())

        return run

    def jump(self, node: Any) -> Statement:
        word, log = node.children[0], self._log
        jump = _Jump(word)

        def complain() -> None:
            log.line = word.line
            log.warn("Continue found outside of a block; ignored")

        return complain if jump is _Jump.CONTINUE and not self._depth else lambda: jump

    def call(self, node: Any) -> Statement:
        name, arguments = node.children[0], [self.visit(each) for each in node.children[1:]]
        log, line = self._log, name.line
        if name == "execute":
            return self._execute(name, node.children[1:])
        if name not in CALLS:
            spellings = {each.lower(): each for each in (*CALLS, "execute")}
            near = [spellings[each] for each in get_close_matches(name.lower(), spellings, 1)]
            remedy = f"Write {near[0]}" if near else f"Use one of: {', '.join(spellings.values())}"
            raise ScriptError(line, f"There is no function '{name}'. {remedy}.")
        function = checked(self._calls, str(name), len(arguments))

        def run() -> None:
            log.line = line
            if arguments:
                function(*[argument() for argument in arguments])
            else:
                function()

        return run

    def _execute(self, word: Token, arguments: list[Any]) -> Statement:
        if not arguments or any(each.data != "variable" for each in arguments[1:]):
            raise ScriptError(word.line or 1, 'execute takes a command and variables, as in execute("date", day).')
        command, names = self.visit(arguments[0]), [self._assignable(each.children[0]) for each in arguments[1:]]

        def run() -> None:
            self._log.line = word.line or 1
            if not isinstance(text := command(), str):
                raise NnsimError(
                    f"execute needs a string, not {values.kind_of(text)}. Put the command in quotation marks."
                )
            self._variables["EXIT_CODE"], words = run_command(text)
            self._variables.update(zip(names, map(values.typed, words), strict=False))

        return run


@contextmanager
def _catching_signals(variables: dict[str, Value]) -> Iterator[None]:
    """The first signal of a kind only sets SIGNAL, so that the script can save its work. The second acts as usual."""

    def catch(number: int, _: object) -> None:
        variables["SIGNAL"] = int(number)
        signal.signal(number, before[number])
        name = signal.Signals(number).name
        print(f"\nSignal {name} caught. SIGNAL is now {number}. Send it again to end the script.", file=sys.stderr)

    is_main = threading.current_thread() is threading.main_thread()
    heard = [number for number in _SIGNALS if is_main and signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, catch) for number in heard}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def run_script(text: str, log: Log, only_parses: bool = False) -> int:
    """Run the script with this `text`, and give its exit status."""
    calls = Calls(log)
    try:
        script = _Compiler(calls, log).visit(parse(text))
    except ScriptError as error:
        log.line = error.line
        log.fail(str(error), is_syntax=True)
        return 1
    except RecursionError:
        raise NnsimError("The script nests too deeply. Part its longest expression into several.") from None
    try:
        with collect_warnings(log.warn), _catching_signals(calls.variables):
            if not only_parses:
                script()
    except Exit as end:
        return end.status
    except NnsimError as error:
        log.fail(str(error))
        return 1
    return 0
