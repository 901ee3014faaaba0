"""The selected agent: its fields and links, and what it asked for, won and ran again."""

from __future__ import annotations

from sandbox.picture.records import InspectedAgent
from sandbox.tui.panels.base import Panel
from sandbox.tui.text import Row, at_most, folded, line_in, padded, spread_whole, width_of, wrapped
from sandbox.tui.theme import ACCENT, BAD, DIFFERENT, GOOD, MUTED, TEXT, WARNING


class Inspector(Panel):
    BORDER_TITLE = "⁴inspector"
    HINTS = (
        ("↑↓", "choose"),
        ("enter", "change"),
        ("e", "see why"),
        ("i", "next agent"),
        ("f", "follow"),
    )

    @property
    def agent(self) -> InspectedAgent | None:
        return self.frame.picture.selected if self.frame.picture else None

    @property
    def _on_the_left(self) -> InspectedAgent | None:
        left = self.frame.left
        return left.picture.selected if left and left.picture else None

    def _outcome(self, won: bool, yes: str, no: str) -> Row:
        if self.frame.phase == "sense":
            return [("? asked", WARNING)]
        return [(f"✓ {yes}", GOOD) if won else (f"✗ {no}", BAD)]

    def rows(self, width: int) -> list[Row]:
        self.items = []
        left = self._on_the_left
        if (agent := self.agent) is None:
            selected = self.frame.camera.selected if self.frame.camera else None
            gone = "" if selected is None else f"Agent #{selected} is no longer alive. "
            gone = f"Agent #{selected} is alive only on the left. " if left else gone
            return wrapped(f"{gone}Click an agent, or press i.", MUTED, width)
        rows = spread_whole([(agent.kind, f"bold {TEXT}")], [(f"#{agent.id}", ACCENT)], width)
        if self.frame.left and not left:
            rows += wrapped("is alive only on the right", DIFFERENT, width)
        others = {name: (brief, full) for name, brief, full in left.fields} if left else {}
        lengths = (width_of([(name, "")]) for name, _, _ in agent.fields)
        names = max([7, *(each for each in lengths if each <= width // 2)])

        def labelled(name: str, style: str, *value: tuple[str, str]) -> list[Row]:
            label = [(padded(name, names), style)]
            if width_of([*label, *value]) < width:
                return [[*label, (" ", ""), *value]]
            beside = at_most(2, folded([*label, (" ", ""), *value], width, names + 1), width)
            words = (word for text, _ in value for word in text.split())
            if width_of(label) == names and all(len(word) < width - names for word in words):
                return beside
            return folded(label, width) + at_most(2, folded([("  ", ""), *value], width, 2), width)

        for item, (name, brief, full) in enumerate(agent.fields):
            was, was_in_full = others.get(name, ("–", "") if left else (brief, full))
            before = [(was, MUTED), (" | ", DIFFERENT)] * (was_in_full != full)
            own = labelled(name, self.highlight(item, MUTED), *before, (brief, TEXT))
            self.items.append(range(len(rows), len(rows) + len(own)))
            rows += own
        for links in agent.links:
            ends = [f"#{each}" for each in links.ids] + ["…"] * (links.count > len(links.ids))
            kind = "←" * links.incoming + links.kind
            rows += labelled(kind, ACCENT, (f"{links.count:,}: ", TEXT), (" ".join(ends), MUTED))
        if agent.intended is not None:
            asked = [(padded("intends", names + 1), ACCENT), (agent.intended, TEXT)]
            rows += spread_whole(asked, self._outcome(agent.granted, "granted", "refused"), width)
        for what, won in agent.claims:
            asked = [(padded("claims", names + 1), ACCENT), (what, TEXT)]
            rows += spread_whole(asked, self._outcome(won, "won", "lost"), width)
        if agent.clashed_at:
            nested = self.frame.picture and self.frame.picture.inside
            file = next((k.file for k in self.frame.kinds if k.name == agent.kind), None)
            verb = "will run" if self.frame.phase == "act" and not nested else "ran"
            said = f"↶ {verb} again: {line_in(*agent.clashed_at, file)}"
            rows += wrapped(said, WARNING, width)
        if not (self.frame.camera and self.frame.camera.traced):
            rows += folded([("e", f"bold {ACCENT}"), (" shows why, in its code", MUTED)], width)
        return rows
