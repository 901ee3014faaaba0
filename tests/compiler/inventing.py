"""Random programs within the subset: plain functions, and whole behaviours."""

import random
import re
import textwrap

# Each capital letter stands for an expression of one sort. N is a number of any type.
EXPRESSIONS = {
    "N": """
        (N + N) ; (N - N) ; (N * N) ; (N / N) ; (N // N) ; (N % N) ; (-N) ; abs(N) ; (N ** 2)
        (abs(N) ** 0.5) ; (N if B else N) ; (N or N) ; (N and N) ; min(N, N) ; max(N, N, N) ; I ; B
        round(N, 1) ; float(N) ; math.sin(N) ; math.atan2(N, N) ; math.hypot(N, N) ; V.x ; V.length
        V.dot(V) ; sum(L) ; sum(N for c in L if B) ; max(L, default=N) ; (O or N) ; clamp(N, high=N)
        min(L, key=lambda c: N, default=0) ; (L + [N])[I % 2 - 1] ; d.get(I, N) ; (N, N)[B]
        TABLE[I % 5] ; sum(d.values()) ; next((c for c in L if B), N) ; (b := N) ; shrink(N, I % 4)
    """,
    "I": """
        (I + I) ; (I * I) ; (I - I) ; (I // 3) ; (I % 5) ; (I & I) ; (I ^ I) ; (I >> 1) ; len(L)
        int(N) ; round(N) ; math.floor(N) ; (I if B else I) ; L.count(N) ; len(d) ; len(set(L))
    """,
    "B": """
        (N < N) ; (N == N) ; (N <= N < N) ; (not N) ; (not L) ; bool(B and B) ; bool(B or N)
        (O is None) ; (N in L) ; (I in (1, 2, 3)) ; (S == S) ; (V == V) ; ((N, I) > (N, I))
        any(B for c in L) ; all(B for c in L) ; (I in d) ; (L == L) ; (O == N) ; (S in ("a", "c"))
    """,
    "V": """
        Vec(N, N) ; (V + V) ; (V - (N, N)) ; (V * N) ; V.unit() ; V.limit(2) ; V.turned(45 * I)
        (V if B else V) ; sum((V for c in L), V) ; Vec([N, N])
    """,
    "L": """
        [N, N] ; [N for c in L] ; [c for c in L if B] ; (L + L)[:6] ; L[I:] ; L[::-1] ; sorted(L)
        sorted(L, key=lambda c: N, reverse=B) ; list(range(I % 4)) ; (L if B else L) ; (L or L)
        [c * k for k, c in enumerate(L)] ; [c + k for c, k in zip(L, L)] ; list(d) ; list(V)
        [N for c in range(I % 3) for k in (1, 2.5)] ; list(halves(L))
    """,
    "O": "(N if B else None) ; max(L, default=None) ; d.get(I) ; (O and N)",
    "S": "(S if B else S) ; ('a', 'b')[B] ; (S or 'c')",
}
LEAVES = {
    "N": "a ; b ; c ; a ; b ; x ; y ; i ; 1 ; 0.1 ; 3 ; -2.5",
    "I": "i ; j ; n ; n ; 2 ; -3",
    "B": "(i > 1) ; (x < y) ; (a > b) ; (n % 2 == 0) ; True",
    "V": "v ; Vec(i, j)",
    "L": "p ; q ; p ; q ; [] ; TABLE[:]",
    "O": "o ; None",
    "S": "s ; 'a'",
}
STATEMENTS = """
    a = N ; b = N ; a += N ; b *= N ; a, b = b, N ; n = I ; n += 1 ; v = V ; v += V ; o = O ; s = S
    p = list(L) ; q = list(L) ; q = p ; p, q = q, p ; d[I] = N ; d.pop(I, None)
    if len(p) < 9: p.append(N) ; if q: q[I % len(q)] = N ; if p: a = p.pop() ; a, b = V ; q.sort()
"""
BLOCKS = "if B: ; if B: ; if O: ; for c in L[:5]: ; for n in range(I % 4): ; for c in (N, N):"
PROLOGUE = "a, b, c, n, v, o, p, q, d = 0, x, 1, j, Vec(0, 1), None, [i, y], [], {}"
HELPERS = """
TABLE = [3, 0.5, -1, 2, 7.25]

def clamp(value, low=-1, high=1.0):
    if value < low:
        return low
    return high if value > high else value

def shrink(value, times):
    return shrink(value / 2, times - 1) if times else value

def halves(items):
    for item in items:
        if item:
            yield item / 2
"""

