"""What could come next in the editor: from the running world, and from the text itself."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable
from typing import NamedTuple

from sandbox.live.client.requester import Requester
from sandbox.tui.colouring import is_toml
from sandbox.tui.feed import answer

TAB_WAITS = 0.4  # seconds at most, and never for `me.` or `world.`
_KEPT = 64  # answers
_FUNCTION = re.compile(r"^(?P<marks>(?:@.*\n)*)def (?P<name>\w+)\((?P<takes>[^)]*)", re.MULTILINE)
_BODY = re.compile(r"(?:.*\n?)(?:(?:[ \t#)].*)?\n|[ \t#)].*)*")
_STRING = re.compile(r""""[^"]*"|'[^']*'""")
_GIVES_AGENTS = (
    r"(?:me\.(?:nearest|within|neighbou?rs|linked|blocker|claimed_by)"
    r"|world\.(?:at|all_at|agents?))\b"
)
_STORED = {
    "me.": r"\b(?:me|other)\.(\w+)(?=(?:, *me\.\w+)* *[-+*/]?=(?!=))",
    "world.vars.": r"\bworld\.vars\.(\w+) *[-+*/]?=(?!=)",
}
_STORED["other."] = _STORED["me."]

Choices = list[tuple[str, str]]  # a word, and a note on it


class Offer(NamedTuple):
    start: tuple[int, int]  # of the text that a choice replaces
    choices: Choices


class _Question(NamedTuple):
    line: str
    for_agents: bool


_USUAL = (_Question("me.", True), _Question("world.", True), _Question("world.", False))


def _is_for_agents(text: str, at: int) -> bool:
    """Whether the code there has the agents' `world`. A helper has that of whatever calls it."""

    def between_ticks(function: re.Match[str]) -> bool:
        return function["name"] in ("setup", "update") or "button" in function["marks"]

    functions = list(_FUNCTION.finditer(text))
    own = next((each for each in reversed(functions) if each.start() <= at), None)
    if own is None or re.search(r"\bme\b", own["takes"]):
        return True
    callers = (_BODY.match(text, each.end()) for each in functions if between_ticks(each))
    return not (between_ticks(own) or any(f"{own['name']}(" in each[0] for each in callers if each))


class Completer:
    """Answers are kept, so `me.` and `world.` complete at once even while a tick is long."""

    def __init__(self, link: Requester) -> None:
        self.on_answer: Callable[[], None] = lambda: None
        self._link, self._file = link, ""
        self._answers: dict[_Question, tuple[int, Choices]] = {}
        self._asking: dict[_Question, asyncio.Task[None]] = {}

    async def turn_to(self, file: str) -> None:
        """Call it again whenever the code has changed."""
        if file != self._file:
            self._file, self._answers, self._asking = file, {}, {}
        if not is_toml(file):
            await asyncio.wait([*map(self._ask, _USUAL)], timeout=TAB_WAITS)

    def unasked(self, lines: list[str], cursor: tuple[int, int], typed: bool) -> Offer | None:
        """After a dot, from what is known already. `on_answer` says when more is."""
        before = lines[cursor[0]][: cursor[1]]
        code = _STRING.sub("s", before)
        if is_toml(self._file) or not re.fullmatch(r"""[^#"']*([^\W\d]\w*|[])])\.\w*""", code):
            return None
        question = self._question(lines, cursor)
        afresh = typed and before.endswith(".")
        if (afresh or question not in self._answers) and not self._asking:
            self._ask(question)
        offer = self._offer(question, lines, cursor)
        finished = offer and [word for word, _ in offer.choices] == [before[offer.start[1] :]]
        return None if finished else offer

    async def asked(self, lines: list[str], cursor: tuple[int, int]) -> Offer | None:
        question, lines = self._question(lines, cursor), list(lines)
        if not (is_toml(self._file) or (question in _USUAL and question in self._answers)):
            await asyncio.wait([self._ask(question)], timeout=TAB_WAITS)
        return self._offer(question, lines, cursor)

    def _question(self, lines: list[str], cursor: tuple[int, int]) -> _Question:
        row, column = cursor
        text, line = "\n".join(lines), lines[row][:column]
        for_agents = _is_for_agents(text, sum(len(each) + 1 for each in lines[:row]))
        if named := re.search(r"(?<![\w.])(\w+|world\.vars)\.\w*$", line):
            if named[1] in ("me", "other", "world", "world.vars"):
                line = f"{named[1]}."
            elif for_agents and re.search(rf"\b{named[1]} (?::?=|in) {_GIVES_AGENTS}", text):
                line = "other."
        return _Question(line, for_agents)

    def _ask(self, question: _Question) -> asyncio.Task[None]:
        answers, asking, file = self._answers, self._asking, self._file

        async def ask() -> None:
            found = await answer(self._link, "complete", question.line, file, question.for_agents)
            del asking[question]
            if len(answers) >= _KEPT:
                del answers[max(answers, key=lambda each: len(each.line))]
            answers[question] = found or (0, [])
            self.on_answer()

        if question not in asking:
            asking[question] = asyncio.create_task(ask())
        return asking[question]

    def _offer(
        self, question: _Question, lines: list[str], cursor: tuple[int, int]
    ) -> Offer | None:
        row, column = cursor
        text, before = "\n".join(lines), lines[row][:column]
        length, known = self._answers.get(question, (0, []))
        typed = re.split(r"\W", before)[-1]
        typed = before[column - max(length, len(typed)) :]
        quoted = not is_toml(self._file) and re.match(r"""[^#]*["']""", _STRING.sub("s", before))
        if question.line in _STORED:
            own = dict.fromkeys(re.findall(_STORED[question.line], text), "field")
        elif typed and not quoted and not before.removesuffix(typed).endswith("."):
            own = {word: "" for word in re.findall(r"\b[^\W\d]\w*", text) if word != typed}
        else:
            own = {}
        notes = own | dict(known)
        words = sorted(word for word in notes if word.startswith(typed))
        words.sort(key=lambda word: notes[word] not in ("field", "layer"))  # the user's own first
        choices = [(word, notes[word]) for word in words]
        return Offer((row, column - len(typed)), choices) if choices else None
