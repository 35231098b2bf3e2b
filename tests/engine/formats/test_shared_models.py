"""Files that people saved from other programs, against an independent solver's values."""

import csv
from dataclasses import replace

import pytest

import engine

REFUSED = {
    "net/poker_subnet.net": "instance",
}


def references(folder):
    with (folder / "reference.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_reference_values_hold_also_after_export(shared, tmp_path):
    wrong = {}
    rows = [row for row in references(shared / "models") if row["meu_perfect_recall"]]
    for row in rows:
        diagram = replace(engine.load(shared / "models" / row["file"]), recall="perfect")
        diagram = engine.edits.set_findings(diagram, {node.name: None for node in diagram})
        for extension in (".meu", ".xdsl", ".net", ".bifxml"):
            path = tmp_path / f"model{extension}"
            engine.save(diagram, path)
            back = engine.load(path)
            assert {(n.name, n.own_label, n.states) for n in back if n.states} == {
                (n.name, n.own_label, n.states) for n in diagram if n.states
            }
            value = engine.solve(back).expected_utility
            if value != pytest.approx(float(row["meu_perfect_recall"]), rel=1e-5):
                wrong[row["file"], extension] = value
    assert rows
    assert not wrong


def test_every_other_file_opens_or_is_refused_by_name(shared):
    for row in references(shared / "models"):
        if row["file"] in REFUSED:
            with pytest.raises(engine.FormatError, match=REFUSED[row["file"]]):
                engine.load(shared / "models" / row["file"])
        elif not row["meu_perfect_recall"]:
            diagram = engine.load(shared / "models" / row["file"])
            # The reference counts the definitions in a file, which a first period adds to.
            own = [n.kind for n in diagram.definitions if not n.name.endswith("(interval)")]
            counts = map(own.count, engine.Kind)
            assert row["chance_decision_utility"].startswith("{}/{}/".format(*counts))


def test_uai_optima(shared):
    folder = shared / "benchmarks" / "uai"
    quick = [row for row in references(folder) if float(row["pyagrum_seconds"] or 1) < 0.5]
    assert quick
    for row in quick:
        value = engine.solve(engine.load(folder / row["file"])).expected_utility
        assert value == pytest.approx(float(row["optimum"]), rel=1e-5), row["file"]


def test_equation_networks_have_their_means(shared):
    solution = engine.solve(engine.load(shared / "models" / "xdsl" / "Continuous_Test.xdsl"))
    means = {name: each.mean for name, each in solution.approximation.spreads.items()}
    wanted = {"LongLived": 0.7, "MaxAge": 82.5, "CurrentAge": 41.25, "DistLongLived": 700}
    assert {name: means[name] for name in wanted} == pytest.approx(wanted, rel=5e-3)


def test_a_plate_matches_its_unrolled_twin(shared):
    plate, twin = (
        engine.solve(engine.load(shared / "models" / "xdsl" / f"problema_2{end}.xdsl"))
        for end in ("", "_unrolled")
    )
    assert plate.value == pytest.approx(twin.value, rel=1e-12)
    assert plate.marginals["Guasto"] == pytest.approx(twin.marginals["Guasto_4"])
