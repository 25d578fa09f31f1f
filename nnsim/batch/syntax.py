"""The grammar of the batch language, and what to say when a script breaks it."""

import re
from functools import cache

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from nnsim.errors import NnsimError

# The operators come from the loosest to the tightest. `and` and `or` rank equally.
_GRAMMAR = r"""
block: statement? (_END statement?)*
?statement: NAME "(" (logic ("," logic)*)? ")"                  -> call
    | NAME _becomes logic                                       -> assign
    | FOR NAME _becomes logic "to" logic "do" block "endfor"    -> count
    | WHILE logic "do" block "endwhile"                         -> loop
    | "repeat" block UNTIL logic                                -> repeat
    | IF logic "then" block ("else" block)? "endif"             -> branch
    | (BREAK | CONTINUE)                                        -> jump
_becomes: ":=" | "="

!?logic: equality | logic ("and" | "&&" | "or" | "||") equality             -> binary
!?equality: order | equality ("==" | "!=" | "<>") order                     -> binary
!?order: sum | order ("<" | "<=" | "=<" | ">" | ">=" | "=>") sum            -> binary
!?sum: product | sum ("+" | "-") product                                    -> binary
!?product: power | product ("*" | "/" | "div" | "mod" | "%") power          -> binary
!?power: prefixed | power ("**" | "^") prefixed                             -> binary
!?prefixed: atom | ("-" | "+" | "not" | "!" | "sqrt" | "ln" | "log") prefixed -> unary
?atom: NAME -> variable | (NUMBER | STRING | TRUE | FALSE) -> constant | "(" logic ")"

FOR: "for"
WHILE: "while"
UNTIL: "until"
IF: "if"
BREAK: "break"
CONTINUE: "continue"
TRUE: "TRUE"
FALSE: "FALSE"
NAME: /[_a-zA-Z][_a-zA-Z0-9]*/
NUMBER: /[0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?/
STRING: /"[^"\n]*"/
_END: /[;\n]/
%ignore /[ \t\r\f\xa0\x1a]+/
%ignore /#[^\n]*/
"""
_CLOSERS = {"for": "endfor", "while": "endwhile", "if": "endif", "repeat": "until"}


class ScriptError(NnsimError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="block", parser="lalr", lexer="basic")


def _open_blocks(text: str) -> list[Token]:
    """The words in this start of a script whose blocks are still open."""
    opened: list[Token] = []
    for token in _parser().lex(text):
        if token in _CLOSERS:
            opened.append(token)
        elif token in _CLOSERS.values():
            opened.pop()
    return opened


def _problem(error: UnexpectedToken, text: str) -> str:
    token, is_over = error.token, error.token.type == "$END"
    before = text if is_over else text[: token.start_pos]
    found = "The script ends" if is_over else "The line ends" if token == "\n" else f"'{token}' stands"
    opened, expected = _open_blocks(before), set(error.accepts or error.expected)
    is_after_statement = expected <= {"$END", *map(str.upper, _CLOSERS.values()), "ELSE"} or "_END" in expected
    if is_after_statement and (is_over or token in (*_CLOSERS.values(), "else")):
        if not opened:
            return f"'{token}' closes nothing. Remove it, or begin its block."
        last = opened[-1]
        return f"{found} where the '{last}' of line {last.line} is open. Close that with '{_CLOSERS[last]}'."
    for name, word in {"THEN": "then", "DO": "do", "TO": "to", "RPAR": ")"}.items():
        if name in expected and "NAME" not in expected:
            return f"{found} where '{word}' should. Add it. A statement cannot go on in the next line."
    if "NUMBER" in expected:
        return f"{found} where a value should. Add a number, a string in quotation marks or a variable."
    if "LPAR" in expected and "_END" not in expected:
        name = re.findall(r"\w+", before)[-1]
        return f"'{name}' is neither called nor assigned. Write {name}(…) or {name} := …. Keywords are in lower case."
    return f"{found} where a new statement should. Part statements by a new line or ';'."


def parse(text: str) -> Tree[Token]:
    """The tree of a whole script. Raises `ScriptError` at its first mistake."""
    try:
        return _parser().parse(text)
    except UnexpectedToken as error:
        raise ScriptError(error.token.line or 1, _problem(error, text)) from None
    except UnexpectedCharacters as error:
        remedies = {'"': "Close the string on the same line.", ".": "Write a digit after the point, as in 1.0."}
        remedy = remedies.get(error.char, 'Remove it. Strings take straight quotation marks (").')
        raise ScriptError(error.line, f"{error.char!r} cannot stand here. {remedy}") from None
