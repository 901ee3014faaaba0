"""Edge lists and GraphML, as people and programs save them."""

import gzip
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from sandbox import InputError
from sandbox.formats.networks import reading
from sandbox.formats.networks.network import field_names
from sandbox.formats.networks.reading import read_network


def read(text, name="net.csv", **options):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_network(name, **options)


def edges(network):
    return [(network.nodes[a], network.nodes[b]) for a, b in network.pairs.tolist()]


def fields(network):
    names = field_names(network.link_fields, ())
    return dict(zip(names, network.link_fields.values(), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "ann,bob,0.5\nbob,cat,2",
        "\ufeffSource,Target,Weight\r\nann,bob,0.5\r\n\r\nbob,cat,2\r\n,,\r\n",
        "from;to;weight\rann;bob;0,5\rbob;cat;2\r",
        "sep=;\nwho;whom;weight\nann;bob;0,5\nbob;cat;2\n",
        "Our friends, 2031\n\nsource\ttarget\tweight\nann\tbob\t.5\nbob\tcat\t2\n",
        "Friends,,\n,,\nperson,friend,weight\nann,bob,0.5\nbob,cat,2\n",
        "Letters from Ann to her friends\nann bob 0.5\nbob cat 2\n",
        "# a comment\n% another\n  ann   bob  0.5 # why\nbob\tcat 2\n",
        "ann bob 0,5\nbob cat 2,0\n",
        "ann\t\tbob\t0.5\nbob\tcat\t2\n",
        '"ann" , "bob" , "0,5"\n"bob", "cat", 2\n',
        "Weight,Target,Type,Label,Source\n0.5,bob,Directed,,ann\n2,cat,Directed,,bob\n",
        ",x,y,weight\n0,ann,bob,0.5\n1,bob,cat,2\n",
        '"","from","to","weight"\n"1","ann","bob",0.5\n"2","bob","cat",2\n',
        ",ann,bob,0.5\n,bob,cat,2\n",
        "# source target weight\nann bob 0.5\nbob cat 2\n",
        "src|dst|weight\nann|bob|0.5\nsrc|dst|weight\nbob|cat|2\n",
        "ann -> bob 0.5\nbob -> cat 2\n",
        "('ann', 'bob', 0.5),\n('bob', 'cat', 2)\n",
        "ann bob {'weight': np.float64(0.5)}\nbob cat {'weight': 2}\n",
    ],
)
def test_one_edge_list_in_many_spellings(text):
    network = read(text)
    assert edges(network) == [("ann", "bob"), ("bob", "cat")]
    assert fields(network) == {"weight": [0.5, 2]}
    assert network.remarks == []


@pytest.mark.parametrize(
    "text",
    [
        "7 1\n1 3\n3 0\n",
        "u,v\n7,1\n1,3\n3,0\n",
        "# Directed graph: x.txt\n# Nodes: 4 Edges: 3\n# FromNodeId\tToNodeId\n7\t1\n1\t3\n3\t0\n",
        "7.000e+00 1.000e+00\n1.000e+00 3.000e+00\n3.000e+00 0.000e+00\n",
        "7,1.0\n1,3.0\n3,0.0\n",
        "%%MatrixMarket matrix coordinate pattern general\n8 8 3\n7 1\n1 3\n3 0\n",
        "4 3\n7 1\n1 3\n3 0\n",
    ],
)
def test_numbered_nodes_come_in_order_of_appearance(text):
    network = read(text)
    assert (network.nodes, network.pairs.tolist()) == ([7, 1, 3, 0], [[0, 1], [1, 2], [2, 3]])
    assert network.link_fields == {}


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("a,b\nb,c\n", [("a", "b"), ("b", "c")]),
        ("node1,node2\nnode2,node3\n", [("node1", "node2"), ("node2", "node3")]),
        ("node1,node2\nx,y\n", [("x", "y")]),
        ("007,7\n", [("007", "7")]),
        ("Ann Lee,Bob Ray\n", [("Ann Lee", "Bob Ray")]),
        ('"Ann Lee" "Bob"\n', [("Ann Lee", "Bob")]),
        ("Lee, Ann;Ray, Bob\n", [("Lee, Ann", "Ray, Bob")]),
        ("# tags\n#sun,#sea\n#sea,ann\n", [("#sun", "#sea"), ("#sea", "ann")]),
        ("Zoe\u0308,x\nx,Zo\xeb\n", [("Zoë", "x"), ("x", "Zoë")]),
    ],
)
def test_names(text, links):
    assert edges(read(text)) == links


