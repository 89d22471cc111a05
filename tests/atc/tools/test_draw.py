import random
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

import cann_atc
from cann_atc._tools.layout import place
from tests.atc._onnx import classifier
from tests.atc.tools._small import branching, chain, saved, two_layers

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = "</text></svg><script>alert(1)</script>&amp;\"'<!--]]>"


def texts(path, tag="text"):
    return [element.text or "" for element in ElementTree.parse(path).iter(SVG + tag)]


def test_shows_nodes_weights_and_shapes():
    assert cann_atc.draw(classifier(), "m.svg")["nodes"] == 6
    assert {"Conv", "conv", "[16,3,3,3]", "float32[N,16,8,8]", "input"} <= set(texts("m.svg"))


def test_subgraphs_get_figures_of_their_own():
    cann_atc.draw(branching(), "m.svg")
    assert {"then_branch of choose", "inner"} <= set(texts("m.svg"))
    assert texts("m.svg", "title").count("r") == 3  # Into the If, and within each branch.


@pytest.mark.parametrize("name", ["n10", "t11"])
def test_a_neighbourhood(name):
    cann_atc.draw(chain(20), "m.svg", around=name, depth=2)
    assert [t for t in texts("m.svg") if t.startswith("n")] == ["n8", "n9", "n10", "n11", "n12"]


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(cann_atc.AtcError, match="did you mean 'hidden'"):
        cann_atc.draw(two_layers(), "m.svg", around="hiden")


def test_an_om_has_its_memory_plan_to_scale():
    path = cann_atc.compile(classifier(batch=2), "m")
    cann_atc.draw(path, "m.svg")
    plan = cann_atc.inspect(path)["memory_plan"]
    figure = ElementTree.parse("m.svg").find(SVG + "g")
    boxes = [
        {k: float(r.get(k)) for k in ("x", "width", "height")} for r in figure.iter(SVG + "rect")
    ]
    assert len(boxes) == len(plan) > 2
    step = boxes[0]["width"] / (plan[0]["last"] - plan[0]["first"] + 1)
    byte = boxes[0]["height"] / plan[0]["bytes"]
    for box, tensor in zip(boxes, plan):
        assert box["x"] == pytest.approx(boxes[0]["x"] + tensor["first"] * step, abs=1)
        assert box["height"] == pytest.approx(max(1, tensor["bytes"] * byte), abs=1)


@pytest.mark.parametrize("compiled", [False, True])
def test_names_stay_text(compiled):
    proto = two_layers()
    first, second = proto.graph.node[:2]
    first.name = AWKWARD + "\x01\uffff"
    first.output[0] = second.input[0] = AWKWARD
    proto.graph.input[0].type.tensor_type.shape.dim[0].dim_param = AWKWARD
    source = saved(proto, "<i>&.onnx")
    if compiled:
        source = cann_atc.compile(source, "<i>&", enable_fusion=False)
    cann_atc.draw(source, "m.svg")
    assert any(title.startswith(AWKWARD + r"\x01\uffff") for title in texts("m.svg", "title"))

    cann_atc.draw(source, "m.html")
    tags, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.add(tag)
    parser.feed(Path("m.html").read_text())
    assert tags == set("html head meta title body svg style defs marker path rect g text".split())  # noqa: SIM905


@pytest.mark.parametrize("seed", range(20))
def test_no_wire_crosses_a_box(seed):
    draw = random.Random(seed)
    feeders = [draw.sample(range(box), min(box, draw.randint(0, 3))) for box in range(60)]
    cells = place(feeders)
    assert len(set(cells)) == len(cells)
    for (row, _), sources in zip(cells, feeders):
        for top, column in (cells[source] for source in sources):
            assert top < row
            assert not {(between, column) for between in range(top + 1, row)} & set(cells)
