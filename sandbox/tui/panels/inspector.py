"""The selected agent: its fields and links, and what it asked for, won and ran again."""

from __future__ import annotations

from sandbox.picture.records import InspectedAgent
from sandbox.tui.panels.base import Panel
from sandbox.tui.text import Row, cut, fitted, line_in, spread, wrapped
from sandbox.tui.theme import ACCENT, BAD, GOOD, MUTED, TEXT, WARNING


class Inspector(Panel):
    BORDER_TITLE = "⁴inspector"
    HINTS = (("↑↓", "choose"), ("enter", "change"), ("i", "next agent"), ("f", "follow"))

    @property
    def agent(self) -> InspectedAgent | None:
        return self.frame.picture.selected if self.frame.picture else None

    def _outcome(self, won: bool, yes: str, no: str) -> Row:
        if self.frame.phase == "sense":
            return [("? asked", WARNING)]
        return [(f"✓ {yes}", GOOD) if won else (f"✗ {no}", BAD)]

    def rows(self, width: int) -> list[Row]:
        self.items = []
        if (agent := self.agent) is None:
            selected = self.frame.camera.selected if self.frame.camera else None
            gone = "" if selected is None else f"Agent #{selected} is no longer alive. "
            return wrapped(f"{gone}Click an agent, or press i.", MUTED, width)
        rows = [spread([(agent.kind, f"bold {TEXT}")], [(f"#{agent.id}", ACCENT)], width)]
        names = min(max(7, *(len(name) for name, _, _ in agent.fields)), width // 2)
        for item, (name, brief, _) in enumerate(agent.fields):
            self.items.append(len(rows))
            label = (fitted(name, names), self.highlight(item, MUTED))
            rows.append(cut([label, (" ", ""), (brief, TEXT)], width))
        for links in agent.links:
            kind = fitted(f"{'←' if links.incoming else ''}{links.kind}", names)
            ends = " ".join(f"#{each}" for each in links.ids) + " …" * (
                links.count > len(links.ids)
            )
            rows.append(
                cut([(f"{kind} ", ACCENT), (f"{links.count:,}: ", TEXT), (ends, MUTED)], width)
            )
        if agent.intended is not None:
            asked = [(fitted("intends", names + 1), ACCENT), (agent.intended, TEXT)]
            rows.append(spread(asked, self._outcome(agent.granted, "granted", "refused"), width))
        for what, won in agent.claims:
            asked = [(fitted("claims", names + 1), ACCENT), (what, TEXT)]
            rows.append(spread(asked, self._outcome(won, "won", "lost"), width))
        if agent.clashed_at:
            nested = self.frame.picture and self.frame.picture.inside
            own = next((k.file for k in self.frame.kinds if k.name == agent.kind), None)
            verb = "will run" if self.frame.phase == "act" and not nested else "ran"
            said = f"↶ {verb} again: {line_in(*agent.clashed_at, own)}"
            rows += wrapped(said, WARNING, width)
        return rows
