import json
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

import engine
from benchmarks import families
from meugui.cli import common, main
from meugui.resources import EXAMPLES
from tests.support import examples
from tests.support.orders import guessing

OIL = str(EXAMPLES / "oil_wildcatter.meu")


def solved(capsys, *words):
    assert main(["solve", *words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_answer_in_words(capsys):
    assert main(["solve", OIL]) == 0
    assert capsys.readouterr().out.startswith(
        "22.5: test, then drill unless diffuse\nProved optimal"
    )


def test_the_answer_as_json(capsys):
    result = solved(capsys, OIL)
    assert result["expected_utility"] == result["upper_bound"] == pytest.approx(22.5)
    assert (result["standard_error"], result["guarantee"]) == (0, "optimal")
    assert (result["method"], result["recall"]) == ("meu-bp", "perfect")
    assert result["policies"]["Drill"]["actions"] == ["yes", "yes", "no", "yes", "yes", "yes"]


def test_recall_and_groups(capsys, tmp_path):
    engine.save(examples.pigs(4), tmp_path / "pigs.meu")
    result = solved(capsys, str(tmp_path / "pigs.meu"), "--recall", "perfect", "--groups")
    assert result["expected_utility"] == pytest.approx(729.225)
    assert len(result["groups"][0]) >= 2


@pytest.mark.parametrize("evidence", ["a=b=wet", " a=b = wet", "Amount of oil=wet"])
def test_evidence_by_name_or_title(capsys, tmp_path, evidence):
    diagram = engine.edits.rename(examples.oil_wildcatter(), "Oil", "a=b")
    diagram = diagram.with_nodes(replace(diagram["a=b"], title="Amount of oil"))
    engine.save(diagram, tmp_path / "oil.meu")
    result = solved(capsys, str(tmp_path / "oil.meu"), "--evidence", evidence)
    assert result["expected_utility"] == pytest.approx(50)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["solve", "absent.meu"], "absent.meu"),
        (["solve", OIL, "--evidence", "Oil"], "NODE=STATE"),
        (["solve", OIL, "--evidence", "Gas=wet"], "“Gas”"),
        (["solve", OIL, "--evidence", "Oil=damp"], "dry, wet, soaking"),
        (["solve", OIL, "--evidence", "Oil=wet", "--evidence", "Oil=dry"], "both"),
        (["solve", OIL, "--evidence", "Result=open"], "“Test”"),
        (["solve", OIL, "--time-limit", "-1"], "time limit"),
        (["solve", OIL, "--method", "magic"], "magic"),
        (["convert", OIL, "oil.docx"], ".meu"),
        (["slove", OIL], "slove"),
    ],
)
def test_bad_input_gives_status_2_and_one_message(capsys, words, cause):
    with pytest.raises(SystemExit) as stop:
        sys.exit(main(words))
    out, err = capsys.readouterr()
    assert (stop.value.code, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_convert_keeps_the_answer(capsys, tmp_path):
    assert main(["convert", OIL, str(tmp_path / "oil.bifxml")]) == 0
    assert solved(capsys, str(tmp_path / "oil.bifxml"))["expected_utility"] == pytest.approx(22.5)


def test_commands_never_import_qt(tmp_path):
    script = (
        "import sys; from meugui.cli import main\n"
        f"assert main(['convert', {OIL!r}, {str(tmp_path / 'oil.net')!r}]) == 0\n"
        "assert 'numba' not in sys.modules\n"
        f"assert main(['solve', {OIL!r}]) == main(['analyze', {OIL!r}]) == 0\n"
        "assert 'PySide6' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_ctrl_c_gives_the_best_strategy_so_far(capsys, tmp_path, monkeypatch):
    def interrupting(on_progress, beliefs):
        return engine.Monitor(lambda progress: signal.raise_signal(signal.SIGINT), beliefs)

    def once(monitor, progress):
        if not monitor.stopped:
            publish(monitor, progress)

    publish = engine.Monitor.publish
    monkeypatch.setattr(engine.Monitor, "publish", once)
    monkeypatch.setattr(common, "Monitor", interrupting)
    engine.save(families.lattice(9), tmp_path / "lattice.meu")
    result = solved(capsys, str(tmp_path / "lattice.meu"), "--time-limit", "600")
    assert (result["ending"], len(result["policies"])) == ("stopped", 81)


def test_a_terminal_is_shown_progress(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(common, "_QUIET_START", 0)
    assert main(["solve", OIL]) == 0
    assert "best 22.5" in capsys.readouterr().err


def test_an_open_order_is_named_and_can_be_chosen(capsys, tmp_path):
    engine.save(guessing(), path := str(tmp_path / "open.meu"))
    assert main(["solve", path]) == 0
    assert "The other order gives 101." in capsys.readouterr().out
    result = solved(capsys, path, "--order", "A, B")
    assert result["expected_utility"] == 101
    assert result["open_order"]["alternatives"] == [{"order": ["B", "A"], "value": 51}]
    assert solved(capsys, OIL)["open_order"] is None


@pytest.mark.parametrize(
    ("order", "reason"),
    [("Drill,Test", "taken first"), ("Oil", "not a decision"), ("Test,Test", "twice")],
)
def test_an_impossible_order_is_refused(capsys, order, reason):
    assert main(["solve", OIL, "--order", order]) == 2
    assert reason in capsys.readouterr().err


@pytest.mark.parametrize("words", [["solve"], ["analyze"], ["solve", "--evidence", "B=none"]])
def test_control_characters_never_reach_the_terminal(capsys, tmp_path, words):
    controls = "\x1b[2J\x07\x08\x9b\u202e\r"
    diagram = engine.state_edits.rename_state(guessing(), "B", "h", f"a{controls}b")
    diagram = engine.edits.update(diagram, "A", title=f"x{controls}y")
    engine.save(replace(diagram, units=controls), tmp_path / "odd.meu")
    main([*words, str(tmp_path / "odd.meu")])
    text = "".join(capsys.readouterr())
    assert "[2J" in text and text.replace("\n", "").isprintable()


@pytest.fixture
def timed(tmp_path):
    diagram = engine.Diagram.of(
        engine.chance("At", ["9:30", "10:30"], [0.5, 0.5], state_values=(0, 60)),
        engine.quantity("Wait", "At + 5"),
    )
    engine.save(diagram, tmp_path / "timed.meu")
    return str(tmp_path / "timed.meu")


@pytest.mark.parametrize(
    ("evidence", "wait"), [("At=0.2:0.8", 53), ("At=10:30", 65), ("At=1:2", 45)]
)
def test_a_likelihood_unless_a_state_has_that_name(capsys, timed, evidence, wait):
    result = solved(capsys, timed, "--evidence", evidence)
    assert result["quantities"] == {"Wait": pytest.approx(wait)} and result["quantities_exact"]
    assert "quantities" not in solved(capsys, OIL)


@pytest.mark.parametrize(
    ("evidence", "reason"),
    [
        ("At=1:2:3", "one number for each state"),
        ("At=0:0", "not all 0"),
        ("At=nan:1", "from 0 up"),
        ("At=9:3o", "neither a state"),
        ("Wait=1:2", "Only a chance node with states"),
    ],
)
def test_a_bad_likelihood_is_refused(capsys, timed, evidence, reason):
    assert main(["solve", timed, "--evidence", evidence]) == 2
    assert reason in capsys.readouterr().err


def test_commands_run_without_a_console(monkeypatch, tmp_path):
    """As in the window's own program on Windows."""
    monkeypatch.setattr("sys.stdout", None)
    monkeypatch.setattr("sys.stderr", None)
    assert main(["solve", str(EXAMPLES / "umbrella.meu")]) == 0
    assert main(["solve", str(tmp_path / "absent.meu")]) == 2