def test_columns_take_their_types_and_usable_names():
    network = read(
        "from;to;Start Year;Sum (€/m²);close;Color;class;2nd\n"
        "x;y;1999;1.200,5;TRUE;red;a;1\ny;z;n/a;3;false;;b;two\n"
    )
    assert fields(network) == {
        "start_year": [1999, None],
        "sum_m2": [1200.5, 3.0],
        "close": [True, False],
        "colour": ["red", None],
        "class_": ["a", "b"],
        "column_2nd": ["1", "two"],
    }


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        ("boss,worker\nann,bob\n", "net.csv:1: 'boss' and 'worker' are taken for nodes"),
        ("ann,bob\nbob,cat\nBob,dan\n", "net.csv:3: 'bob' and 'Bob' are taken for two nodes"),
        ("1,2\n2,3\n3,4\n5,NA\n", "net.csv:4: 'NA' is taken for a node"),
        ("x,y,1\ny,z,2\nz,x,lots\n", "net.csv:3: 'lots' is no number"),
        ("x;y;1.200\ny;z;3\n", "net.csv:1: '1.200' is read as a fraction"),
        ("source,target\n", "net.csv:1: there are no links"),
    ],
)
def test_a_guess_is_told(text, remark):
    (told,) = read(text).remarks
    assert told.startswith(remark)


def test_the_header_can_be_settled():
    assert edges(read("boss,worker\nann,bob\n", header=True)) == [("ann", "bob")]
    network = read("from,to\nann,bob\n", header=False)
    assert (len(network.pairs), network.remarks) == (2, [])


GRAPHML = """\
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="w" for="edge" attr.name="weight" attr.type="int"><default>4</default></key>
<graph edgedefault="directed">
%s
</graph></graphml>"""
BOMB = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", None, "no links"),
        ("x,y\n\n# c\ny\nz,x\n", 4, "two ends"),
        ("x\nx,y\ny,z\n", 1, "two ends"),
        (",2\n2,3\n3,1\n", 1, "two ends"),
        ("from,to,weight\nx,y,0,5\n", 2, "4 cells, and not 3"),
        ("x y\ny z\nAnn Lee x\n", 3, "needs quotes"),
        ("Ann Lee x {}\n", 1, "needs quotes"),
        ('x,y,a\ny,z,"b\nz,x,c\n', 2, "not closed"),
        ('x,y,3\ny,z,"1,200"\n', 2, "thousands or a fraction"),
        ("x y {}\nx z {'w': open('made', 'w')}\n", 2, "plain values"),
        (",x,y\nx,0,1\ny,1,0\n", 1, "matrix"),
        ("0 1 1\n1 0 0\n1 0 0\n", 1, "matrix"),
        ("x,y\nZoë,x\n".encode("cp1252"), 2, "UTF-8"),
        ("*Vertices 2\n1 x\n2 y\n*Edges\n1 2\n", None, "Pajek"),
        ("graph [\n  node [ id 0 ]\n]\n", None, "GML"),
        (GRAPHML % "<node id='x'>", 5, "mismatched tag"),
        (GRAPHML % "<edge source='x'/>", 4, "has no target"),
        (GRAPHML % "<edge source='x' target='y'><data key='w'>lots</data></edge>", 4, "'lots'"),
        (GRAPHML % "<y:node/>", 4, "unbound prefix"),
        (GRAPHML % "<hyperedge/>", None, "hyperedges"),
        (f'<!DOCTYPE g [<!ENTITY e0 "x">{BOMB}]>' + GRAPHML % "&e12;", 1, "entities"),
    ],
)
def test_a_refusal_has_its_file_line_and_cause(text, line, cause):
    with pytest.raises(InputError, match=cause) as raised:
        read(text)
    assert (raised.value.file, raised.value.line) == ("net.csv", line)
    assert not Path("made").exists()


def test_the_limit_is_of_the_unpacked_text(monkeypatch):
    packed = gzip.compress(b"1 2\n" * 300_000)
    monkeypatch.setattr(reading, "MOST_BYTES", 2**20)
    with pytest.raises(InputError, match="1 MB at most"):
        read(packed, "net.txt.gz")


@pytest.mark.parametrize("write", [nx.write_edgelist, nx.write_weighted_edgelist, nx.write_graphml])
@pytest.mark.parametrize("name", ["net", "net.gz"])
def test_what_networkx_writes(write, name):
    graph = nx.les_miserables_graph()
    write(graph, name)
    network = read_network(name)
    weights = zip(edges(network), fields(network)["weight"], strict=True)
    assert {frozenset(ends): weight for ends, weight in weights} == {
        frozenset((a, b)): weight for a, b, weight in graph.edges(data="weight")
    }


def test_a_lattice_from_networkx_has_pairs_for_names():
    graph = nx.grid_2d_graph(3, 2)
    nx.write_edgelist(graph, "net")
    assert edges(read_network("net")) == [(str(a), str(b)) for a, b in graph.edges]


def test_graphml_has_lone_nodes_defaults_and_a_direction(monkeypatch):
    body = "<node id='lone'/><edge source='y' target='x'/>"
    network = read(GRAPHML % body)
    assert (network.nodes, network.directed) == (["lone", "y", "x"], True)
    assert np.array_equal(network.pairs, [[1, 2]]) and fields(network) == {"weight": [4]}
    monkeypatch.setitem(sys.modules, "networkx", None)
    with pytest.raises(InputError, match="needs networkx"):
        read(GRAPHML % body)