# What agents add. A is another agent or None, G a list of agents and P a place.
SOCIAL_EXPRESSIONS = {
    "N": """
        me.energy ; me.random() ; world.heat[P] ; me.distance(P) ; sum(e.energy for e in G)
        me.exponential(2) ; random.gauss(N, 1) ; np.random.uniform(high=N) ; random.choice(L or [N])
    """,
    "I": """
        len(G) ; me.randint(0, 3) ; me.count ; world.tick ; world.count(K) ; (A or me).count
        me.poisson(I % 20) ; random.randrange(1 + I % 5) ; np.random.binomial(I % 50, 0.4)
    """,
    "B": "me.chance(0.5) ; me.granted ; world.free(P) ; (A is A) ; (A in G) ; me.won(A) ; bool(G)",
    "A": """
        me.nearest(K) ; world.at(P) ; min(G, key=lambda e: e.energy, default=None) ; (A or A)
        me.choice(G or [None]) ; me.blocker ; me.claimed_by ; world.agent(I) ; (A or me).friend
        me.choice((A, A), weights=(1, I % 3))
    """,
    "G": """
        me.neighbours(K) ; me.within(2.5, K) ; world.all_at(P, K) ; [e for e in G if B] ; (G + G)
        sorted(G, key=me.distance)[:2] ; me.neighbours(area=2) ; (G if B else G)
        me.sample(G, I % 3) ; me.shuffled(G)
    """,
    "P": """
        (P + me.random_direction()) ; (A or me).pos ; world.wrap(P * 2) ; (me.random_place() or P)
        me.choice(world.surrounding(P)) ; (P + me.offset(P).turned(90))
        (world.path(P, P) or [P])[-1]
    """,
    "K": "('a' if B else 'b')",
    "S": "(A or me).state ; (A or me).kind",
}
SOCIAL_LEAVES = {
    "A": "me.friend ; me.nearest()",
    "G": "g ; g ; me.neighbours()",
    "P": "me.pos ; (me.pos + me.heading)",
    "K": "None ; 'a' ; 'b'",
}
SOCIAL_STATEMENTS = """
    me.energy = N % 50 ; me.count = I % 99 ; me.friend = A ; me.state = S ; me.colour = O ; g = G
    me.pos = P ; world.heat[P] += N % 3 ; world.heat[P] = N % 3 ; world.vars.total += I % 9
    me.log('seen', n=N % 9, who=A) ; me.heading = me.heading.turned(45 * I) ; g.reverse()
    for e in G[:3]: e.energy -= N % 2 ; if e := A: e.state = S ; if e := A: e.pos = P
    random.shuffle(g)
    if me.chance(0.05): me.spawn(K, count=I % 9) ; if me.chance(0.05): (A or me).die()
"""
ASKING = "me.intend(P, priority=I) ; me.claim(A, P) ; me.claim(*G)"


def _options(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split(" ; ")]


