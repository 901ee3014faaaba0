"""`[links.NAME]`, from opening a preset to saving it again."""

import shutil
import tomllib
from pathlib import Path

import networkx as nx
import pytest
from making import write

import sandbox
from sandbox.experiments.bundle import pack

CLUB = """\
size = [8, 8]
seed = 1
[kinds.person]
[links.friend]
file = "friends.csv"
"""
PERSON = """\
def init(me, world):
    me.age = -1
def setup(world):
    world.vars.people = world.count()
"""
FRIENDS = "source,target,weight\ncat,ann,2\nann,bob,0.5\n"


def club(text=CLUB, code=PERSON, **settings):
    write("person", code)
    write("worlds/friends.csv", FRIENDS)
    write("worlds/club.toml", text)
    return sandbox.load("club", tier="interpreted", set=settings)


def named(world, kind="friend"):
    return [(link.a.name, link.b.name) for link in world.links(kind)]


def test_the_files_nodes_are_the_agents_before_setup_and_after_a_reset():
    world = club(code=PERSON + "    world.vars.ties = len(world.links('friend'))\n")
    assert world.agents().name.tolist() == ["cat", "ann", "bob"]
    assert named(world) == [("cat", "ann"), ("ann", "bob")]
    assert world.links("friend").weight.tolist() == [2, 0.5]
    assert (world.vars.people, world.vars.ties, world.notices) == (3, 2, [])
    first = world.digest()
    world.remove(world.agents()[1])
    world.reset()
    assert world.digest() == first
    write("worlds/friends.csv", FRIENDS + "bob,dan,1\n")
    world.reset()
    assert (world.vars.people, world.vars.ties) == (4, 3)


def test_overrides_and_agents_to_spare():
    write("other.txt", "5 9\n9 5\n9 9\n")
    settings = {"links.friend.file": "other.txt", "links.friend.directed": True}
    world = club(**settings, **{"kinds.person.count": 4})
    assert (world.count(), named(world)) == (4, [(5, 9), (9, 5)])
    assert world.notices == ["other.txt: links from a node to itself are left out (1)"]


def test_a_name_in_two_files_is_one_agent():
    write("worlds/work.txt", "bob dan\ndan cat\n")
    world = club(CLUB + '[links.boss]\nfile = "work.txt"\ndirected = true\n')
    assert world.agents().name.tolist() == ["cat", "ann", "bob", "dan"]
    assert named(world, "boss") == [("bob", "dan"), ("dan", "cat")]


def test_graphml_gives_fields_to_agents():
    graph = nx.karate_club_graph()
    graph.nodes[2].update(age=30, id="third", Color="red")
    nx.write_graphml(graph, "karate.graphml")
    world = club(**{"links.friend.file": "karate.graphml"})
    people = world.agents()
    assert people.club.tolist() == [club for _, club in graph.nodes(data="club")]
    assert people.age.tolist()[:4] == [-1, -1, 30, -1]
    assert (people[2].id_, people[2].colour, people[2].name) == ("third", "red", 2)
    assert nx.utils.edges_equal(world.graph("friend").edges(data=True), graph.edges(data=True))
    both = club(**{"links.friend.file": "karate.graphml", "links.friend.directed": True})
    assert len(both.links("friend")) == 2 * len(graph.edges)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("[kinds.person]", "[kinds.person]\ncount = 2", 6, "3 nodes, and person has only 2"),
        ("friends.csv", "freinds.csv", 5, "did you mean 'friends.csv'"),
        ("file =", 'nodes = "persons"\nfile =', 5, "did you mean 'person'"),
        ("file =", "directed = 1\nfile =", 5, "true or false"),
        ("file =", "flie =", 5, "did you mean 'file'"),
        ("[links.friend]", '[links."old friend"]', 4, "one word"),
        ("[kinds.person]", '[kinds.person]\n[kinds.dog]\nbehaviour = ""', 7, "which kind"),
        ("[8, 8]", "[2, 1]", 3, "3"),
    ],
)
def test_a_mistake_has_its_line(old, new, line, cause):
    with pytest.raises(sandbox.InputError, match=cause) as raised:
        club(CLUB.replace(old, new))
    assert (Path(raised.value.file).name, raised.value.line) == ("club.toml", line)


def test_a_saved_preset_adds_links_at_once_and_changes_them_at_a_reset():
    world = club(CLUB.replace("[links", "count = 3\n[links").partition("[links")[0])
    text = CLUB.replace("[links", "count = 3\n[links") + "[links.owes]\ndirected = true\n"
    write("worlds/club.toml", text)
    world.reload()
    assert named(world) == [("cat", "ann"), ("ann", "bob")]
    assert world.graph("owes").is_directed()

    write("worlds/club.toml", text.replace("friends.csv", "none.csv"))
    world.reload()
    assert "there is no file 'none.csv'" in world.errors[0].message

    write("worlds/new.csv", "1,2\n")
    write("worlds/club.toml", text.replace('"friends.csv"', '"new.csv"\ndirected = true'))
    world.reload()
    assert world.notices[-1].endswith("reset to change links.friend")
    assert len(world.links("friend")) == 2 and not world.errors
    world.reset()
    assert named(world) == [(1, 2)] and world.graph("friend").is_directed()


def test_a_recipe_finds_the_file_from_elsewhere_and_keeps_added_kinds():
    world = club()
    world.add_link_kind("owes", directed=True)
    Path("deep/down").mkdir(parents=True)
    world.save("deep/down/copy.toml")
    assert tomllib.loads(Path("deep/down/copy.toml").read_text())["links"] == {
        "friend": {"file": "../../worlds/friends.csv"},
        "owes": {"directed": True},
    }
    assert sandbox.load("deep/down/copy.toml", tier="interpreted").digest() == world.digest()


def test_a_snapshot_opens_without_the_file_and_carries_one_from_outside(tmp_path_factory):
    world = club()
    world.save("inside.npz")
    outside = tmp_path_factory.mktemp("outside")
    shutil.move("worlds/friends.csv", outside)
    opened = sandbox.load("inside.npz", tier="interpreted")
    with pytest.raises(sandbox.InputError, match="no file 'friends.csv'"):
        opened.reset()
    assert opened.digest() == world.digest()

    club(**{"links.friend.file": str(outside / "friends.csv")}).save("outside.npz")
    shutil.rmtree(outside)
    opened = sandbox.load("outside.npz", tier="interpreted")
    opened.reset()
    assert opened.digest() == world.digest()


def test_a_sweep_takes_every_file_along():
    club()
    write("worlds/other.csv", "1,2\n")
    bundle = pack("club", {}, {"links.friend.file": ["friends.csv", "other.csv"]}, [])
    assert {"friends.csv", "other.csv"} <= {Path(file).name for file in bundle.files}
