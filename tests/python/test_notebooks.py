"""Results as tables, frames and reports, and sessions as pickles."""

import copy
import pickle
import re
from html.parser import HTMLParser

import pytest
from python_package import LONG, ROOT, api, scores

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def results(calibration):
    new, old = scores(0.5, seed=90, count=40), scores(-0.5, seed=91, count=40)
    proxy = api.proxy.fit(ROOT / "examples/simulated-proxy-references.csv", "agent", budget=10)
    cheap = ROOT / "examples/simulated-proxy-newcomers.csv"
    return {
        "estimate": (api.estimate(calibration, {MARKUP: new}), 1, "score"),
        "plan": (api.plan(calibration, 7), 7, "task"),
        "compare": (api.compare(calibration, {MARKUP: new}, old), 2, "system"),
        "rank": (api.rank(calibration, {MARKUP: new, "old": old}), 2, "chance_best"),
        "trend": (api.trend(calibration, {"old": old, MARKUP: new}), 2, "alone.score"),
        "backtest": (api.backtest(LONG, holdout="folds", budgets=[5, 10], draws=1), 2, "mae"),
        "list": (api.list_calibrations(), len(api.Calibration.shipped()), "held_out.mae"),
        "proxy plan": (api.proxy.plan(proxy), 10, "benchmark"),
        "proxy estimate": (api.proxy.estimate(proxy, cheap, system="new-03"), 1, "sd"),
    }


def tags_of(markup):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _attributes: tags.append(tag)
    parser.feed(markup)
    return tags


@pytest.mark.filterwarnings("ignore::fewrun.DataWarning")
def test_every_result_has_a_frame_a_display_and_a_report_even_once_pickled(results, tmp_path):
    for name, (result, rows, column) in results.items():
        frame = result.to_frame()
        assert len(frame) == rows and column in frame, name
        shown = tags_of(result._repr_html_())
        assert shown.count("tr") == (rows + 1 if rows > 1 else 0) and "img" not in shown, name
        assert shown.count("svg") == (rows if "low" in frame else 0), name

        result.report(tmp_path / "first.html")
        for again in (pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
            again.report(tmp_path / "again.html")
            assert again == result and str(again) == str(result)
            assert (tmp_path / "again.html").read_text() == (tmp_path / "first.html").read_text()
        page = tags_of((tmp_path / "first.html").read_text())
        assert "h1" in page and "img" not in page, name


def test_a_later_report_is_the_one_that_the_keyword_writes(calibration, tmp_path):
    session = api.Session(calibration)
    session.tell_results(scores(0, seed=92, count=12))
    result = session.estimate(report=tmp_path / "keyword.html")
    session.tell(session.ask()[0], 1)
    result.report(tmp_path / "later.html")
    assert (tmp_path / "later.html").read_text() == (tmp_path / "keyword.html").read_text()
    (tmp_path / "runs.csv").write_text("task,score\n")
    with pytest.raises(api.Error, match="not overwritten"):
        result.report(tmp_path / "runs.csv")


def test_other_rows_are_named_by_their_key(calibration):
    result = api.estimate(calibration, scores(0, seed=92, count=12), predictions=True)
    assert result.to_frame("predictions").chance.mean() == pytest.approx(result.score, abs=0.005)
    with pytest.raises(KeyError, match=re.escape("nearest")):
        result.to_frame("score")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"prior": [(0.6, 0.1), 0.5], "like": scores(0.3, seed=93)},
        {"guarantee": True, "seed": 5},
    ],
)
def test_a_pickled_session_goes_on_as_the_original_would(calibration, options):
    truth = scores(0.4, seed=94)
    session = api.Session(calibration, retries=0, **options)
    *done, broken, skipped, pending = session.ask(9)
    for task in done:
        session.tell(task, truth[task], cost_usd=0.5, steps=12)
    session.tell(broken, None)
    session.release(skipped, for_good=True)

    again = pickle.loads(pickle.dumps(session))
    assert again.pending == [pending] and again.interval() == session.interval()
    following = again.ask(200)
    assert following == session.ask(200) and not {broken, skipped} & set(following)