class Inventor:
    def __init__(self, seed, social=False):
        self.rng, self.social = random.Random(seed), social
        self.leaves = LEAVES | SOCIAL_LEAVES

    def filled(self, template, depth):
        """The template, with an expression for each capital letter that stands alone."""
        return re.sub(r"\b[A-Z]\b", lambda sort: self.expression(sort[0], depth), template)

    def expression(self, sort, depth):
        if depth == 0 or self.rng.random() < 0.25:
            return self.rng.choice(_options(self.leaves[sort]))
        social = sort not in EXPRESSIONS or (
            self.social and sort in SOCIAL_EXPRESSIONS and self.rng.random() < 0.4
        )
        options = _options((SOCIAL_EXPRESSIONS if social else EXPRESSIONS)[sort])
        if self.social:  # an error would end the run before it had shown much
            options = [each for each in options if not re.search(r"[/%] N", each)]
        return self.filled(self.rng.choice(options), depth - 1)

    def block(self, length, depth, in_loop=False, more=""):
        rng, lines = self.rng, []
        for _ in range(length):
            roll = rng.random()
            if depth and roll < 0.3:
                head = rng.choice(_options(BLOCKS))
                if roll < 0.04:
                    lines.append(f"turns{depth} = 0")
                    head = f"while (turns{depth} := turns{depth} + 1) < 4 and B:"
                looping = in_loop or not head.startswith("if")
                lines += [self.filled(head, 1), self.indented(depth, looping, more)]
                if rng.random() < 0.3:
                    lines += ["else:", self.indented(depth, in_loop, more)]
            elif roll > 0.9:
                leave = "return" if self.social else "return N"
                ways = ["break", "continue", leave] if in_loop else [leave]
                lines.append(self.filled(f"if B and B: {rng.choice(ways)}", 1))
            else:
                options = _options(more if more and rng.random() < 0.6 else STATEMENTS)
                lines.append(self.filled(rng.choice(options), 2))
        return "\n".join(lines)

    def indented(self, depth, in_loop, more):
        return textwrap.indent(self.block(self.rng.randint(1, 3), depth - 1, in_loop, more), "    ")


def _valid(invent):
    """Python has rules about where `:=` may stand, which are easier to check than to follow."""
    while True:
        text = invent()
        try:
            compile(f"def f():\n{textwrap.indent(text, '    ')}", "", "exec")
        except SyntaxError:
            continue
        return text


def function_body(seed):
    inventor = Inventor(seed)
    result = "return sum([a, b, n, v.x, v.y, o or 0, s == 'a', *p, *q])"
    return _valid(lambda: f"{PROLOGUE}\n{inventor.block(4, 2)}\n{result}")


def behaviour(seed, length=4):
    inventor = Inventor(seed, social=True)

    def function(name, statements):
        start = "i, j, x, y, s, g = me.count, me.id, me.energy, me.random(), me.state, me.within(2)"
        body = _valid(lambda: inventor.block(length, 2, more=statements))
        end = "me.energy = (me.energy + a + b + sum(p) + v.x) % 50"
        text = "\n".join([start, PROLOGUE, body, end])
        return f"def {name}(me, world):\n{textwrap.indent(text, '    ')}\n"

    return f"""
import math, random
import numpy as np
from sandbox import Vec
{HELPERS}
def setup(world):
    world.vars.total = 0

def init(me, world):
    me.energy, me.count, me.state, me.friend = me.uniform(0, 9), me.id % 4, "a", None
    me.heading = me.random_direction()

{function("sense", SOCIAL_STATEMENTS.strip() + " ; " + " ; ".join([ASKING] * 3))}
{function("act", SOCIAL_STATEMENTS.strip() + " ; if me.granted: me.pos = me.intended")}
"""


def preset(seed):
    rng = random.Random(seed)
    return {
        "size": rng.choice([[70], [8, 7], [2, 30], [4, 5, 3]]),
        "space": rng.choice(["grid", "continuous"]),
        "edges": rng.choice(["wrap", "closed"]),
        "occupancy": rng.choice(["single", "multi"]),
        "layers": {"heat": {"diffuse": 0.2}},
        "kinds": {"a": {"count": 20}, "b": {"count": 6, "solid": rng.random() < 0.5}},
        "seed": seed,
    }
